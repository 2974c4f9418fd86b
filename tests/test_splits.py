import numpy as np
import pytest
from made_up import photo

from vision_core.data.copies import copy_groups, fingerprints
from vision_core.data.dataset import ASIDE, TEST, TRAIN, UNASSIGNED, VALIDATION
from vision_core.data.splits import assign_parts


def random_set(random):
    group_labels = np.repeat(np.arange(6), random.integers(3, 200, 6))
    sizes = random.choice([1, 1, 1, 2, 5], len(group_labels))
    groups = random.permutation(np.repeat(np.arange(len(group_labels)), sizes))
    return group_labels[groups], groups


def assert_no_leak(groups, parts):
    train, validation, test = (set(groups[parts == part]) for part in (TRAIN, VALIDATION, TEST))
    assert not (train & validation or train & test or validation & test)


@pytest.mark.parametrize("seed", range(20))
def test_carving_is_stratified_seeded_and_keeps_groups_whole(seed):
    labels, groups = random_set(np.random.default_rng(seed))
    parts = assign_parts(labels, groups, np.full(len(labels), UNASSIGNED))
    assert parts.tolist() == assign_parts(labels, groups, np.full(len(labels), UNASSIGNED)).tolist()
    assert_no_leak(groups, parts)
    train, validation, test = (np.bincount(labels[parts == part], minlength=6) for part in range(3))
    assert (train + validation + test == np.bincount(labels)).all()
    assert min(*train, *validation, *test) > 0
    assert (abs(test - 0.15 * np.bincount(labels)) <= 5).all()
    assert (abs(validation - 0.1 * (train + validation)) <= 5).all()


@pytest.mark.parametrize("seed", range(20))
def test_given_parts_are_kept_and_leaks_are_set_aside(seed):
    random = np.random.default_rng(seed)
    labels, groups = random_set(random)
    given = random.choice([TRAIN, TRAIN, VALIDATION, TEST], len(labels))
    parts = assign_parts(labels, groups, given)
    assert_no_leak(groups, parts)
    assert ((parts == given) | (parts == ASIDE)).all()
    assert ((parts == TEST) == (given == TEST)).all()
    assert set(groups[parts == ASIDE]) <= set(groups[(parts == TEST) | (parts == VALIDATION)])


@pytest.mark.parametrize("seed", range(20))
def test_adding_pictures_moves_no_old_one_and_leaks_nothing(seed):
    random = np.random.default_rng(seed)
    labels, groups = random_set(random)
    old = random.integers(10, len(labels))
    before = assign_parts(labels[:old], groups[:old], np.full(old, UNASSIGNED))
    arriving = random.choice([UNASSIGNED] if seed % 2 else [TRAIN, TEST], len(labels) - old)
    after = assign_parts(labels, groups, np.concatenate([before, arriving]), settled=old)
    assert after[:old].tolist() == before.tolist()
    assert after.max() <= ASIDE
    assert_no_leak(groups, after)


@pytest.mark.parametrize(("count", "expected"), [(1, [1, 0, 0]), (2, [1, 1, 0]), (3, [1, 1, 1]), (5, [3, 1, 1])])
def test_a_tiny_class_keeps_a_picture_to_learn_from(count, expected):
    parts = assign_parts(np.zeros(count, int), np.arange(count), np.full(count, UNASSIGNED))
    assert np.bincount(parts, minlength=3).tolist() == expected


def groups_of(pictures, labels=None):
    labels = np.zeros(len(pictures), int) if labels is None else labels
    return copy_groups(fingerprints(np.array(pictures)), labels, pictures[0].shape[0] * pictures[0].shape[1])


def test_copies_are_found_through_noise_and_a_change_of_brightness(clothes):
    originals = clothes[0][:50]
    noise = np.random.default_rng(0).normal(0, 2, originals.shape)
    groups = groups_of([*originals, *(originals * 0.9 + 12 + noise).clip(0, 255).astype(np.uint8)])
    assert groups[:50].tolist() == groups[50:].tolist()
    assert len(set(groups)) == 50


def test_a_long_burst_from_a_shaking_camera_is_one_group():
    random, scenes = np.random.default_rng(0), [np.asarray(photo(0, seed, (130, 130))) for seed in range(4)]
    frames = [
        (scene[top : top + 128, left : left + 128] + random.normal(0, 4, (128, 128, 3))).clip(0, 255).astype(np.uint8)
        for scene in scenes
        for top, left in random.integers(0, 3, (150, 2))
    ]
    assert groups_of(frames).tolist() == np.repeat([0, 150, 300, 450], 150).tolist()


def test_colour_tells_pictures_apart():
    shape = np.asarray(photo(0, 0).convert("L"))[..., None]
    plain = [np.full((24, 24, 3), shade, np.uint8) for shade in (100, 102, 104)]
    assert len(set(groups_of([*(shape * np.eye(3, dtype=np.uint8)[hue] for hue in range(3)), *plain]))) == 6


def test_lookalikes_of_different_classes_do_not_become_one_group():
    # The same part a little further along the belt each time, with and without a small flaw.
    belt = np.asarray(photo(0, 0, (420, 400)))
    good = [belt[:, shift : shift + 400].copy() for shift in range(20)]
    flawed = [picture.copy() for picture in good]
    for picture in flawed:
        picture[200:203, 200:203] = 0
    assert len(set(groups_of([*good, *flawed]))) == 1
    assert len(set(groups_of([*good, *flawed, good[0]], np.repeat([0, 1, 0], [20, 20, 1])))) == 40
