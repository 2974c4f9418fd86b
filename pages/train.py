"""How do I start, how long will it take, and is it learning?"""

import streamlit as st

from pages.widgets import selection, text
from pages.widgets.chart import preload_charts
from pages.widgets.gallery import Caption, gallery
from pages.widgets.live import live_view
from pages.widgets.run_controls import explain_status, start
from pages.widgets.server import worker
from pages.widgets.settings import advanced_settings
from vision_core import list_runs
from vision_core.runs.records import ACTIVE
from vision_core.runs.store import draft_run
from vision_core.training.recipe import DEFAULT_SECONDS, make_recipe

BUDGETS = (3.0, 5.0, 10.0, 20.0, 30.0, 60.0, 120.0, 300.0, 600.0)


@st.fragment(run_every=1)
def await_hardware() -> None:
    st.caption("Looking for a graphics card…")
    if worker.hardware_name:
        st.rerun()


listings = list_runs()
selected = next((listing for listing in listings if listing.run.id == st.session_state.get("run")), None)
active = [listing for listing in listings if listing.status in ACTIVE]
if active:
    run = (selected if selected in active else active[-1]).run
    selection.select(run=run.id)
    live_view(run)
    st.stop()

st.title("Train", anchor=False)
shown = selected or next(iter(listings), None)
if shown and shown.status in ("interrupted", "failed"):
    selection.select(run=shown.run.id)
    with st.container(border=True):
        st.text(selection.describe(shown))
        explain_status(shown, on_train_page=True)

grid = st.grid(2, min_column_width=320)
with grid.card("1. Choose the pictures"):
    dataset = selection.pick_dataset()
    examples = dataset.showcase("train", 5)
    captions = [Caption(dataset.classes[label]) for label in dataset.labels[examples]]
    gallery(dataset.pictures(examples), captions, key="examples", size=52, fill=True)
with grid.card("2. Choose how long"):
    epochs = st.session_state.get("epochs")
    seconds = st.select_slider(
        "Training time",
        BUDGETS,
        DEFAULT_SECONDS,
        format_func=text.duration,
        disabled=epochs is not None,
        key="seconds",
        persist_state="session",
    )
    if epochs is None:
        st.write("The network is sized to fit the time. More time buys a larger one, and more practice.")
    else:
        st.write(
            f"Training for {text.count(epochs, 'epoch')}, as set under Advanced, however long that takes."
        )

start_row = st.container(horizontal=True, vertical_alignment="center")
with st.expander("Advanced", icon=":material/tune:"):
    settings = advanced_settings(dataset)
with start_row:
    if st.button("Start training", type="primary", icon=":material/play_arrow:", size="large"):
        start(
            draft_run(
                dataset.name, make_recipe(**settings, seconds=None if "epochs" in settings else seconds)
            )
        )
    if worker.hardware_name:
        text.say("It will run on this computer’s {}.", worker.hardware_name)
    else:
        await_hardware()

preload_charts()
