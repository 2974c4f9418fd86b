"""Shifts and mirroring, as orders in which to read a picture's rows and columns."""

import numpy as np

from vision_core.data.dataset import Indices, Pixels


def line_orders(length: int, shift: int, mirror: bool) -> Indices:
    """Each way to read a picture's rows, or its columns: ways × length. A shift repeats the edge."""
    orders = (np.arange(-shift, shift + 1)[:, None] + np.arange(length)).clip(0, length - 1)
    return np.concatenate([orders, orders[:, ::-1]]) if mirror else orders


def preview(picture: Pixels, shift: int, mirror: bool, count: int) -> Pixels:
    """`count` versions of one picture, as training would see it."""
    random = np.random.default_rng(0)
    rows = random.choice(line_orders(picture.shape[0], shift, mirror=False), count)
    columns = random.choice(line_orders(picture.shape[1], shift, mirror), count)
    return np.asarray(picture[rows[:, :, None], columns[:, None, :]])
