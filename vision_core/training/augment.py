"""Shifts and mirroring for a whole batch in one gather, on NumPy arrays or torch tensors alike."""

from typing import Any, TypeVar

import numpy as np

from vision_core.data.dataset import Indices, Pixels

Array = TypeVar("Array", bound=Any)


def line_orders(length: int, shift: int, mirror: bool) -> Indices:
    """Each way to read a picture's rows, or its columns: ways × length. A shift repeats the edge."""
    orders = (np.arange(-shift, shift + 1)[:, None] + np.arange(length)).clip(0, length - 1)
    return np.concatenate([orders, orders[:, ::-1]]) if mirror else orders


def gather(pixels: Array, pictures: Array, rows: Array, columns: Array) -> Array:
    """The chosen pictures, each in its own order of rows (batch × height) and columns (batch × width)."""
    batch: Array = pixels[pictures[:, None, None], rows[:, :, None], columns[:, None, :]]
    return batch


def preview(picture: Pixels, shift: int, mirror: bool, count: int) -> Pixels:
    """`count` versions of one picture, as training would see it."""
    random = np.random.default_rng(0)
    rows = random.choice(line_orders(picture.shape[0], shift, mirror=False), count)
    columns = random.choice(line_orders(picture.shape[1], shift, mirror), count)
    return np.asarray(gather(picture[None], np.zeros(count, dtype=int), rows, columns))
