"""The live view of a run that is waiting or training."""

import streamlit as st

from pages.widgets import text, visitor
from pages.widgets.chart import learning_curves
from pages.widgets.gallery import Caption, gallery
from pages.widgets.navigation import go_to
from pages.widgets.queue import place_in_words, queue_panel
from pages.widgets.server import worker
from vision_core import Run
from vision_core.data.dataset import Dataset
from vision_core.runs.records import ACTIVE, Progress, RunRecord
from vision_core.runs.store import Listing, waiting_runs
from vision_core.training.events import WATCHED_PICTURES

# Each update costs the browser time that a small computer takes from the training.
POLL_SECONDS = 0.45


def followed(listings: list[Listing]) -> list[Listing]:
    """Those that this person started by hand, or chose to watch."""
    me, watching = visitor.me(), st.session_state.get("watching")
    return [
        listing
        for listing in listings
        if listing.record is None
        or (not listing.record.sweep and listing.record.owner == me)
        or listing.run.id == watching
    ]


def follow_to_results(listing: Listing) -> None:
    """When the run that this page was showing ends with a model, go on to its results."""
    watched = st.session_state.get("watching") == listing.run.id
    if watched and listing.record and listing.record.outcome and listing.status in ("finished", "stopped"):
        go_to("results")


def live_view(run: Run) -> None:
    st.session_state["watching"] = run.id
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Watch it learn", anchor=False)
        if visitor.may_change(run.record()):
            hint = "End now, and keep the best model so far."
            st.button("Stop", icon=":material/stop:", on_click=run.stop, help=hint)
    _poll(run, run.dataset())
    queue_panel(beside=run)


@st.fragment(run_every=POLL_SECONDS)
def _poll(run: Run, dataset: Dataset) -> None:
    if not run.folder.exists() or (record := run.record()).status not in ACTIVE:
        st.rerun()
    if record.status == "queued":
        worker.wake()

    progress = run.progress()
    text.say(_headline(run, record), record.dataset, record.plan.hardware.name if record.plan else "")
    if record.status == "queued" and worker.problem:
        text.notice(worker.problem)
    latest = progress.latest if record.status == "running" else None
    with st.container():
        if progress.activity and record.status == "running":
            text.activity(progress.activity)
        else:
            st.progress(latest.done if latest else 0.0)
    _numbers(progress)
    learning_curves(progress, key="live")
    _guesses(progress, dataset)


def _headline(run: Run, record: RunRecord) -> str:
    if record.stop_requested:
        return "Stopping, and scoring the best model so far."
    if record.status == "queued":
        waiting = waiting_runs()
        place = waiting.index(run) + 1 if run in waiting else 1
        if place == 1 and not (worker.hardware or worker.problem):
            return "Warming up. This takes a few seconds, once."
        return f"Waiting for its turn: <b>{place_in_words(place)}</b>."
    if record.plan is None:
        return "Choosing a network for <b>{}</b>."
    return f"Training on <b>{{}}</b> with {worker.place}’s {{}}. It carries on if you leave this page."


def _numbers(progress: Progress) -> None:
    latest, blank = progress.latest, "–"
    accuracy = f"{progress.checks[-1].validation_accuracy:.1%}" if progress.checks else blank
    left = latest.seconds_left if latest else None
    speed = latest.pictures_per_second if latest else None
    grid = st.grid(4, min_column_width=140)
    grid.metric("Validation accuracy", accuracy, help=text.GLOSSARY["validation"])
    grid.metric("Time left", blank if left is None else text.duration(left))
    grid.metric("Epoch", f"{latest.epoch:.1f}" if latest else blank, help=text.GLOSSARY["epoch"])
    grid.metric("Pictures a second", blank if speed is None else f"{speed:,.0f}")


def _guesses(progress: Progress, dataset: Dataset) -> None:
    watched = dataset.showcase("validation", WATCHED_PICTURES)
    labels = [dataset.classes[label] for label in dataset.labels[watched]]
    captions = [Caption(label) for label in labels]
    if progress.checks:
        guesses = [dataset.classes[guess] for guess in progress.checks[-1].guesses]
        captions = list(map(Caption, labels, guesses))
    with st.card("Its guesses so far", help="Validation pictures: the true name, then the model's guess."):
        gallery(dataset.pictures(watched), captions, key="watched", size=80, fill=True)
