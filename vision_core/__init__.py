"""Vision Lab's public API. torch is imported only when something is trained or predicted."""

from collections.abc import Callable
from typing import Any

from vision_core.data.catalog import dataset_names, open_dataset
from vision_core.errors import VisionLabError
from vision_core.runs.records import RunRecord
from vision_core.runs.run import Run
from vision_core.runs.store import draft_repeat, draft_run, list_runs, open_run, own_run
from vision_core.runs.summary import summarise
from vision_core.training.events import Tick
from vision_core.training.recipe import DeviceChoice, make_recipe

__all__ = [
    "Run",
    "VisionLabError",
    "dataset_names",
    "list_runs",
    "open_dataset",
    "open_run",
    "repeat",
    "resume",
    "summarise",
    "train",
]

Listener = Callable[[Tick], None]


def train(dataset: str, *, name: str = "", on_progress: Listener | None = None, **settings: Any) -> Run:
    """Train in this process, and return when the run has ended. `settings` are the fields of a recipe."""
    record = draft_run(dataset, make_recipe(**settings), name)
    return _train_new(record, record.recipe.device, on_progress)


def repeat(run_id: str, *, on_progress: Listener | None = None) -> Run:
    """Make a new run that takes the same steps as a finished one, with no clock."""
    return _train_new(draft_repeat(open_run(run_id)), "auto", on_progress)


def resume(run_id: str, *, epochs: int | None = None, on_progress: Listener | None = None) -> Run:
    """Finish whatever is left of a run, then train it for `epochs` more."""
    run = open_run(run_id)
    with run.taken(requeue=True, epochs=epochs) as ours:
        if ours:
            _ready_to_train("auto")(run, on_progress)
    return run


def _train_new(record: RunRecord, device: DeviceChoice, on_progress: Listener | None) -> Run:
    execute = _ready_to_train(device)
    with own_run(record) as run:
        execute(run, on_progress)
    return run


def _ready_to_train(device: DeviceChoice) -> Callable[[Run, Listener | None], None]:
    from vision_core.runs.execute import execute
    from vision_core.training.warm_up import warm_up

    warm_up(device)
    return execute
