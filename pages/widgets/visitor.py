"""Who is looking at the page, and what they may see and do."""

from vision_core import list_runs
from vision_core.runs.records import RunRecord
from vision_core.runs.store import Listing

HOST = ""


def me() -> str:
    return HOST


def runs() -> list[Listing]:
    """Those that this person may see, newest first."""
    return list_runs()


def may_change(record: RunRecord | None) -> bool:
    return me() == HOST or (record is not None and record.owner == me())


def signed(draft: RunRecord) -> RunRecord:
    """Every run that a page queues passes through here."""
    return draft.model_copy(update={"owner": me()})
