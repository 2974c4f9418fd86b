"""Who is looking at the page, and what they may see and do.

A page gets runs, and queues them, only here. Datasets are guarded in the core, by `vision_core.data.access`.
"""

import threading

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

import vision_core
from pages.widgets import gate
from vision_core import Run, VisionLabError, list_runs
from vision_core.classroom import allowance
from vision_core.data import access
from vision_core.data.access import HOST as HOST
from vision_core.data.access import is_host as is_host
from vision_core.data.dataset import dataset_folder
from vision_core.runs.records import RunRecord
from vision_core.runs.store import Listing, queue_run, waiting_runs

_queueing = threading.Lock()  # or two tabs could both take the last place


def me() -> str:
    return access.actor()


def is_sharing() -> bool:
    return gate.door is not None


def runs() -> list[Listing]:
    """Those that this person may see, newest first."""
    return list_runs() if is_host() else own_runs()


def own_runs() -> list[Listing]:
    who = me()
    return [listing for listing in list_runs() if (listing.record.owner if listing.record else HOST) == who]


def place_in_queue(run: Run) -> int:
    """From 1, among everyone's runs; 0 if it is not waiting."""
    waiting = waiting_runs()
    return waiting.index(run) + 1 if run in waiting else 0


def may_change(record: RunRecord | None) -> bool:
    return is_host() or (record is not None and record.owner == me())


def signed(draft: RunRecord) -> RunRecord:
    """Every run that a page queues passes through here."""
    if not is_host():
        allowance.require_modest(draft)
        require_place()
    return draft.model_copy(update={"owner": me(), "time_cap": None if is_host() else allowance.TIME_CAP})


def require_place(more: int = 1) -> None:
    if not is_host():
        allowance.require_place(own_runs(), more)


def queue(draft: RunRecord, checkpoint: bytes | None = None) -> Run:
    with _queueing:
        return queue_run(signed(draft), checkpoint)


def requeue(run: Run, epochs: int | None = None) -> None:
    """It keeps its owner, and so its time cap."""
    with _queueing:
        if not may_change(record := run.record()):
            raise VisionLabError("That run is not yours.")
        signed(record)
        run.requeue(epochs)


def delete_dataset(name: str) -> None:
    records = [listing.record for listing in list_runs() if listing.record and listing.record.dataset == name]
    if not access.may_edit(dataset_folder(name)):
        raise VisionLabError("That dataset is not yours.")
    if not all(map(may_change, records)):
        raise VisionLabError("The host has trained on this dataset, so only the host can delete it.")
    vision_core.delete_dataset(name)


def limits_note() -> None:
    if not is_host():
        st.caption(
            f"The class shares this computer, so runs take turns. Each stops after {allowance.TIME_CAP:.0f} s and "
            f"keeps its best model. You can have {allowance.MOST_WAITING} in the queue."
        )


def _identify() -> str:
    if gate.door is None:
        return HOST
    # A thread that has not been told whom it works for gets nobody's rights, not the host's.
    if get_script_run_ctx(suppress_warning=True) is None:
        return access.NOBODY
    holder = gate.door.holder(st.context.cookies.get(gate.COOKIE, ""))
    return access.NOBODY if holder is None else holder


access.identify_by(_identify)
