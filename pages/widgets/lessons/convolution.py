"""Dense against convolutional."""

import streamlit as st

from pages.widgets import text
from pages.widgets.chart import chart
from pages.widgets.lessons import stage
from vision_core.lessons import figures
from vision_core.lessons.convolution import MOVES, NETWORKS, TELLING_MOVE, Convolution, ConvolutionSettings
from vision_core.lessons.pictures import Starter, shipped

STARTERS: dict[Starter, str] = {"mnist-starter": "Digits", "fashion-starter": "Clothes"}
STEPS = (40, 100, 200, 500, 1000)


def choose() -> Convolution:
    usual, hint = ConvolutionSettings(), "Puts the pixels in a new order, the same one for every picture."
    settings = ConvolutionSettings(
        starter=stage.menu("Pictures", list(STARTERS), key="starter", format_func=STARTERS.get),
        steps=stage.slider("Steps", STEPS, usual.steps, key="convolution-steps", help=stage.STEP_HELP),
        seed=stage.seed(usual.seed, key="convolution-seed"),
        scrambled=stage.switch("Scramble the pixels", usual.scrambled, key="scrambled", help=hint),
    )
    return Convolution(settings=settings)


def charts(result: Convolution) -> None:
    with st.card("While they learn", caption="Validation accuracy", help=text.GLOSSARY["validation"]):
        curves = [rival.curve for rival in result.rivals]
        figure = figures.accuracy_by_step(list(NETWORKS), curves, result.settings.steps)
        chart(figure, key="rivals", alt="Validation accuracy of both networks at each step")
    with st.card("When the picture moves", caption="Test accuracy, once trained", help=text.GLOSSARY["test"]):
        chart(figures.accuracy_by_move(result), key="moves", alt="Test accuracy of both networks on moved pictures")


def explore(result: Convolution) -> None:
    with st.card("Their guesses", caption="Test pictures: the true name, then the network’s guess."):
        move = st.slider("Pixels moved to the right", MOVES[0], MOVES[-1], TELLING_MOVE, key="move", width=360)
        pictures = result.settings.present(shipped(result.settings.starter)["test"], move)
        for name, rival in zip(NETWORKS, result.rivals, strict=True):
            stage.guesses(name, pictures, rival.marks[move], key=f"guesses-{name.lower()}")


LESSON = stage.Lesson(
    "Convolution",
    "Why do pictures need their own kind of network?",
    "A <b>dense</b> network takes a picture as one long row of numbers. A <b>convolutional</b> one looks for small "
    "patterns, wherever they are. Both get the same pictures and the same training.",
    choose,
    charts,
    explore,
)
