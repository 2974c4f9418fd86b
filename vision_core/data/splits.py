"""Carve a part out of the training pictures."""

import numpy as np

from vision_core.data.dataset import Indices


def carve(labels: Indices, groups: Indices, share: float, seed: int) -> Indices:
    """Indices of about `share` of each class. A group goes whole or stays whole, and no class goes whole."""
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    sizes = np.bincount(group_of)
    left = np.bincount(labels)
    wanted = np.maximum(1, np.round(left * share)).astype(int)
    taken = np.zeros(len(sizes), dtype=bool)
    for group in np.random.default_rng(seed).permutation(len(sizes)):
        label, size = labels[first[group]], sizes[group]
        if size <= wanted[label] and size < left[label]:
            taken[group] = True
            wanted[label] -= size
            left[label] -= size
    return np.flatnonzero(taken[group_of])
