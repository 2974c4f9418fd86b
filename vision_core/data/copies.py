"""Find copies and near-copies, so that no picture is both learned and scored."""

import hashlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vision_core.data.dataset import Indices, Pixels
from vision_core.data.pictures import as_image

SIDE = 16
FINGERPRINT = np.dtype([("digest", "<u8"), ("thumbnail", "u1", (SIDE, SIDE, 3))])
Fingerprints = NDArray[np.void]

# Distances between thumbnails of zero mean and unit length. The first takes in a camera that moved by
# about 2%. Tiny pictures of different things, such as two trousers, come that close, and need the second.
NEAR_PHOTOS, NEAR_TINY = 0.2, 0.07
TINY_AREA = 64 * 64
NEIGHBOURS = 12
BLOCK = 4096
LOOKALIKE_GROUP = 20


def fingerprint(picture: Pixels) -> tuple[int, Pixels]:
    digest = hashlib.sha256(np.ascontiguousarray(picture).data).digest()
    thumbnail = as_image(picture).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    return int.from_bytes(digest[:8]), np.asarray(thumbnail).reshape(SIDE, SIDE, -1)


def fingerprints(pictures: Pixels) -> Fingerprints:
    prints = np.empty(len(pictures), FINGERPRINT)
    for place, picture in enumerate(pictures):
        prints[place] = fingerprint(picture)
    return prints


def copy_groups(prints: Fingerprints, labels: Indices, area: int) -> Indices:
    """A number for each picture, shared with its copies and near-copies. `area` is a picture's, in pixels."""
    # SciPy takes longer to import than most commands take to run.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    _, distinct, exact = np.unique(prints["digest"], return_index=True, return_inverse=True)
    pairs = np.concatenate(
        list(_near_pairs(prints["thumbnail"], distinct, NEAR_TINY if area < TINY_AREA else NEAR_PHOTOS))
    )
    links = coo_array((np.ones(len(pairs), dtype=bool), pairs.T), shape=(len(distinct),) * 2)
    groups = connected_components(links, directed=False)[1].astype(np.int64)[exact]

    # Where many look-alikes have different labels, as on a production line, what matters is finer than a
    # thumbnail. There only exact copies count.
    sizes = np.bincount(groups)
    label_sets, label_counts = np.unique(np.stack([groups, labels]), axis=1, return_counts=True)
    commonest = np.zeros_like(sizes)
    np.maximum.at(commonest, label_sets[0], label_counts)
    lookalike = (sizes >= LOOKALIKE_GROUP) & (commonest < 0.9 * sizes)
    groups = np.where(lookalike[groups], len(sizes) + exact, groups)
    # Numbered by first appearance, so that the numbers do not depend on the digests.
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    return np.asarray(first[group_of], dtype=np.int64)


def _near_pairs(thumbnails: Pixels, distinct: Indices, near: float) -> Iterator[Indices]:
    from scipy.spatial import KDTree

    blocks = [distinct[start : start + BLOCK] for start in range(0, len(distinct), BLOCK)]
    sketches = np.concatenate([_sketch(_pattern(thumbnails[block])[0]) for block in blocks])
    tree = KDTree(sketches, leafsize=32)
    for start in range(0, len(distinct), BLOCK):
        # A sketch is never further from another than the whole pattern is, so it can rule pairs out.
        _, found = tree.query(
            sketches[start : start + BLOCK], NEIGHBOURS, eps=0.5, distance_upper_bound=near, workers=-1
        )
        for neighbours in np.asarray(found).T:
            ours = start + np.flatnonzero(neighbours < len(distinct))
            theirs = neighbours[ours - start]
            ours, theirs = ours[ours != theirs], theirs[ours != theirs]
            alike = _alike(thumbnails[distinct[ours]], thumbnails[distinct[theirs]], near)
            yield np.stack([ours[alike], theirs[alike]], axis=1)


def _pattern(thumbnails: Pixels) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
    """Each thumbnail's pattern at unit length, its mean colour and its contrast."""
    planes = np.ascontiguousarray(thumbnails.transpose(0, 3, 1, 2), np.float32).reshape(-1, 3, SIDE * SIDE)
    colour = planes.mean(axis=2, keepdims=True)
    pattern = (planes - colour).reshape(-1, 3 * SIDE * SIDE)
    length = np.sqrt(np.einsum("ij,ij->i", pattern, pattern))
    return (
        pattern / length.clip(min=1)[:, None],
        colour[..., 0],
        length / np.float32(np.sqrt(3 * SIDE * SIDE)),
    )


def _sketch(patterns: NDArray[np.float32]) -> NDArray[np.float32]:
    """The pattern's projection on 4 × 4 grey squares."""
    cell = SIDE // 4
    squares = np.einsum("ncaibj->nab", patterns.reshape(-1, 3, 4, cell, 4, cell))
    return np.asarray(squares.reshape(-1, 16) / np.sqrt(3 * cell * cell), np.float32)


def _alike(first: Pixels, second: Pixels, near: float) -> NDArray[np.bool_]:
    (ours, our_colour, our_contrast), (theirs, their_colour, their_contrast) = (
        _pattern(first),
        _pattern(second),
    )
    # Exposure may drift within a burst, but two plain pictures are alike only if their colour is.
    drift = np.abs(our_colour - their_colour).max(axis=1)
    close = np.linalg.norm(ours - theirs, axis=1) <= near
    return np.asarray(close & (drift <= 0.5 + 0.5 * np.minimum(our_contrast, their_contrast)))
