"""Grids of pictures with captions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import streamlit as st

from pages.widgets import text
from pages.widgets.components import component
from vision_core import file_names, open_dataset, relabel, remove_pictures
from vision_core.data.access import may_edit
from vision_core.data.dataset import Dataset, Indices, Pixels
from vision_core.data.edits import correct_labels
from vision_core.data.names import how_sure
from vision_core.figures.inline import data_address, is_small
from vision_core.figures.style import shortened

Tile = dict[str, object]


@dataclass(frozen=True)
class Caption:
    label: str = ""
    guess: str | None = None
    confidence: float | None = None
    note: str = ""
    suggestion: str | None = None  # a better label, which an editable gallery offers to apply
    alt: str = ""  # where the label does not describe the picture


def gallery(
    pictures: Pixels | Sequence[Pixels],
    captions: Sequence[Caption],
    *,
    key: str,
    size: int = 88,
    fill: bool = False,
    crisp: bool = False,
) -> None:
    """`size` is a tile's least width. `fill` stretches a few tiles across the row. `crisp` is for drawings."""
    _mount(key, tiles(pictures, captions, crisp=crisp), size, fill=fill)


def tiles(pictures: Pixels | Sequence[Pixels], captions: Sequence[Caption], *, crisp: bool = False) -> list[Tile]:
    return [_tile(*pair, crisp=crisp) for pair in zip(pictures, captions, strict=True)]


def examples(dataset: Dataset, count: int, *, size: int) -> None:
    shown = dataset.showcase(None, count)
    captions = [Caption(dataset.classes[label]) for label in dataset.labels[shown]]
    gallery(dataset.pictures(shown), captions, key="examples", size=size, fill=True)


def editable_gallery(dataset: Dataset, indices: Indices, captions: Sequence[Caption], *, key: str, size: int) -> None:
    """Pictures of any version of a dataset. Edits go to its latest version."""
    named = list(map(_tile, dataset.pictures(indices), captions, file_names(dataset, indices)))
    latest = open_dataset(dataset.name)
    for tile, picture in zip(named, dataset.ids[indices], strict=True):
        if latest.version != dataset.version and picture not in latest.ids:
            tile["note"] = "Removed since"
    ids = dataset.ids[indices].tolist() if may_edit(dataset.folder) else None
    about = {"dataset": dataset.name, "version": latest.version, "classes": latest.classes}
    edit = _mount(key, named, size, fill=False, ids=ids, **about)
    # An edit may arrive from a grid that showed another dataset.
    if edit and edit["dataset"] == dataset.name:
        with text.explained():
            if edit.get("suggestions"):
                correct_labels(dataset.name, dict(zip(edit["ids"], edit["suggestions"], strict=True)))
            elif edit["label"] is None:
                remove_pictures(dataset.name, edit["ids"])
            else:
                relabel(dataset.name, edit["ids"], edit["label"])
            show_edited()


def show_edited() -> NoReturn:
    st.toast("Saved as a new version of the dataset. The Data page can undo it.", icon=":material/check:")
    st.rerun()


def one_page(indices: Indices, per_page: int, *, key: str) -> Indices:
    """Page buttons, and the indices on the chosen page. A new `key` goes back to the first page."""
    pages = math.ceil(len(indices) / per_page)
    if st.session_state.get(key, 1) > pages:  # pictures were removed
        st.session_state[key] = max(pages, 1)
    number = st.pagination(pages, key=key) if pages > 1 else 1
    return indices[(number - 1) * per_page : number * per_page]


def _mount(key: str, shown: list[Tile], size: int, **more: object) -> Any:
    data = {"tiles": shown, "size": size, **more}
    return component("gallery")(key=key, data=data, on_edit_change=lambda: None).get("edit")


def _tile(picture: Pixels, caption: Caption, file: str = "", *, crisp: bool = False) -> Tile:
    crisp = crisp or is_small(picture.shape)
    verdict, note, alt = "plain", caption.note, caption.alt or caption.label or "A picture"
    if caption.guess is not None:
        verdict, mark = ("right", "✓") if caption.guess == caption.label else ("wrong", "✗")
        # Shortened, or a long name would push the confidence out of the tile.
        note = f"{mark} {shortened([caption.label, caption.guess])[1]}" + (
            "" if caption.confidence is None else f" {how_sure(caption.confidence).replace('over ', '>')}"
        )
        alt += f", which the model calls {caption.guess}"
    if caption.suggestion is not None:
        verdict, note = "wrong", f"→ {caption.suggestion}?"
        alt += f", which looks like {caption.suggestion}"
    return {
        "source": data_address(picture, crisp=crisp),
        "crisp": crisp,
        "alt": alt,
        "file": file,
        "label": caption.label,
        "note": note,
        "verdict": verdict,
        "suggestion": caption.suggestion,
    }
