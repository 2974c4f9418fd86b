"""The queue: what is training, what waits and in which place, and the buttons that cancel."""

import math
from dataclasses import dataclass

import streamlit as st

from pages.widgets import selection, text, visitor
from pages.widgets.run_controls import watch
from pages.widgets.server import worker
from pages.widgets.stale import refresh_on_tick
from vision_core import Run, list_runs
from vision_core.data.names import counted
from vision_core.runs.store import Listing, waiting_runs
from vision_core.runs.sweeps import Sweep, sweeps_among

POLL_SECONDS = 1.0
ROWS = 5


@dataclass(frozen=True)
class Queue:
    """As this person may see it."""

    rows: list[Listing]  # those under way, then those that wait
    places: dict[Run, int]
    sweeps: list[Sweep]
    others: int

    @property
    def size(self) -> int:
        return len(self.rows) + self.others


def queue_panel(*, beside: Run | None = None) -> None:
    """Nothing while the queue is empty, or holds only the run that the page already shows."""
    queue = _look()
    if queue.others or any(row.run != beside for row in queue.rows):
        _panel(beside)


def queue_line() -> None:
    """For the page that starts a run."""
    if any(listing.record and listing.record.pending for listing in list_runs()):
        _line()
    elif worker.problem:
        text.notice(worker.problem)


def place_in_words(place: int) -> str:
    ending = "th" if place % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    return f"{place}{ending} in the queue"


def sweep_title(sweep: Sweep) -> str:
    first = sweep.first
    varied = " and ".join(first.varied).replace("train_share", "share of pictures").replace("_", " ")
    return f"{varied.capitalize()} on {first.dataset}"


def _look() -> Queue:
    pending = [listing for listing in list_runs() if listing.record and listing.record.pending]
    if not pending:
        return Queue([], {}, [], 0)
    places = {run: place for place, run in enumerate(waiting_runs(), 1)}
    listings = visitor.runs()
    rows = [listing for listing in listings if listing.record and listing.record.pending]
    # The command line queues runs without telling the worker, and may then be killed.
    if any(listing.status != "running" for listing in pending):
        worker.wake()
    return Queue(
        sorted(rows, key=lambda row: places.get(row.run, 0)),
        places,
        [sweep for sweep in sweeps_among(listings) if sweep.pending],
        len({listing.run for listing in pending} - {listing.run for listing in listings}),
    )


@st.fragment(run_every=POLL_SECONDS)
def _line() -> None:
    if not (queue := _look()).size:
        refresh_on_tick()
        return
    if worker.problem:
        text.notice(worker.problem)
    own = any(sweep.first.owner == visitor.me() for sweep in queue.sweeps)
    ahead = " A run that you start here goes ahead of your sweep." * own
    text.say("The queue has {}.{}", counted(queue.size, "run"), ahead)


@st.fragment(run_every=POLL_SECONDS)
def _panel(beside: Run | None) -> None:
    queue = _look()
    if not queue.size:
        refresh_on_tick()
        return
    with st.card("The queue", caption="It carries on if you leave this page, and after a restart."):
        if worker.problem and not beside:
            text.notice(worker.problem)
        for sweep in queue.sweeps:
            _sweep_row(sweep)
        pages = math.ceil(len(queue.rows) / ROWS)
        table = st.container(gap="xsmall")
        page = min(st.pagination(pages, key="queue-page"), pages) if pages > 1 else 1
        with table:
            for row in queue.rows[(page - 1) * ROWS : page * ROWS]:
                _run_row(row, queue.places.get(row.run), shown=row.run == beside)
        if queue.others:
            text.say("Other people have {} here.", counted(queue.others, "run"))


def _sweep_row(sweep: Sweep) -> None:
    ended, total = len(sweep.records) - len(sweep.pending), len(sweep.records)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.say("<b>{}</b>: {} of {} done.", sweep_title(sweep), ended, counted(total, "run"))
        if visitor.may_change(sweep.first):
            hint = "Finished runs are kept, and the rest can be resumed."
            st.button("Cancel sweep", icon=":material/stop:", on_click=sweep.cancel, help=hint, key=f"end-{sweep.id}")
    st.html(text.bar(ended / total))


def _run_row(row: Listing, place: int | None, *, shown: bool) -> None:
    run, record = row.run, row.record
    assert record
    state = "Stopping" if record.stop_requested else "Training now" if row.status == "running" else "About to go on"
    name = f"{record.name or record.dataset} · #{run.id[-4:]}" + " (this run)" * shown
    with st.container(horizontal=True, vertical_alignment="center", key=f"queued-{run.id}"):
        text.say("<b>{}</b> · {}", place_in_words(place) if place else state, name)
        if shown:
            return
        if st.button("Watch", icon=":material/monitoring:", size="small", type="tertiary", key=f"watch-{run.id}"):
            selection.select(dataset=record.dataset)
            watch(run)
        if visitor.may_change(record):
            st.button("Cancel", size="small", on_click=run.stop, key=f"cancel-{run.id}")
