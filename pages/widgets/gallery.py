"""Grids of pictures with captions."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st
from PIL import Image

from pages.widgets.components import component
from vision_core.data.dataset import Indices, Pixels

CRISP_UP_TO = 96


@dataclass(frozen=True)
class Caption:
    label: str = ""
    guess: str | None = None
    confidence: float | None = None


def gallery(
    pictures: Pixels, captions: Sequence[Caption], *, key: str, size: int = 88, fill: bool = False
) -> None:
    """`size` is a tile's least width. `fill` stretches a few tiles across the row."""
    tiles = [_tile(picture, caption) for picture, caption in zip(pictures, captions, strict=True)]
    mount = component("gallery", '<div class="gallery"></div>', styled=True)
    mount(key=key, data={"tiles": tiles, "size": size, "fill": fill})


def one_page(indices: Indices, per_page: int, *, key: str) -> Indices:
    """Page buttons, and the indices on the chosen page. A new `key` goes back to the first page."""
    pages = math.ceil(len(indices) / per_page)
    number = st.pagination(pages, key=f"{key}-of-{pages}") if pages > 1 else 1
    return indices[(number - 1) * per_page : number * per_page]


def _tile(picture: Pixels, caption: Caption) -> dict[str, object]:
    file = io.BytesIO()
    Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture).save(file, "PNG", compress_level=1)
    verdict, note, alt = "", "", caption.label or "A picture"
    if caption.guess is not None:
        verdict, mark = ("right", "✓") if caption.guess == caption.label else ("wrong", "✗")
        note = f"{mark} {caption.guess}" + (
            "" if caption.confidence is None else f" {caption.confidence:.0%}"
        )
        alt += f", which the model calls {caption.guess}"
    return {
        "source": f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}",
        "crisp": max(picture.shape) <= CRISP_UP_TO,
        "alt": alt,
        "label": caption.label,
        "note": note,
        "verdict": verdict,
    }
