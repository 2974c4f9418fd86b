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
LINK = np.dtype([("ours", "i4"), ("theirs", "i4"), ("distance", "f4")])
Fingerprints = NDArray[np.void]
Links = NDArray[np.void]

# Distances between thumbnails of zero mean and unit length. The first takes in a camera that moved by
# about 2%. Tiny pictures of different things, such as two trousers, come that close, and need the second.
NEAR_PHOTOS, NEAR_TINY = 0.2, 0.07
TINY_AREA = 64 * 64
NEIGHBOURS = 12
BLOCK = 4096
LEAST_LOOKALIKES = 5  # fewer than this, under another label, were more likely misfiled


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
    _, distinct, exact = np.unique(prints["digest"], return_index=True, return_inverse=True)
    links = _find_links(prints["thumbnail"], distinct, NEAR_TINY if area < TINY_AREA else NEAR_PHOTOS)
    groups = _components(links, len(prints))

    # Where one group of mixed classes swallows the dataset, as on a production line, what matters is
    # finer than usual. There, copies have to be closer than any two pictures of different classes.
    across = links[labels[links["ours"]] != labels[links["theirs"]]]
    biggest = np.bincount(groups[distinct]).argmax()
    members = np.bincount(labels[distinct][groups[distinct] == biggest])
    if members.sum() >= len(distinct) / 3 and members.sum() - members.max() >= LEAST_LOOKALIKES:
        limit = across["distance"][groups[across["ours"]] == biggest].min()
        groups = _components(links[(groups[links["ours"]] != biggest) | (links["distance"] < limit)], len(prints))
    groups = groups[distinct][exact]

    # Numbered by first appearance, so that the numbers do not depend on the digests.
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    return np.asarray(first[group_of], dtype=np.int64)


def _components(links: Links, count: int) -> Indices:
    # SciPy takes longer to import than most commands take to run.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links), dtype=bool), (links["ours"], links["theirs"])), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)


def _find_links(thumbnails: Pixels, among: Indices, near: float) -> Links:
    """A few links for each picture: all the pairs in a long burst would be too many."""
    links = np.empty(0, LINK)
    while True:
        links = np.concatenate([links, *_nearest_links(thumbnails, among, near)])
        # In a crowd a picture meets only its closest twins. Thinning crowds out lets them meet each other.
        groups = _components(links, len(thumbnails))[among]
        order = np.argsort(groups, kind="stable")
        turn = np.arange(len(among)) - np.searchsorted(groups[order], groups[order])
        crowded = np.bincount(groups)[groups[order]] >= NEIGHBOURS // 2
        if not crowded.any():
            return links
        among = among[order][crowded & (turn % 3 == 0)]


def _nearest_links(thumbnails: Pixels, among: Indices, near: float) -> Iterator[Links]:
    from scipy.spatial import KDTree

    blocks = [among[start : start + BLOCK] for start in range(0, len(among), BLOCK)]
    sketches = [_sketch(_pattern(thumbnails[block])[0]) for block in blocks]
    tree = KDTree(np.concatenate(sketches), leafsize=32)
    for block, sketch in zip(blocks, sketches, strict=True):
        # A sketch is never further from another than the whole pattern is, so it can rule pairs out.
        _, found = tree.query(sketch, NEIGHBOURS, eps=0.5, distance_upper_bound=near, workers=-1)
        for neighbours in np.asarray(found).T:
            real = neighbours < len(among)
            links = np.zeros(real.sum(), LINK)
            links["ours"], links["theirs"] = block[real], among[neighbours[real]]
            links = links[links["ours"] != links["theirs"]]
            links["distance"] = _distance(thumbnails[links["ours"]], thumbnails[links["theirs"]])
            yield links[links["distance"] <= near]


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


def _distance(first: Pixels, second: Pixels) -> NDArray[np.float32]:
    (ours, our_colour, our_contrast), (theirs, their_colour, their_contrast) = (
        _pattern(first),
        _pattern(second),
    )
    # Exposure may drift within a burst, but two plain pictures are alike only if their colour is.
    drift = np.abs(our_colour - their_colour).max(axis=1)
    alike = drift <= 0.5 + np.minimum(our_contrast, their_contrast)
    return np.where(alike, np.linalg.norm(ours - theirs, axis=1), np.inf)
