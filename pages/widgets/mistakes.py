"""Where a model goes wrong: the confusion matrix and the pictures behind it."""

import streamlit as st

from pages.widgets import text
from pages.widgets.chart import chart
from pages.widgets.gallery import Caption, editable_gallery, one_page
from pages.widgets.stale import refresh_if_deleted
from vision_core import Run
from vision_core.analysis.scores import Scores
from vision_core.data.dataset import Dataset, Indices
from vision_core.data.names import counted
from vision_core.figures.confusion import MOST_CLASSES, confusion_matrix

SHOWN = {"Mistakes": False, "Right answers": True, "All": None}


@st.fragment
def confusion_explorer(run: Run, scores: Scores, dataset: Dataset) -> None:
    refresh_if_deleted(run)
    keys = f"true-{run.id}", f"said-{run.id}"
    for name, start in zip(keys, scores.commonest_mistake or (0, 0), strict=True):
        st.session_state.setdefault(name, start)
    label, guess = (st.session_state[name] for name in keys)

    def pick(cell: list[int]) -> None:
        st.session_state.update(zip(keys, cell, strict=True))

    grid = st.grid(2, min_column_width=440)
    some = (
        f"Only the {MOST_CLASSES} most confused classes, among themselves. "
        if len(scores.classes) > MOST_CLASSES
        else ""
    )
    caption = f"{some}Blue is right, orange is wrong. Click a square to see its pictures."
    with grid.card("What it mixes up", caption=caption, help=text.GLOSSARY["confusion"]) as card:
        unit = card.header_extras.segmented_control(
            "Unit", ["Counts", "Shares"], default="Counts", required=True, label_visibility="collapsed"
        )
        figure = confusion_matrix(scores, shares=unit == "Shares", selected=(label, guess))
        chart(figure, key="confusion", alt="Confusion matrix of true against guessed classes", on_pick=pick)

    with grid.card("The pictures in that square"):
        with st.container(horizontal=True):
            for name, title in zip(keys, ("What it really is", "What the model said"), strict=True):
                st.selectbox(title, range(len(scores.classes)), format_func=scores.classes.__getitem__, key=name)
        places = scores.ranked(label, guess)
        sentence = "{} of <b>{}</b> that the model called <b>{}</b>."
        text.say(sentence, counted(len(places), "picture"), scores.classes[label], scores.classes[guess])
        _answers(scores, dataset, places, 8, key="cell", view=f"{run.id}-{label}-{guess}")


@st.fragment
def answers_card(run: Run, scores: Scores, dataset: Dataset) -> None:
    refresh_if_deleted(run)
    caption = "The true name, then the model’s answer and how sure it was. Confident mistakes come first."
    with st.card("Its answers, picture by picture", caption=caption) as card:
        shown = card.header_extras.segmented_control(
            "Show", list(SHOWN), default="Mistakes", required=True, label_visibility="collapsed"
        )
        places = scores.ranked(right=SHOWN[shown])
        if len(places) == 0:
            st.write("There are none among the test pictures.")
        _answers(scores, dataset, places, 16, key="answers", view=f"{run.id}-{shown}")


def _answers(scores: Scores, dataset: Dataset, places: Indices, per_page: int, *, key: str, view: str) -> None:
    above = st.container()
    places = one_page(places, per_page, key=f"{key}-{view}")
    names = scores.classes
    captions = [
        Caption(names[scores.labels[place]], names[scores.guesses[place]], float(scores.confidence[place]))
        for place in places
    ]
    with above:
        editable_gallery(dataset, scores.pictures[places], captions, key=key, size=116)
