"""Two runs on two versions of a dataset, scored on the same pictures against the same labels."""

from dataclasses import dataclass

import numpy as np

from vision_core.analysis.paired import Paired
from vision_core.data.dataset import Dataset, Indices, Part
from vision_core.data.names import counted


@dataclass(frozen=True)
class BeforeAfter:
    validation: Paired
    test: Paired
    edits: tuple[str, ...]  # how the dataset changed between the two

    @property
    def verdict(self) -> str:
        """It rests on validation alone."""
        gain = self.validation.gain
        if gain == 0:
            return "It gets as many validation pictures right as the run before."
        change = f"it gets {abs(gain):,} {'more' if gain > 0 else 'fewer'} of {self.validation.pictures:,}"
        if not self.validation.beyond_luck:
            return f"No clear change: {change} validation pictures right, which could be luck."
        return f"{'Better' if gain > 0 else 'Worse'} than the run before: {change} validation pictures right."

    @property
    def fairness(self) -> str:
        if not self.edits:
            return "Both runs are scored on the same pictures and labels."
        return (
            f"The dataset changed between the two: {', '.join(self.edits)}. Both runs are scored here on the pictures "
            "they share, against the new labels, so the earlier one may score differently on its own page."
        )


def paired(part: Part, before: Dataset, old_guesses: Indices, after: Dataset, new_guesses: Indices) -> Paired:
    """Counts over the pictures that one part has in both versions, by the later labels."""
    old, new, carried = before.indices(part), after.indices(part), carried_classes(before, after)
    _, in_old, in_new = np.intersect1d(before.ids[old], after.ids[new], assume_unique=True, return_indices=True)
    labels = after.labels[new[in_new]]
    return Paired.of(carried[old_guesses[in_old]] == labels, new_guesses[in_new] == labels)


def edits_between(before: Dataset, after: Dataset) -> tuple[str, ...]:
    now, carried = labels_now(before, after), carried_classes(before, after)
    kept = now >= 0
    counts = (
        ((now != carried[before.labels])[kept].sum(), "label", "changed"),
        ((~kept).sum(), "picture", "removed"),
        (len(after.labels) - kept.sum(), "picture", "added"),
        ((carried >= 0).sum() - len(np.unique(carried[carried >= 0])), "class", "merged into another"),
    )
    return tuple(f"{counted(count, noun)} {verb}" for count, noun, verb in counts if count)


def labels_now(before: Dataset, after: Dataset) -> Indices:
    """For each picture of `before`, its label in `after`, or -1 if it has been removed."""
    _, old, new = np.intersect1d(before.ids, after.ids, assume_unique=True, return_indices=True)
    labels = np.full(len(before.labels), -1)
    labels[old] = after.labels[new]
    return labels


def carried_classes(before: Dataset, after: Dataset) -> Indices:
    """What each class of `before` is called in `after`, through any renaming and merging; -1 if it is gone."""
    now, size = labels_now(before, after), len(after.classes)
    moves = np.bincount((before.labels * size + now)[now >= 0], minlength=len(before.classes) * size).reshape(-1, size)
    carried = np.where(moves.any(axis=1), moves.argmax(axis=1), -1)
    places = {name: place for place, name in enumerate(after.classes)}
    # A class that kept its name is the same class, even if it lost most of its pictures; not so if names were swapped.
    for old, name in enumerate(before.classes):
        if name in places and 0 < moves[old, places[name]] == moves[:, places[name]].max():
            carried[old] = places[name]
    return carried
