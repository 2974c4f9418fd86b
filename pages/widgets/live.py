"""The live view of a run that is waiting or training."""

import streamlit as st

from pages.widgets import feed, text, visitor
from pages.widgets.chart import CURVES, learning_curves
from pages.widgets.gallery import Caption, gallery, tiles
from pages.widgets.navigation import go_to
from pages.widgets.queue import place_in_words, queue_panel
from pages.widgets.server import worker
from vision_core import Run
from vision_core.figures.curves import growing_curve
from vision_core.runs.records import ACTIVE, Progress, RunRecord
from vision_core.runs.store import Listing, waiting_runs
from vision_core.training.events import WATCHED_PICTURES

# Each update costs the browser time that a small computer takes from the training.
POLL_SECONDS = 0.45
# Each with its term in the glossary.
READINGS = {"Validation accuracy": "validation", "Time left": "", "Epoch": "epoch", "Pictures a second": ""}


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
    dataset = run.dataset()
    watched = dataset.showcase("validation", WATCHED_PICTURES)
    pictures, labels = dataset.pictures(watched), [dataset.classes[label] for label in dataset.labels[watched]]

    def captions(progress: Progress) -> list[Caption]:
        if not progress.checks:
            return list(map(Caption, labels))
        return list(map(Caption, labels, (dataset.classes[guess] for guess in progress.checks[-1].guesses)))

    def news() -> feed.News | None:
        if (record := run.record()).status not in ACTIVE:
            return None
        progress = run.progress()
        curves = {f"live-{measure}": {"figure": growing_curve(progress, measure)} for measure in CURVES}
        guesses = {"tiles": tiles(pictures, captions(progress))}
        return feed.News(_words(run, record, progress), {**curves, "watched": guesses})

    progress = run.progress()
    words = _words(run, run.record(), progress)
    feed.slot("status", words)
    feed.slot("bar", words)
    grid = st.grid(len(READINGS), min_column_width=140)
    for name, term in READINGS.items():
        with grid.container(gap=None):
            st.markdown(f":small[{name}]", help=text.GLOSSARY.get(term))
            feed.slot(name, words)
    learning_curves(lambda measure: growing_curve(progress, measure), key="live")
    with st.card("Its guesses so far", help="Validation pictures: the true name, then the model's guess."):
        gallery(pictures, captions(progress), key="watched", size=80, fill=True)
    queue_panel(beside=run)
    feed.follow(news, POLL_SECONDS)


def _words(run: Run, record: RunRecord, progress: Progress) -> dict[str, str]:
    status = text.paragraph(_headline(run, record), record.dataset, record.plan.hardware.name if record.plan else "")
    if record.status == "queued":
        worker.wake()
        status += text.alert(worker.problem) if worker.problem else ""
    if record.status != "running":
        bar = text.bar(0)
    elif progress.activity:
        bar = text.under_way(progress.activity)
    else:
        bar = text.bar(progress.latest.done if progress.latest else 0)
    readings = (text.paragraph("{}", value, look="reading") for value in _readings(progress))
    return {"status": status, "bar": bar, **dict(zip(READINGS, readings, strict=True))}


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


def _readings(progress: Progress) -> tuple[str, ...]:
    latest, blank = progress.latest, "–"
    left = latest.seconds_left if latest else None
    speed = latest.pictures_per_second if latest else None
    return (
        f"{progress.checks[-1].validation_accuracy:.1%}" if progress.checks else blank,
        blank if left is None else text.duration(left),
        f"{latest.epoch:.1f}" if latest else blank,
        blank if speed is None else f"{speed:,.0f}",
    )
