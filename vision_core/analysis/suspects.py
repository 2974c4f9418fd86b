"""Pictures whose label is probably wrong: those whose nearest neighbours agree on another.

The model's own answers would not do, because it learns wrong labels by heart like any others.
"""

import numpy as np
import torch
from numpy.typing import NDArray

from vision_core.activity import Report
from vision_core.analysis.features import Vectors, Viewer
from vision_core.data.dataset import Indices
from vision_core.models.blueprint import Blueprint

NEIGHBOURS = 20
LEAST_NEIGHBOURS = 3
# The share of the vote by which another class must beat the picture's own.
LEAST_LEAD = 0.6
# With more pictures than this, a sample does the voting, so that the work grows in step with the dataset.
MOST_VOTERS = 20_000
BLOCK = 512


def find_suspects(viewer: Viewer, indices: Indices) -> tuple[Indices, Indices]:
    """Some of `indices`, the most doubtful first, and the class that each looks like."""
    features = viewer.features(indices, _depths(viewer.plan.blueprint))
    labels, groups = viewer.dataset.labels[indices], viewer.dataset.rows["group"][indices]
    places, suggestions = outvoted(features, labels, groups, viewer.report)
    return indices[places], suggestions


def outvoted(features: Vectors, labels: Indices, groups: Indices, report: Report) -> tuple[Indices, Indices]:
    suggestions, lead, likeness = _vote(features, labels, groups, report)
    # Where most of a class loses the vote, it is the model that cannot see the class.
    recognised = np.bincount(labels, lead <= 0) >= np.bincount(labels) / 2
    places = np.flatnonzero((lead >= LEAST_LEAD) & recognised[labels])
    # Many votes are unanimous. Of those, the picture that is most like its neighbours is the clearest case.
    places = places[np.lexsort((-likeness[places], -lead[places].round(4)))]
    return places, suggestions[places]


def _depths(blueprint: Blueprint) -> list[int]:
    """Layers whose input has had little chance to be bent by wrong labels: convolution 2 (or 1), dense 1."""
    kinds = [layer.kind for layer in blueprint.layers]
    convolutions = [depth for depth, kind in enumerate(kinds) if kind == "conv"]
    return [*convolutions[:2][-1:], kinds.index("dense")]


def _vote(
    features: Vectors, labels: Indices, groups: Indices, report: Report
) -> tuple[Indices, NDArray[np.float32], NDArray[np.float32]]:
    """For each picture: the other class with most votes, its lead over its own, and how near the voters are."""
    voters, groups = _voters(labels), np.unique(groups, return_inverse=True)[1]
    classes, most = labels.max() + 1, min(NEIGHBOURS, len(voters))
    # A picture's copies share its mistake, so they do not vote. A small class could not fill twenty places.
    classmates = np.bincount(labels[voters], minlength=classes)[labels]
    copies = np.bincount(groups[voters], minlength=groups.max() + 1)[groups]
    allowed = np.where(classmates - copies >= LEAST_NEIGHBOURS, classmates - copies, 0)

    known, known_labels, known_groups = (torch.from_numpy(column[voters]) for column in (features, labels, groups))
    rank, found = torch.arange(most), []
    for start in range(0, len(labels), BLOCK):
        report("Comparing each picture with those most like it", start, len(labels))
        own, label, group, count = (
            torch.tensor(column[start : start + BLOCK]) for column in (features, labels[:, None], groups, allowed)
        )
        nearness, nearest = (own @ known.T).masked_fill_(group[:, None] == known_groups, -9).topk(most)
        weights = torch.nn.functional.normalize((rank < count[:, None]) / (rank + 5), p=1)
        votes = torch.zeros(len(own), classes).scatter_add_(1, known_labels[nearest], weights)
        rival, suggestion = votes.scatter(1, label, 0).max(1)
        found.append((suggestion, rival - votes.gather(1, label)[:, 0], (nearness * weights).sum(1)))
    suggestions, lead, likeness = (torch.cat(column).numpy() for column in zip(*found, strict=True))
    return suggestions, lead, likeness


def _voters(labels: Indices) -> Indices:
    """Drawn from the classes in turn, so that a small class keeps all its pictures."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    turn = np.arange(len(labels)) - np.searchsorted(labels[by_class], labels[by_class])
    return by_class[np.argsort(turn, kind="stable")[:MOST_VOTERS]]
