"""Give every picture a part: stratified, seeded, and with copies on one side."""

import numpy as np

from vision_core.data.dataset import ASIDE, TEST, TRAIN, UNASSIGNED, VALIDATION, Indices

SEED = 0
# The share of each class, and the most pictures worth keeping from training.
CARVED = {TEST: (0.15, 10_000), VALIDATION: (0.1, 5_000)}


def assign_parts(labels: Indices, groups: Indices, given: Indices, settled: int = 0) -> Indices:
    """Keep the given parts and carve out the missing ones. The first `settled` pictures never move."""
    parts = given.astype(np.int64)
    new = np.arange(len(parts)) >= settled

    # A group belongs to the part of its settled pictures, or else to the highest given part: a test
    # part stays whole, and the copies that would leak into it are set aside.
    old_high, old_low = (_per_group(choose, groups, parts, ~new) for choose in (np.maximum, np.minimum))
    owner = np.where(old_high == UNASSIGNED, _per_group(np.maximum, groups, parts, new), old_high)
    leaks = (old_high != old_low) | ((parts != UNASSIGNED) & (parts != owner))
    parts[new] = np.where(leaks, ASIDE, np.where(owner == UNASSIGNED, TRAIN, owner))[new]

    # A picture filed under two labels cannot be scored fairly, so it stays in training.
    movable = new & (parts == TRAIN) & (old_high == UNASSIGNED) & ~has_two_labels(labels, groups)
    for part, (share, most) in CARVED.items():
        # Where a part is given, only pictures that came with no part can still join it.
        pool = movable & (given == UNASSIGNED) if (given[new] == part).any() else movable
        pool &= ~np.isin(groups, groups[movable & ~pool])
        taken = _carve(labels, groups, parts, pool, part, min(share, most / len(parts)))
        parts[taken], movable[taken] = part, False
    return parts


def has_two_labels(labels: Indices, groups: Indices) -> np.ndarray:
    """For each picture, whether a copy of it has another label."""
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    return np.isin(group_of, group_of[labels != labels[first][group_of]])


def _per_group(choose: np.ufunc, groups: Indices, parts: Indices, among: np.ndarray) -> Indices:
    """For each picture, the highest or lowest part that its group has `among` these pictures."""
    among = among & (parts <= TEST)
    chosen = np.full(groups.max() + 1, UNASSIGNED)
    chosen[groups[among]] = parts[among]
    choose.at(chosen, groups[among], parts[among])
    return np.asarray(chosen[groups])


def _carve(labels: Indices, groups: Indices, parts: Indices, pool: np.ndarray, part: int, share: float) -> np.ndarray:
    """Whole groups from `pool` that bring `part` up to its share of each class."""
    classes = labels.max() + 1

    def count(among: np.ndarray) -> Indices:
        return np.bincount(labels[among], minlength=classes)

    have = count(parts == part)
    # The share is of the pictures outside the part above it: validation is a tenth of what test leaves.
    wanted = np.minimum(np.round(share * count(parts <= part)) - have, np.ceil(2 * share * count(pool)))
    in_training = np.zeros(len(parts), dtype=bool)
    in_training[np.flatnonzero(parts == TRAIN)[np.unique(groups[parts == TRAIN], return_index=True)[1]]] = True
    # One shot stays to learn from, and the test part leaves one more for validation.
    spare = count(in_training) - 1 - ((part == TEST) & (count(parts == VALIDATION) == 0))

    names, first, sizes = np.unique(groups[pool], return_index=True, return_counts=True)
    order = np.random.default_rng([SEED, part]).permutation(len(names))
    candidates = list(
        zip(names[order].tolist(), labels[pool][first][order].tolist(), sizes[order].tolist(), strict=True)
    )
    taken = []
    # First the groups that bring a class nearer its share; then the smallest, for a class still without.
    for by_need in (False, True):
        for group, label, size in sorted(candidates, key=lambda item: item[2]) if by_need else candidates:
            if spare[label] > 0 and (have[label] == 0 if by_need else size < 2 * wanted[label]):
                taken.append(group)
                wanted[label] -= size
                have[label] += size
                spare[label] -= 1
    return np.asarray(pool & np.isin(groups, taken))
