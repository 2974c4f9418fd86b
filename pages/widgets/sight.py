"""One picture on its way through a model: what decided the answer, and what each layer made of it."""

import random
from typing import TYPE_CHECKING

import streamlit as st

from pages.widgets import text
from pages.widgets.gallery import Caption, gallery
from pages.widgets.models import scores_of
from pages.widgets.probes import probe_of, sight_of
from pages.widgets.stale import refresh_if_deleted
from vision_core import Run
from vision_core.analysis.structure import model_rows
from vision_core.data.dataset import Pixels
from vision_core.data.names import how_sure
from vision_core.figures.tiles import channel_tiles, heat_overlay, hottest_place, liveliest, response_sheet
from vision_core.models.blueprint import Blueprint
from vision_core.models.layer_table import shape_in_words
from vision_core.training.plan import Plan

if TYPE_CHECKING:
    from vision_core.analysis.probe import Sight

MOST_CHANNELS = 48
HEAT = "One part of the picture after another is covered. Where that weakens the answer most, the map is brightest."


@st.fragment
def sight_section(run: Run, plan: Plan) -> None:
    refresh_if_deleted(run)
    with st.card("What decided the answer", help=HEAT):
        grid = st.grid(2, min_column_width=340, gap="medium")
        words, pictures = grid.container(), grid.container()
    answer = words.container()
    with words:
        picture, label = _test_picture(run)
        if upload := st.file_uploader("Or one of your own", key="inside-upload"):
            with text.explained():
                picture, label = probe_of(run).classifier.read(upload.getvalue())[0], None
    with pictures:
        sight = sight_of(run, picture)
        place = hottest_place(sight.heat)
        where = f"The {place} of the picture counted most." if place else "No one part of the picture decided it."
        captions = [Caption("As the model sees it"), Caption("Bright parts decided it", alt=f"A heat map. {where}")]
        gallery([sight.picture, heat_overlay(sight.picture, sight.heat)], captions, key="heat", size=150, fill=True)
    with answer:
        guess, sure = plan.blueprint.classes[sight.probabilities.argmax()], how_sure(sight.probabilities.max())
        verdict = {None: "", guess: ", which is right"}.get(label, ", but it is <b>{2}</b>")
        text.say("It says <b>{0}</b> ({1} sure)" + verdict + ". {3}", guess, sure, label, where, look="lead")
    _responses(sight, plan.blueprint)


def _test_picture(run: Run) -> tuple[Pixels, str | None]:
    dataset = run.dataset()
    test, key = dataset.indices("test"), f"inside-picture-{run.id}"
    busy = st.session_state.get("inside-upload") is not None

    def pick(places: list[int]) -> None:
        st.session_state[key] = random.choice(places) + 1

    mistakes = scores_of(run).ranked(right=False).tolist()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.number_input(
            "Test picture", 1, len(test), key=key, persist_state="session", width=130, disabled=busy
        )
        st.button("Any", icon=":material/casino:", on_click=pick, args=(range(len(test)),), disabled=busy)
        st.button("A mistake", icon=":material/close:", on_click=pick, args=(mistakes,), disabled=busy or not mistakes)
    index = test[number - 1 : number]
    return dataset.pictures(index)[0], dataset.classes[dataset.labels[index[0]]]


def _responses(sight: "Sight", blueprint: Blueprint) -> None:
    rows = model_rows(blueprint)
    names = [f"{number}. {row.name}" for number, row in enumerate(rows, 1)]
    caption = (
        "Each layer’s four liveliest channels, or a square for each number. "
        "Bright orange is a strong response, dark is none, and blue is negative."
    )
    hint = "A channel is one filter’s response, all over the picture. The last layer has one square for each class."
    with st.card("What each layer makes of it", caption=caption, help=hint):
        captions = [
            Caption(name, note=shape_in_words(row.output), alt=f"The response of layer {name}")
            for name, row in zip(names, rows, strict=True)
        ]
        gallery(list(map(response_sheet, sight.responses)), captions, key="responses", size=150, crisp=True)

    if stacks := [depth for depth, response in enumerate(sight.responses) if response.ndim == 3]:
        with st.card("One layer, close up", caption=f"Up to {MOST_CHANNELS} channels, the liveliest first.") as card:
            depth = card.header_extras.selectbox(
                "Layer", stacks, format_func=names.__getitem__, label_visibility="collapsed", width=220
            )
            channels = liveliest(sight.responses[depth], MOST_CHANNELS)
            captions = [Caption(alt=f"Channel {channel + 1}") for channel in channels]
            gallery(channel_tiles(sight.responses[depth], channels), captions, key="channels", size=62, crisp=True)
