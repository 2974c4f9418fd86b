"""Numbers from inside a network, drawn as pictures."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter

from vision_core.data.dataset import Pixels
from vision_core.data.pictures import as_image
from vision_core.figures.style import BLUE, ORANGE

Values = NDArray[np.float32]

SHEET_SIDE = 288
GAP = 4
# A fall in log odds below this is no evidence, and is not stretched to look like some.
FAINT_HEAT = 0.05
DARK = "#10151C"
# Brightness rises with strength on both sides, so the picture reads without colour.
SIGNED = {-1.0: BLUE, 0.0: DARK, 0.6: ORANGE, 1.0: "#FFF3D6"}


def filter_tile(weights: Values) -> Pixels:
    """Mid-grey is a weight of zero."""
    return np.asarray(127.5 + 127.5 * _scaled(weights), np.uint8)


def response_tile(response: Values) -> Pixels:
    stops, colours = list(SIGNED), np.array([_rgb(colour) for colour in SIGNED.values()])
    return np.stack([np.interp(response, stops, channel) for channel in colours.T], axis=-1).astype(np.uint8)


def liveliest(response: Values, count: int) -> NDArray[np.int64]:
    """The channels whose response varies most across the picture."""
    return np.argsort(-response.reshape(len(response), -1).std(axis=1), kind="stable")[:count]


def channel_tiles(response: Values, channels: NDArray[np.int64]) -> list[Pixels]:
    return [response_tile(_scaled(response[channel])) for channel in channels]


def response_sheet(response: Values) -> Pixels:
    """One picture of a layer's response: its four liveliest channels, or a square for each of a row of numbers."""
    if response.ndim == 1:
        side = math.ceil(math.sqrt(len(response)))
        squares = np.zeros((side * math.ceil(len(response) / side), 4), np.uint8)
        squares[: len(response), :3], squares[: len(response), 3] = response_tile(_scaled(response)), 255
        return _enlarged(squares.reshape(-1, side, 4), SHEET_SIDE)
    tiles = [_enlarged(tile, SHEET_SIDE // 2) for tile in channel_tiles(response, liveliest(response, 4))]
    (height, width, _), across = tiles[0].shape, min(len(tiles), 2)
    sheet = Image.new("RGBA", (across * (width + GAP) - GAP, math.ceil(len(tiles) / 2) * (height + GAP) - GAP))
    for place, tile in enumerate(tiles):
        sheet.paste(as_image(tile), (place % 2 * (width + GAP), place // 2 * (height + GAP)))
    return np.asarray(sheet)


def heat_overlay(picture: Pixels, heat: Values) -> Pixels:
    """The picture, lit where it mattered and dimmed where it did not."""
    large = _enlarged(picture, SHEET_SIDE)
    smooth = np.asarray(Image.fromarray(_smoothed(heat)).resize(large.shape[1::-1], Image.Resampling.BICUBIC))
    strength = (smooth / max(smooth.max(), FAINT_HEAT)).clip(0, 1)[..., None] ** 1.5
    lit = large * (0.35 + 0.65 * strength)
    return np.asarray(lit + 0.55 * strength * (_rgb(ORANGE) - lit), np.uint8)


def hottest_place(heat: Values) -> str | None:
    """In words, or None if no part stands out."""
    if (smooth := _smoothed(heat)).max() < FAINT_HEAT:
        return None
    row, column = divmod(int(smooth.argmax()), heat.shape[1])
    down = ("top", "", "bottom")[3 * row // heat.shape[0]]
    across = ("left", "", "right")[3 * column // heat.shape[1]]
    return f"{down} {across}".strip() or "middle"


def _smoothed(heat: Values) -> Values:
    return np.asarray(gaussian_filter(heat, np.array(heat.shape) / 24))


def _scaled(values: Values) -> Values:
    return np.asarray(values / max(np.abs(values).max(), 1e-12))


def _enlarged(picture: Pixels, side: int) -> Pixels:
    height, width, channels = picture.shape
    size = [max(1, round(length * side / max(height, width))) for length in (width, height)]
    enlarged = as_image(picture).resize((size[0], size[1]), Image.Resampling.NEAREST)
    return np.asarray(enlarged).reshape(size[1], size[0], channels)


def _rgb(colour: str) -> Pixels:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)
