"""The dataset as a model sees it: a map on which selecting points shows their pictures."""

import numpy as np
import streamlit as st

from pages.widgets import text
from pages.widgets.chart import chart
from pages.widgets.gallery import Caption, editable_gallery, one_page
from pages.widgets.stale import refresh_if_deleted
from vision_core import Run
from vision_core.data.names import counted
from vision_core.figures.feature_map import feature_map
from vision_core.runs import insight
from vision_core.training.plan import Plan

PER_PAGE = 20
NEAREST = 12
MISTAKES = -1
METHOD = "Drawn by t-SNE from what the last layer reads. Nearness has meaning; the size of a gap or a cluster has none."


def map_section(run: Run, _: Plan) -> None:
    with text.working() as report:
        points = insight.feature_map(run, report)
    sentence = (
        "Each point is one of <b>{}</b> from training and validation. Those that the model sees as alike lie together."
    )
    text.say(sentence, counted(len(points), "picture"), look="lead")
    _explorer(run, points, key=f"{run.id}-{run.outcome().step}")


@st.fragment
def _explorer(run: Run, points: np.ndarray, key: str) -> None:
    refresh_if_deleted(run)
    dataset, drawn, group = run.dataset(), f"map-drawn-{key}", f"map-group-{key}"
    names, labels = dataset.classes, dataset.labels[points["picture"]]

    def select(chosen: list[list[int]]) -> None:
        st.session_state.update({drawn: [place for (place,) in chosen], group: None})

    def select_near(point: list[int]) -> None:
        distances = np.hypot(*(points[axis] - points[axis][point[0]] for axis in "xy"))
        select(np.argsort(distances, kind="stable")[:NEAREST, None].tolist())

    grid = st.grid(2, min_column_width=440)
    left = grid.card("The map", caption="Draw a loop around some points, or click one for its neighbours.", help=METHOD)
    with grid.card("The pictures there"):
        choice = st.selectbox(
            "Or select",
            [MISTAKES, *np.unique(labels).tolist()],
            None,
            format_func=lambda label: "The model’s mistakes" if label == MISTAKES else f"Class: {names[label]}",
            placeholder="A class, or the mistakes",
            key=group,
            on_change=lambda: st.session_state.pop(drawn, None),
        )
        places = np.array(st.session_state.get(drawn, []), np.int64)
        if choice is not None:
            places = np.flatnonzero(points["guess"] != labels if choice == MISTAKES else labels == choice)
        if choice is None and len(places) == 0:
            text.say("Select some points to see their pictures. One that sits among another class is worth a look.")
        else:
            text.say("<b>{}</b> selected: the label, then the model’s answer.", counted(len(places), "picture"))
        above = st.container()
        shown = one_page(places, PER_PAGE, key=f"map-page-{hash(places.tobytes())}")
        with above:
            captions = [Caption(names[labels[place]], names[points["guess"][place]]) for place in shown]
            editable_gallery(dataset, points["picture"][shown], captions, key="map-pictures", size=90)
    with left:
        lit = np.isin(np.arange(len(points)), places) if len(places) else None
        alt = "A map of the pictures, marked by class. The box beside it selects points by keyboard."
        chart(feature_map(points, dataset, lit), key="map", alt=alt, on_pick=select_near, on_select=select)
