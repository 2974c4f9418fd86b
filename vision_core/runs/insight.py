"""What can be said about a run beyond its score. Costly findings are worked out once, and kept in its folder."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from vision_core import workspace
from vision_core.activity import Report
from vision_core.analysis import reading
from vision_core.analysis.before_after import BeforeAfter, carried_classes, edits_between, labels_now, paired
from vision_core.analysis.reading import Remark
from vision_core.analysis.remedies import Remedy
from vision_core.data.catalog import open_dataset
from vision_core.data.dataset import TRAIN, VALIDATION, Dataset, Indices
from vision_core.data.edits import rename_classes
from vision_core.data.limits import MAX_NAME_LENGTH
from vision_core.errors import DamagedError, VisionLabError
from vision_core.runs.records import RunRecord
from vision_core.runs.run import Run
from vision_core.runs.store import draft_follow_up, open_run

if TYPE_CHECKING:
    from vision_core.analysis.features import Viewer

Finding = Literal["validation", "suspects", "map"]

MAP_PICTURES = 1500
MAP_POINT = np.dtype([("picture", "<i8"), ("guess", "<i8"), ("x", "<f4"), ("y", "<f4")])
SUSPECT = np.dtype([("picture", "<i8"), ("suggestion", "<i8")])


@dataclass(frozen=True, eq=False)
class OpenSuspects:
    """The suspects that no edit has dealt with, as pictures and classes of the dataset's latest version."""

    dataset: Dataset
    pictures: Indices
    suggestions: Indices
    dealt_with: int


def read_run(run: Run) -> list[Remark]:
    """The plain reading. It never imports torch, and is empty for a run with nothing to read yet."""
    record = run.record()
    if record.plan and record.failure and record.failure.cause == "diverged" and not record.outcome:
        return [reading.diverged(record.recipe, record.plan)]
    # While a run is trained further, its checks are ahead of its scored model.
    if not (record.plan and record.outcome and record.status in ("finished", "stopped")):
        return []
    finished, guesses = record.status == "finished", kept(run, "validation")
    return reading.read(
        reading.Evidence(record.recipe, record.plan, run.progress().checks, run.dataset(), finished, guesses)
    )


def draft_remedy(run: Run, remedy: Remedy) -> RunRecord:
    """Make the edit that a remedy needs, if any, and draft its run."""
    assert remedy.recipe
    dataset = open_dataset(run.record().dataset)
    if remedy.merge and set(remedy.merge) <= set(dataset.classes):
        rename_classes(dataset.name, dict.fromkeys(remedy.merge, " or ".join(remedy.merge)[:MAX_NAME_LENGTH]))
    return draft_follow_up(run, remedy.recipe)


def before_and_after(run: Run, report: Report) -> BeforeAfter | None:
    """None unless the run follows one that is still there, with a model and some pictures in common."""
    try:
        earlier = open_run(run.record().follows)
        old_scores = earlier.scores(calibrated=False)
    except VisionLabError:
        return None
    before, after = earlier.dataset(), run.dataset()
    validation = paired(
        "validation", before, validation_guesses(earlier, report), after, validation_guesses(run, report)
    )
    test = paired("test", before, old_scores.guesses, after, run.scores(calibrated=False).guesses)
    return BeforeAfter(validation, test, edits_between(before, after)) if validation.pictures else None


def validation_guesses(run: Run, report: Report) -> Indices:
    return _once(run, "validation", report, lambda viewer: viewer.guesses(viewer.dataset.indices("validation")))


def suspects(run: Run, report: Report) -> NDArray[np.void]:
    """Training and validation pictures whose label is probably wrong, the most doubtful first."""

    def find(viewer: "Viewer") -> NDArray[np.void]:
        from vision_core.analysis.suspects import find_suspects

        return _table(SUSPECT, *find_suspects(viewer, _outside_test(viewer.dataset)))

    return _once(run, "suspects", report, find)


def open_suspects(run: Run, found: NDArray[np.void]) -> OpenSuspects:
    dataset = run.dataset()
    latest = open_dataset(dataset.name)
    carried, now = carried_classes(dataset, latest), labels_now(dataset, latest)[found["picture"]]
    untouched, suggestions = (
        (now >= 0) & (now == carried[dataset.labels[found["picture"]]]),
        carried[found["suggestion"]],
    )
    still = untouched & (suggestions >= 0) & (suggestions != now)
    by_id = np.argsort(latest.ids)
    pictures = by_id[np.searchsorted(latest.ids, dataset.ids[found["picture"][still]], sorter=by_id)]
    return OpenSuspects(latest, pictures, suggestions[still], int((~still).sum()))


def feature_map(run: Run, report: Report) -> NDArray[np.void]:
    """A sample of the training and validation pictures, each with its place on a plane."""

    def lay_out(viewer: "Viewer") -> NDArray[np.void]:
        sample = np.sort(np.random.default_rng(0).permutation(_outside_test(viewer.dataset))[:MAP_PICTURES])
        places, guesses = viewer.map(sample)
        return _table(MAP_POINT, sample, guesses, *places.T)

    return _once(run, "map", report, lay_out)


def finding_path(run: Run, step: int, name: Finding) -> Path:
    return run.folder / f"step-{step}-{name}.npy"


def kept(run: Run, name: Finding) -> NDArray[Any] | None:
    """What has been worked out already. A damaged file counts as absent."""
    path, dataset = finding_path(run, run.outcome().step, name), run.dataset()
    with suppress(DamagedError), workspace.reading(path):
        found = workspace.read_array(path)
        if name == "validation":
            workspace.require(found.dtype.kind == "i" and found.shape == dataset.indices("validation").shape)
            guesses = found
        else:
            workspace.require(found.dtype == (MAP_POINT if name == "map" else SUSPECT) and found.ndim == 1)
            workspace.require(_are_below(found["picture"], len(dataset.rows)))
            guesses = found["guess" if name == "map" else "suggestion"]
        workspace.require(_are_below(guesses, len(dataset.classes)))
        return found
    return None


def _once(run: Run, name: Finding, report: Report, work: Callable[["Viewer"], NDArray[Any]]) -> NDArray[Any]:
    with workspace.lock(f"{run.id}-{name}"):
        if (found := kept(run, name)) is None:
            report("Loading the model", 0, 1)
            from vision_core.analysis.features import Viewer  # imports torch

            record, step = run.record(), run.outcome().step
            assert record.plan
            found = work(Viewer(run.classifier(), record.plan, run.dataset(), report))
            workspace.write_array(finding_path(run, step, name), found)
        return found


def _are_below(indices: Indices, end: int) -> np.bool_:
    return ((indices >= 0) & (indices < end)).all()


def _outside_test(dataset: Dataset) -> Indices:
    return np.flatnonzero(np.isin(dataset.rows["part"], (TRAIN, VALIDATION)))


def _table(kind: np.dtype[np.void], *columns: NDArray[Any]) -> NDArray[np.void]:
    return np.asarray(np.rec.fromarrays(columns, dtype=kind))
