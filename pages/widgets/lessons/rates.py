"""Learning rates."""

import streamlit as st

from pages.widgets import text
from pages.widgets.chart import chart
from pages.widgets.lessons import stage
from vision_core.lessons import figures
from vision_core.lessons.rates import OPTIMIZERS, SPREAD, Rates, RatesSettings, rate_in_words

RATES = (0.00001, 0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0)
CAPTIONS = {"sgd": "Steps are the gradient times the rate", "adam": "Steps are sized for each weight"}


def choose() -> Rates:
    usual, hint = RatesSettings(), f"{stage.RATE_HELP} Rates {SPREAD} times lower and higher are tried beside it."
    settings = RatesSettings(
        sgd=stage.slider("SGD’s middle rate", RATES, usual.sgd, key="sgd", help=hint, format_func=rate_in_words),
        adam=stage.slider("Adam’s middle rate", RATES, usual.adam, key="adam", help=hint, format_func=rate_in_words),
        seed=stage.seed(usual.seed, key="rates-seed"),
    )
    return Rates(settings=settings)


def charts(result: Rates) -> None:
    for optimizer, name in OPTIMIZERS.items():
        with st.card(name, caption=CAPTIONS[optimizer], help=text.GLOSSARY["loss"]):
            alt = f"Validation loss at each step, for {name} at three learning rates"
            chart(figures.rate_curves(result, optimizer), key=f"{optimizer}-curves", alt=alt)


def explore(result: Rates) -> None:
    caption = "Each is judged against the best of its optimizer’s three rates. Guessing would score 10%."
    with st.card("All six runs", caption=caption, help=text.GLOSSARY["validation"]):
        rows = [
            {
                "Run": str(attempt),
                "Validation accuracy": str(attempt.marks or "no score"),
                "Verdict": result.verdict(attempt).capitalize(),
            }
            for attempt in result.attempts
        ]
        st.table(rows, border="horizontal")


LESSON = stage.Lesson(
    "Learning rate",
    "How big should a step be?",
    "The <b>learning rate</b> sets how far each step moves the weights, and the <b>optimizer</b> decides which way. "
    "One network learns ten kinds of clothing six times, from the same start: two optimizers, three rates each.",
    choose,
    charts,
    explore,
)
