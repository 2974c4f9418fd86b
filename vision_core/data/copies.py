"""Find copies and near-copies, so that no picture is both learned and scored."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.fft import dctn
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from vision_core.data.dataset import Indices, Pixels

THUMBNAIL_SIDE = 16
# Between thumbnails of zero mean and unit length: a correlation of 0.995.
NEAR = 0.1
SEARCH_DIMENSIONS = 15


def copy_groups(pixels: Pixels) -> Indices:
    """A number for each picture, shared with its copies and near-copies."""
    prints = _fingerprints(pixels)
    # Part of a vector is never further away than the whole, so the coarse search misses no pair.
    pairs = KDTree(prints[:, :SEARCH_DIMENSIONS]).query_pairs(NEAR, output_type="ndarray")
    first, second = pairs[np.linalg.norm(prints[pairs[:, 0]] - prints[pairs[:, 1]], axis=1) <= NEAR].T
    links = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(len(pixels),) * 2)
    return np.asarray(connected_components(links, directed=False)[1], dtype=np.int64)


def _fingerprints(pixels: Pixels) -> NDArray[np.float32]:
    """Each picture's spatial frequencies, coarsest first, whatever its brightness and contrast."""
    size = (THUMBNAIL_SIDE, THUMBNAIL_SIDE)
    thumbnails = np.stack(
        [
            np.asarray(Image.fromarray(picture.mean(axis=2, dtype=np.float32)).resize(size))
            for picture in pixels
        ]
    )
    fineness = np.maximum.outer(np.arange(THUMBNAIL_SIDE), np.arange(THUMBNAIL_SIDE)).ravel()
    spectra = dctn(thumbnails, axes=(1, 2), norm="ortho").reshape(len(pixels), -1)
    spectra = spectra[:, np.argsort(fineness, kind="stable")[1:]]
    return np.asarray(spectra / np.linalg.norm(spectra, axis=1, keepdims=True).clip(min=1e-3), np.float32)
