"""What is this, and can I see it work right now?"""

import streamlit as st

from pages.widgets import selection, text, visitor
from pages.widgets.chart import preload_charts
from pages.widgets.gallery import examples
from pages.widgets.navigation import go_to, link
from pages.widgets.run_controls import first_model_button, watch
from pages.widgets.shared_runs import shared_run_opener
from vision_core import open_dataset
from vision_core.data.catalog import FIRST_DATASET
from vision_core.runs.records import ACTIVE

RECENT_RUNS = 3
STEPS = (
    ("1. Look at the pictures", "A model learns only from examples. See what it is given.", "data", "Data"),
    ("2. Watch it learn", "Choose how long it may take, and follow its guesses live.", "train", "Train"),
    (
        "3. See where it fails",
        "Get an honest score, and see the very pictures that fool it.",
        "results",
        "Results",
    ),
)

st.space("small")
st.title("Teach a computer to recognise pictures", anchor=False)
text.say(
    "Press the button, and in about ten seconds a neural network learns to tell ten kinds of clothing apart. "
    "It all happens on {} computer, and you need no code.",
    "this" if visitor.is_host() else "the host’s",
    look="lead",
)
with st.container(horizontal=True):
    first_model_button()
    if st.button("Use your own pictures", icon=":material/add_photo_alternate:", size="large"):
        go_to("data", bring="new")
    if visitor.is_host():
        shared_run_opener()
if not visitor.is_host():
    text.say("You are here as <b>{}</b>. Only you and the host see your pictures and runs.", visitor.me())
    visitor.limits_note()

st.space("xsmall")
examples(open_dataset(FIRST_DATASET), 10, size=68)
st.space("xsmall")

with st.grid(3, min_column_width=200):
    for title, line, name, label in STEPS:
        with st.card(title):
            st.write(line)
            link(name, label)

if recent := visitor.own_runs()[:RECENT_RUNS]:
    with st.card("Your latest runs"):
        for listing in recent:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(selection.describe(listing), width="stretch")
                if listing.status in ACTIVE:
                    if st.button("Watch", key=f"watch-{listing.run.id}"):
                        watch(listing.run)
                elif st.button("Open", key=f"open-{listing.run.id}"):
                    selection.select(run=listing.run.id)
                    go_to("results")

preload_charts()
