import numpy as np
import pytest

from vision_core.data.copies import copy_groups
from vision_core.data.splits import carve


@pytest.mark.parametrize("seed", range(20))
def test_carving_is_stratified_seeded_and_keeps_groups_whole(seed):
    random = np.random.default_rng(seed)
    group_labels = np.repeat(np.arange(6), random.integers(1, 200, 6))
    groups = random.permutation(
        np.repeat(np.arange(len(group_labels)), random.choice([1, 1, 1, 2, 5], len(group_labels)))
    )
    labels = group_labels[groups]
    taken = carve(labels, groups, 0.2, seed)

    assert taken.tolist() == carve(labels, groups, 0.2, seed).tolist()
    assert not set(groups[taken]) & set(np.delete(groups, taken))
    sizes, carved = np.bincount(labels), np.bincount(labels[taken], minlength=6)
    assert (carved < sizes).all()
    assert (abs(carved - 0.2 * sizes) <= 2).all()


def test_copies_are_found_through_noise_and_a_change_of_brightness(clothes):
    originals = clothes[0][:50]
    noise = np.random.default_rng(0).normal(0, 3, originals.shape)
    altered = (originals * 0.8 + 20 + noise).clip(0, 255).astype(np.uint8)
    groups = copy_groups(np.concatenate([originals, altered]))
    assert groups[:50].tolist() == groups[50:].tolist()
    assert len(set(groups)) == 50
