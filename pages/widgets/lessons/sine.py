"""Sine to cosine."""

import streamlit as st

from pages.widgets.chart import chart
from pages.widgets.lessons import stage
from vision_core.lessons import figures
from vision_core.lessons.rates import rate_in_words
from vision_core.lessons.sine import STEPS, WINDOW, Sine, SineSettings

UNITS = (1, 2, 4, 8, 32, 128)
RATES = (0.0002, 0.002, 0.02, 0.2, 1.0)
ALT = "The sine that is read, the true cosine and the prediction"


def choose() -> Sine:
    usual = SineSettings()
    settings = SineSettings(
        units=stage.slider("Units", UNITS, usual.units, key="sine-units", help="How many numbers it can remember."),
        rate=stage.slider(
            "Learning rate", RATES, usual.rate, key="sine-rate", help=stage.RATE_HELP, format_func=rate_in_words
        ),
        seed=stage.seed(usual.seed, key="sine-seed"),
        memory=stage.switch("Memory", usual.memory, key="sine-memory", help="Off, it sees each point on its own."),
    )
    return Sine(settings=settings)


def charts(result: Sine) -> None:
    with st.card("Prediction against the truth", caption=f"The latest {WINDOW} steps"):
        chart(figures.wave(result, len(result.losses)), key="wave", alt=ALT)
    with st.card("Loss", caption="Lower is better", help=stage.SQUARED_LOSS_HELP):
        chart(figures.loss_by_step(result.losses, STEPS), key="sine-loss", alt="The loss at each step")


def explore(result: Sine) -> None:
    with st.card("Go back and watch", caption="Each prediction was made before the network learned from that step."):
        step = st.slider("Up to step", WINDOW, STEPS, WINDOW, 2, key="sine-step")
        chart(figures.wave(result, step), key="replay", alt=f"{ALT}, up to step {step}")


LESSON = stage.Lesson(
    "Sine to cosine",
    "Can a network remember?",
    "A <b>recurrent network</b> (RNN) reads one point at a time, and carries a few numbers on to the next. This one "
    "reads a sine wave, half a turn in each step, and has to answer with the cosine.",
    choose,
    charts,
    explore,
)
