"""A planted give-away."""

from typing import get_args

import streamlit as st

from pages.widgets import text
from pages.widgets.chart import chart
from pages.widgets.lessons import stage
from vision_core.lessons import figures
from vision_core.lessons.giveaway import EXAMS, MODELS, STEPS, Giveaway, GiveawaySettings, Pair

PERCENTS = (10, 25, 50, 75, 90, 100)


def choose() -> Giveaway:
    usual, hint = GiveawaySettings(), "How many of the second class’s pictures have the mark."
    settings = GiveawaySettings(
        pair=stage.menu("Classes", get_args(Pair), key="pair", help="The second one gets the mark."),
        size=stage.slider("Size of the mark", range(1, 7), usual.size, key="mark", help="Its side, in pixels."),
        percent=stage.slider("Marked", PERCENTS, usual.percent, key="marked", help=hint, format_func="{}%".format),
        seed=stage.seed(usual.seed, key="giveaway-seed"),
    )
    return Giveaway(settings=settings)


def charts(result: Giveaway) -> None:
    hint = f"{text.GLOSSARY['validation']} Each network’s are marked, or clean, as its training pictures are."
    with st.card("What you would see", caption="Validation accuracy", help=hint):
        figure = figures.accuracy_by_step(MODELS, result.curves, STEPS)
        chart(figure, key="tempted", alt="Validation accuracy at each step, with and without the mark")
    with st.card("When the mark changes", caption="Test accuracy, once trained", help=text.GLOSSARY["test"]):
        alt = "Test accuracy of both networks with the mark as in training, removed, and on the other class"
        chart(figures.accuracy_by_exam(result), key="exams", alt=alt)


def explore(result: Giveaway) -> None:
    pictures, caption = result.settings.exams(), "The network that was trained with the mark: true name, then guess."
    with st.card("The same test pictures, three ways", caption=caption):
        for number, exam in enumerate(EXAMS):
            stage.guesses(exam, pictures[exam], result.marks[0][exam], key=f"exam-{number}")


LESSON = stage.Lesson(
    "Give-away",
    "Is it right for the right reason?",
    "We plant a small white mark in the corner of one class’s pictures, as a careless photographer might. One "
    "network trains on those, and its twin on clean pictures. Then we move the mark.",
    choose,
    charts,
    explore,
)
