"""Make a mark on paper look like the pictures of a set such as MNIST: light on black, centred, of one size."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vision_core.data.dataset import Frame, Pixels
from vision_core.data.pictures import opened, read_opened, read_picture, upright_size
from vision_core.workspace import Frozen

LARGEST_FRAME = 64
PAGE_SIDE = 512
# Strokes are thickened or thinned at this many times the final size.
DETAIL = 6
FAINTEST = 20

Grey = NDArray[np.float32]


class Ink(Frozen):
    """How marks look in the training pictures, in pixels."""

    size: float  # the longer side of a mark
    stroke: float

    @classmethod
    def of(cls, pictures: Pixels) -> Self | None:
        """None unless the pictures are small, centred strokes on black."""
        _, height, width, channels = pictures.shape
        if channels != 1 or not 8 <= min(height, width) <= max(height, width) <= LARGEST_FRAME:
            return None
        marks = pictures[..., 0] > 127
        if _border(pictures[..., 0].mean(axis=0)).mean() > 2 or marks.mean() > 0.25 or not marks.any(axis=(1, 2)).all():
            return None
        if np.std([_centre(mark) for mark in marks], axis=0).max() > 0.03 * height:
            return None
        sizes = [max(_cropped(mark).shape) for mark in marks]
        return cls(size=float(np.median(sizes)), stroke=round(float(np.median(list(map(_stroke, marks)))), 2))


def read_mark(content: bytes, frame: Frame, ink: Ink) -> Pixels:
    """A file's mark, redrawn. A picture that is not a mark on a page is read like any other."""
    with opened(content) as image:
        height, width = upright_size(image)
        picture, _ = read_opened(image, frame)
    # One of the dataset's own kind is left alone, so that it gets the answer that Results shows.
    if is_on_black(picture) and ((height, width) == picture.shape[:2] or _is_in_place(picture[..., 0] > 127, ink)):
        return picture
    scale = PAGE_SIDE / max(height, width)
    page = Frame(height=max(1, round(height * scale)), width=max(1, round(width * scale)), channels=1, fit="stretch")
    mark = _find_mark(read_picture(content, page)[0], blur=max(7, round(0.7 * scale)))
    return picture if mark is None else _redraw(mark, frame, ink)


def _find_mark(page: Pixels, blur: int) -> np.ndarray | None:
    """Where the ink is, on a grey picture that is dark on light or light on dark. None for a photo.

    `blur` is the width, in pixels, that the soft edge of a stroke may have.
    """
    from scipy import ndimage

    grey = page[..., 0].astype(np.float32)
    # Paper is most of the page, so ink is whatever lies furthest from the middle value.
    if np.median(grey) > (grey.min() + grey.max()) / 2:
        grey = 255 - grey
    # What is wider than any stroke is the paper's own shading.
    ink = grey - ndimage.grey_opening(grey, size=max(grey.shape) // 4)
    if ink.max() < FAINTEST:
        return np.zeros(ink.shape, bool)
    ink /= ink.max()
    pieces, _ = ndimage.label(ink > 0.4, np.ones((3, 3)))
    areas = np.bincount(pieces.ravel())
    # A faint piece at the edge is a shadow in a corner.
    areas[[0, *np.setdiff1d(_border(pieces), pieces[ink > 0.8])]] = 0
    mark: np.ndarray = areas[pieces] >= 0.05 * areas.max()  # without specks
    # Redrawn, any photo would pass for a scribble. But ink is evenly dark, and a photo has broad half-tones.
    half_tones = ndimage.maximum_filter(ndimage.minimum_filter((ink > 0.15) & (ink < 0.6), blur), blur)
    crowded = half_tones.sum() > 0.4 * mark.sum() or mark.mean() > 0.3
    return None if crowded and np.median(ink[mark]) < 0.68 else mark


def _redraw(mark: np.ndarray, frame: Frame, ink: Ink) -> Pixels:
    from scipy import ndimage

    canvas = np.zeros((frame.height, frame.width), np.float32)
    if not mark.any():
        return canvas.astype(np.uint8)[..., None]
    size, stroke = DETAIL * ink.size, DETAIL * ink.stroke
    enlarged = _scaled(_cropped(mark), size)
    mark = np.pad(enlarged > 0.3 * enlarged.max(), round(stroke))
    depth = ndimage.distance_transform_edt(mark) - ndimage.distance_transform_edt(~mark)
    growth = (stroke - _stroke(mark)) / 2
    mark = depth > -max(growth, -0.3 * _stroke(mark))
    small = _scaled(_cropped(mark), ink.size)[: frame.height, : frame.width]

    room = np.subtract(canvas.shape, small.shape)
    top, left = np.round(np.divide(canvas.shape, 2) - _centre(small)).astype(int).clip(0, room)
    canvas[top : top + small.shape[0], left : left + small.shape[1]] = small
    return np.round(255 * canvas).astype(np.uint8)[..., None]


def _is_in_place(mark: np.ndarray, ink: Ink) -> bool:
    if not mark.any():
        return False
    off_centre = np.abs(_centre(mark) / mark.shape - 0.5).max()
    return bool(off_centre < 0.1 and 0.7 < max(_cropped(mark).shape) / ink.size < 1.25)


def is_on_black(picture: Pixels) -> bool:
    return bool(2 * np.count_nonzero((border := _border(picture[..., 0])) < 10) > len(border))


def _border(grey: np.ndarray) -> np.ndarray:
    return np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])


def _cropped(mark: np.ndarray) -> np.ndarray:
    rows, columns = np.flatnonzero(mark.any(axis=1)), np.flatnonzero(mark.any(axis=0))
    return mark[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def _scaled(mark: np.ndarray, longer_side: float) -> Grey:
    height, width = (max(1, round(side * longer_side / max(mark.shape))) for side in mark.shape)
    return np.asarray(Image.fromarray(mark.astype(np.float32)).resize((width, height), Image.Resampling.BILINEAR))


def _centre(mark: np.ndarray) -> np.ndarray:
    return np.array([np.average(np.arange(len(sums)), weights=sums) for sums in (mark.sum(axis=1), mark.sum(axis=0))])


def _stroke(mark: np.ndarray) -> float:
    """A long stroke's area is its width times half its outline."""
    padded = np.pad(mark, 1)
    outline = np.count_nonzero(np.diff(padded, axis=0)) + np.count_nonzero(np.diff(padded, axis=1))
    # Counting steps along the pixels overstates an outline by 4/π on average.
    return float(2 * mark.sum() / (outline * np.pi / 4))
