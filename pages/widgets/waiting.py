"""Waiting behind others. The live view would have a whole class drawing empty charts twice a second."""

import streamlit as st

from pages.widgets import text, visitor
from pages.widgets.server import worker
from vision_core import Run
from vision_core.data.names import counted

POLL_SECONDS = 2


def is_far_back(run: Run) -> bool:
    return visitor.is_sharing() and visitor.place_in_queue(run) > 1


def waiting_room(run: Run) -> None:
    st.session_state["watching"] = run.id
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Waiting for its turn", anchor=False)
        st.button("Cancel", icon=":material/close:", on_click=run.stop)
    _poll(run)
    st.write("This page follows the run when it starts. It keeps its place if you look at other pages meanwhile.")


@st.fragment(run_every=POLL_SECONDS)
def _poll(run: Run) -> None:
    if (place := visitor.place_in_queue(run)) <= 1:
        st.rerun()
    worker.wake()
    text.say("Number {}", place, look="figure")
    text.say("in the queue, with {} waiting ahead of it.", counted(place - 1, "run"), look="lead")
