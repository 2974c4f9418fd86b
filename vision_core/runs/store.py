"""All the runs in the workspace: making, finding and listing them."""

import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path

from vision_core import workspace
from vision_core.data.catalog import open_dataset
from vision_core.data.checks import require_trainable
from vision_core.data.dataset import dataset_folder
from vision_core.data.names import plain, tidy_name
from vision_core.errors import DamagedError, VisionLabError
from vision_core.runs.records import ACTIVE, RunRecord, Status
from vision_core.runs.run import RESERVE_BYTES, RUN_ID, Run, runs_folder
from vision_core.training.planner import require_fitting
from vision_core.training.recipe import Recipe


@dataclass(frozen=True)
class Listing:
    """A run as a list shows it. A damaged run has a problem in place of its record."""

    run: Run
    record: RunRecord | None
    problem: str = ""

    @property
    def status(self) -> Status:
        return self.record.status if self.record else "failed"


# The last list, by the state of each record's file, so that a click does not read a thousand records again.
_known: dict[tuple[object, ...], Listing] = {}
# Seeing that a running run is still alive takes its lock, for which a class's pages would stand in line.
ALIVE_FOR_SECONDS = 0.2
_doubt_from = 0.0


def draft_run(dataset_name: str, recipe: Recipe, name: str = "", version: int | None = None) -> RunRecord:
    dataset = open_dataset(dataset_name, version)
    require_trainable(dataset)
    require_fitting(recipe, dataset)
    now = datetime.now(UTC)
    return RunRecord(
        created=now,
        queued=now,
        name=tidy_name(name),
        dataset=dataset.name,
        dataset_version=dataset.version,
        recipe=recipe,
        status="queued",
    )


def draft_repeat(run: Run) -> RunRecord:
    """A run that takes the very steps that `run` took."""
    record = run.record()
    if record.status != "finished":
        raise VisionLabError(f"Only a finished run can be repeated, and {run.id} is {record.status}.")
    if record.plan and record.plan.loaded_from:
        raise VisionLabError("This run began with loaded weights. Load them again to repeat it.")
    draft = draft_run(record.dataset, record.recipe, version=record.dataset_version)
    return draft.model_copy(update={"plan": record.plan})


def draft_follow_up(run: Run, recipe: Recipe) -> RunRecord:
    """A run on the dataset as it is now, whose results are set beside those of `run`."""
    return draft_run(run.record().dataset, recipe).model_copy(update={"follows": run.id})


def queue_run(record: RunRecord, checkpoint: bytes | None = None) -> Run:
    """Leave a run for the worker."""
    run = _unused(record)
    _create(run, record, checkpoint)
    return run


@contextmanager
def own_run(record: RunRecord, checkpoint: bytes | None = None) -> Iterator[Run]:
    """Make a run that is held from its first moment, so that no worker takes it."""
    run = _unused(record)
    with run.holder():
        _create(run, record.model_copy(update={"status": "running"}), checkpoint)
        yield run


def new_id(created: datetime) -> str:
    return f"{created:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def open_run(run_id: str) -> Run:
    if not RUN_ID.fullmatch(run_id) or not Run(run_id).folder.is_dir():
        raise VisionLabError(f"There is no run {run_id!r}. `vision-lab runs` lists them.")
    return Run(run_id)


def list_runs() -> list[Listing]:
    """Newest first."""
    global _known, _doubt_from
    if in_doubt := time.monotonic() >= _doubt_from:
        _doubt_from = time.monotonic() + ALIVE_FOR_SECONDS
    folder, found = runs_folder(), {}
    for name in filter(RUN_ID.fullmatch, os.listdir(folder) if folder.exists() else ()):  # noqa: PTH208
        with suppress(VisionLabError):  # deleted while the list was read
            stamp = _stamp(f"{folder}/{name}/run.json")
            known = _known.get(stamp)
            if not (known and known.record) or (in_doubt and known.status == "running"):
                known = _known[stamp] = _listing(Run(name))
            found[stamp] = known
    _known = dict(found)
    # An id tells the time to the second; the record tells the rest.
    return sorted(
        found.values(),
        key=lambda item: (item.run.id[:-5], item.record.created.timestamp() if item.record else 0),
        reverse=True,
    )


def waiting_runs() -> list[Run]:
    """The queue, next run first. Owners take turns, and each one's single runs go before their sweeps."""
    records = {item.run: item.record for item in list_runs() if item.record}
    lines: dict[str, list[Run]] = {}
    since: dict[str, datetime] = {}
    for run, record in sorted(records.items(), key=lambda pair: (bool(pair[1].sweep), pair[1].queued)):
        if record.status == "queued":
            lines.setdefault(record.owner, []).append(run)
            since[record.owner] = min(record.queued, since.get(record.owner, record.queued))
    # An owner joins at the back on arriving, and again each time one of their runs is taken.
    for record in records.values():
        if record.started and record.owner in since:
            since[record.owner] = max(record.started, since[record.owner])
    turns = zip_longest(*(lines[owner] for owner in sorted(since, key=since.__getitem__)))
    return [run for turn in turns for run in turn if run]


def recover_sweeps() -> None:
    for item in list_runs():
        if item.record and item.record.pending and item.status == "interrupted":
            with suppress(VisionLabError, OSError):  # deleted meanwhile, or left for when the disk has room
                item.run.recover()


def runs_on(dataset_name: str) -> list[Listing]:
    return [item for item in list_runs() if item.record and item.record.dataset == dataset_name]


def delete_dataset(name: str) -> None:
    """With all its versions, and the runs that trained on it, which cannot be shown without it."""
    name = plain(name)
    runs = runs_on(name)
    if any(item.status in ACTIVE for item in runs):
        raise VisionLabError(f"A run on {name!r} has not ended. Stop it, then delete the dataset.")
    if not dataset_folder(name).exists():
        raise VisionLabError(f"There is no dataset called {name!r} in the workspace.")
    for item in runs:
        item.run.delete()
    workspace.remove_folder(dataset_folder(name))


def adopt_run(record: RunRecord, files: Callable[[Run], dict[Path, Path]]) -> Run:
    """A run that was trained elsewhere. `files` says which file, in the scratch folder, goes where."""
    run = _unused(record)
    with workspace.new_folder(run.folder) as folder:
        for source, place in files(run).items():
            source.replace(folder / place.name)
        # Its sweep and its turn in the queue stayed behind.
        alone = record.model_copy(update={"sweep": "", "varied": (), "started": None})
        workspace.write_record(folder / "run.json", alone)
    return run


def _listing(run: Run) -> Listing:
    try:
        return Listing(run, run.record())
    except DamagedError as error:
        return Listing(run, None, str(error))


def _stamp(path: str) -> tuple[object, ...]:
    with suppress(OSError):
        state = os.stat(path)  # noqa: PTH116
        return path, state.st_ino, state.st_mtime_ns, state.st_size
    return (path,)


def _unused(record: RunRecord) -> Run:
    while (run := Run(new_id(record.created))).folder.exists():
        pass
    return run


def _create(run: Run, record: RunRecord, checkpoint: bytes | None) -> None:
    with workspace.new_folder(run.folder) as folder:
        workspace.write_file(folder / run.reserve_path.name, bytes(RESERVE_BYTES), durable=False)
        if checkpoint:
            workspace.write_file(folder / run.checkpoint_path.name, checkpoint)
        workspace.write_record(folder / "run.json", record)
