"""Memorising."""

import streamlit as st

from pages.widgets import text
from pages.widgets.chart import CURVES, LINES, chart
from pages.widgets.lessons import stage
from vision_core.figures.curves import learning_curve
from vision_core.lessons.memorising import Memorising, MemorisingSettings
from vision_core.runs.records import Progress

PICTURES = (20, 50, 100, 300, 1000, 3000, 9000)
STEPS = (20, 100, 600, 1500, 3000)


def choose() -> Memorising:
    usual, hint = MemorisingSettings(), "Deals the training labels out at random, so that there is no rule to find."
    settings = MemorisingSettings(
        pictures=stage.slider("Training pictures", PICTURES, usual.pictures, key="few", help=text.GLOSSARY["train"]),
        steps=stage.slider("Steps", STEPS, usual.steps, key="memorising-steps", help=stage.STEP_HELP),
        seed=stage.seed(usual.seed, key="memorising-seed"),
        random_labels=stage.switch("Random labels", usual.random_labels, key="random-labels", help=hint),
    )
    return Memorising(settings=settings)


def charts(result: Memorising) -> None:
    for measure, caption in CURVES.items():
        with st.card(measure.capitalize(), caption=caption, help=f"{text.GLOSSARY[measure]}\n\n{LINES}"):
            figure = learning_curve(Progress(checks=result.curve.checks), measure)
            chart(figure, key=f"memorising-{measure}", alt=f"Training and validation {measure}, epoch by epoch")


def explore(result: Memorising) -> None:
    parts = result.settings.parts()
    with st.card("Seen and unseen", caption="The label, then the network’s guess."):
        for part in ("train", "test"):
            stage.guesses(f"{text.PART_NAMES[part]} pictures", parts[part], result.marks[part], key=f"guesses-{part}")


LESSON = stage.Lesson(
    "Memorising",
    "Has it learned, or only memorised?",
    "Show a network a few pictures many times, and it can learn them by heart. Only pictures that it has never seen "
    "tell whether it knows a coat from a shirt.",
    choose,
    charts,
    explore,
)
