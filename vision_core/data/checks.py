"""What is wrong with a dataset, in plain words and with the pictures."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from vision_core.data.dataset import ASIDE, Dataset, Indices
from vision_core.data.names import counted, some_of
from vision_core.data.splits import has_two_labels
from vision_core.errors import VisionLabError

FEW_SHOTS = 5
UNEVEN = 4  # the biggest class against the smallest


@dataclass(frozen=True, eq=False)
class Finding:
    kind: Literal["untrainable", "tiny", "uneven", "conflict", "leak", "copies"]
    message: str
    advice: str
    pictures: Indices  # copies stand next to each other


def findings(dataset: Dataset) -> list[Finding]:
    """Most serious first."""
    return [*class_findings(dataset), *_copy_findings(dataset)]


def require_trainable(dataset: Dataset) -> None:
    for finding in class_findings(dataset):
        if finding.kind == "untrainable":
            raise VisionLabError(f"{finding.message} {finding.advice}")


def copy_sets(dataset: Dataset) -> list[Indices]:
    """The indices in each set of copies and near-copies."""
    copies = _side_by_side(dataset, _has_copy(dataset))
    ends = np.flatnonzero(np.diff(dataset.rows["group"][copies])) + 1
    return np.split(copies, ends) if len(copies) else []


def class_findings(dataset: Dataset) -> Iterator[Finding]:
    nothing = np.empty(0, np.int64)
    sizes, learned = dataset.class_counts(), dataset.class_counts("train")
    # Near-copies teach no more than one of them does.
    pairs = np.sort(dataset.rows["group"] * len(sizes) + dataset.labels)  # np.unique takes ten times as long
    shots = np.bincount(pairs[np.append(True, np.diff(pairs) != 0)] % len(sizes))
    alike = " Near-identical frames count as one." if (shots < sizes).any() else ""

    if len(sizes) < 2:
        message = f"There is only one class, {dataset.classes[0]}, so there is nothing to tell apart."
        yield Finding("untrainable", message, "Add pictures of at least one other class.", nothing)
    elif np.count_nonzero(learned) < 2 or not (
        dataset.class_counts("validation").any() and dataset.class_counts("test").any()
    ):
        advice = f"Add pictures until each class has at least 3 different ones, and better {4 * FEW_SHOTS}.{alike}"
        yield Finding("untrainable", "There are too few pictures to both learn and test.", advice, nothing)

    if len(tiny := np.flatnonzero(shots < FEW_SHOTS)):
        named = some_of([f"{dataset.classes[label]} ({shots[label]})" for label in tiny])
        advice = f"Add more: a class needs 3 to be scored at all, and about 20 to be learned well.{alike}"
        pictures = np.flatnonzero(np.isin(dataset.labels, tiny))
        yield Finding("tiny", f"Very few different pictures of {named}.", advice, pictures)
    if len(unseen := np.flatnonzero(learned == 0)):
        message = f"No training pictures of {some_of([dataset.classes[label] for label in unseen])}."
        pictures = np.flatnonzero(np.isin(dataset.labels, unseen))
        yield Finding("tiny", message, "The model cannot learn what it never sees. Add some.", pictures)

    most, fewest = int(sizes.argmax()), int(sizes.argmin())
    if sizes[most] >= UNEVEN * sizes[fewest]:
        message = (
            f"The classes are uneven: {dataset.classes[most]} has {sizes[most]:,} pictures "
            f"and {dataset.classes[fewest]} has {sizes[fewest]:,}."
        )
        advice = "Training gives rare classes more weight, but more pictures of them would help most."
        yield Finding("uneven", message, advice, dataset.indices(label=fewest))


def _copy_findings(dataset: Dataset) -> Iterator[Finding]:
    groups, aside = dataset.rows["group"], dataset.rows["part"] == ASIDE
    conflict = has_two_labels(dataset.labels, groups)
    leak = np.isin(groups, groups[aside])
    harmless = _has_copy(dataset) & ~conflict & ~leak
    if conflict.any():
        message = f"{counted(len(np.unique(groups[conflict])), 'picture')} filed under more than one class."
        yield Finding("conflict", message, "Relabel or remove the wrong ones.", _side_by_side(dataset, conflict))
    if leak.any():
        message = f"{counted(aside.sum(), 'picture')} set aside, for having a copy in another part."
        advice = "Testing on what was learned would flatter the score, so only one side is used."
        yield Finding("leak", message, advice, _side_by_side(dataset, leak))
    if harmless.any():
        message = f"{counted(len(np.unique(groups[harmless])), 'set')} of copies or near-copies."
        advice = "Each set is kept within one part, so the score stays honest. You need do nothing."
        yield Finding("copies", message, advice, _side_by_side(dataset, harmless))


def _has_copy(dataset: Dataset) -> np.ndarray:
    groups = dataset.rows["group"]
    return np.asarray(np.bincount(groups)[groups] > 1)


def _side_by_side(dataset: Dataset, chosen: np.ndarray) -> Indices:
    indices = np.flatnonzero(chosen)
    return indices[np.argsort(dataset.rows["group"][indices], kind="stable")]
