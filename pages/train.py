"""How do I start, how long will it take, and is it learning?"""

import streamlit as st

from pages.widgets import selection, text, visitor
from pages.widgets.chart import preload_charts
from pages.widgets.classics import offer_classic
from pages.widgets.copied_run import following_copied, take_settings
from pages.widgets.gallery import examples
from pages.widgets.layer_editor import layer_editor, wants_own_layers
from pages.widgets.live import follow_to_results, followed, live_view
from pages.widgets.navigation import go_to
from pages.widgets.queue import queue_line
from pages.widgets.recipe_choice import choose_recipe, show_estimate
from pages.widgets.run_controls import explain_status, start
from pages.widgets.saved_weights import offer_loading
from pages.widgets.server import worker
from pages.widgets.settings import advanced_settings, show_changed
from pages.widgets.waiting import is_far_back, waiting_room
from vision_core.data.checks import class_findings
from vision_core.runs.records import ACTIVE
from vision_core.runs.store import draft_run
from vision_core.training.recipe import make_recipe
from vision_core.training.textbook import TEXTBOOK


@st.fragment(run_every=1)
def await_hardware() -> None:
    st.caption("Looking for a graphics card…")
    if worker.hardware:
        st.rerun()


runs = visitor.runs()
selection.forget_if_gone("run", [listing.run.id for listing in runs])
# A sweep's runs and other people's do not take over the page, unless this person chose to watch one.
listings = followed(runs)
selected = next((listing for listing in listings if listing.run.id == st.session_state.get("run")), None)
if selected:
    follow_to_results(selected)
active = [listing for listing in listings if listing.status in ACTIVE]
if active:
    run = (selected if selected in active else active[-1]).run
    selection.select(run=run.id)
    (waiting_room if is_far_back(run) else live_view)(run)
    st.stop()

st.title("Train", anchor=False)
queue_line()
shown = selected or next(iter(listings), None)
if shown and (shown.status in ("interrupted", "failed") or (shown.record and not shown.record.outcome)):
    selection.select(run=shown.run.id)
    with st.container(border=True):
        st.text(selection.describe(shown))
        explain_status(shown, on_train_page=True)

grid = st.grid(2, min_column_width=460)
with grid.card("1. Choose the pictures") as pictures_card:
    dataset = selection.pick_dataset("stretch")
    examples(dataset, 5, size=52)
with grid.card("2. Choose how, and how long"):
    take_settings(dataset)
    name, seconds = choose_recipe(dataset)
    estimate = st.container()
    visitor.limits_note()
    problems = [finding for finding in class_findings(dataset) if finding.kind != "uneven"]
    trainable = all(finding.kind != "untrainable" for finding in problems)
    building = trainable and (name == "scratch" or name in TEXTBOOK) and wants_own_layers()
with pictures_card:
    offer_classic(name, dataset)

for finding in problems:
    text.notice(finding.message, finding.advice)
with st.container():
    layers, possible = layer_editor(name, dataset) if building else (None, True)
if not building:
    st.query_params.pop("layers", None)

refusal = st.container()
start_row = st.container(horizontal=True, vertical_alignment="center")
changed = st.container()
with st.expander("Advanced", icon=":material/tune:", key="advanced"):
    settings = advanced_settings(dataset, name, layers)
with changed:
    show_changed(settings)

draft = None
if trainable and possible:
    with refusal, text.explained():
        recipe = make_recipe(**settings, recipe=name, seconds=seconds, layers=layers)
        draft = visitor.signed(draft_run(dataset.name, recipe))
if draft:
    with changed:
        draft = following_copied(draft, dataset)
    with estimate:
        show_estimate(draft.recipe, dataset)
    if name in TEXTBOOK:
        offer_loading(dataset, draft.recipe)

with start_row:
    pressed = st.button(
        "Start training", type="primary", icon=":material/play_arrow:", size="large", disabled=not draft
    )
    if pressed and draft:
        start(draft)
    if problems and st.button("Add pictures", icon=":material/add_photo_alternate:", size="large"):
        go_to("data", bring="more")
    if worker.hardware:
        text.say("It will run on {}’s {}.", worker.place, worker.hardware.name)
    else:
        await_hardware()

preload_charts()
