"""A dataset in the workspace: decoded pictures, each with a label and a part."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from vision_core import workspace
from vision_core.errors import VisionLabError

Part = Literal["train", "validation", "test"]
PARTS: tuple[Part, ...] = get_args(Part)
TRAIN, VALIDATION, TEST = range(3)

Pixels = NDArray[np.uint8]  # pictures × height × width × channels
Indices = NDArray[np.int64]

# One row a picture: its place in the pixel file, its class and its part.
ROW = np.dtype([("picture", "<i8"), ("label", "<i8"), ("part", "u1")])


class DatasetInfo(workspace.Stored):
    name: str
    classes: tuple[str, ...]
    description: str = ""
    credit: str = ""
    # Digits and letters mean something else, or nothing, in a mirror.
    never_mirror: bool = False


@dataclass(frozen=True, eq=False)
class Dataset:
    """One version of a dataset. Indices count its rows."""

    info: DatasetInfo
    version: int
    rows: NDArray[np.void]
    _pixels: Pixels

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def classes(self) -> tuple[str, ...]:
        return self.info.classes

    @property
    def labels(self) -> Indices:
        return self.rows["label"]

    @property
    def shape(self) -> tuple[int, int, int]:
        """Height, width and channels of every picture."""
        _, height, width, channels = self._pixels.shape
        return height, width, channels

    def indices(self, part: Part | None = None, label: int | None = None) -> Indices:
        chosen = np.ones(len(self.rows), dtype=bool)
        if part is not None:
            chosen &= self.rows["part"] == PARTS.index(part)
        if label is not None:
            chosen &= self.labels == label
        return np.flatnonzero(chosen)

    def pictures(self, indices: Indices) -> Pixels:
        return np.asarray(self._pixels[self.rows["picture"][indices]])

    def class_counts(self, part: Part | None = None) -> Indices:
        return np.bincount(self.labels[self.indices(part)], minlength=len(self.classes))

    def showcase(self, part: Part, count: int) -> Indices:
        """Up to `count` pictures that take the classes in turn. Always the same ones."""
        indices = self.indices(part)
        by_class = indices[np.argsort(self.labels[indices], kind="stable")]
        labels = self.labels[by_class]
        turn = np.arange(len(labels)) - np.searchsorted(labels, labels)
        return by_class[np.argsort(turn, kind="stable")[:count]]


def dataset_folder(name: str) -> Path:
    # The digest keeps apart names that a file system would confuse; the rest is for people.
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40]
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return workspace.home() / "datasets" / f"{readable}-{digest}"


def save_dataset(info: DatasetInfo, pixels: Pixels, labels: Indices, parts: Indices) -> None:
    destination = dataset_folder(info.name)
    if destination.exists():
        raise VisionLabError(f"There is already a dataset called {info.name!r}. Choose another name.")
    rows = np.empty(len(pixels), ROW)
    rows["picture"], rows["label"], rows["part"] = np.arange(len(pixels)), labels, parts
    with workspace.new_folder(destination) as folder:
        workspace.write_array(folder / "pixels.npy", pixels)
        workspace.write_array(folder / "version-1.npy", rows)
        workspace.write_record(folder / "version-1.json", info)


def read_dataset(folder: Path, version: int = 1) -> Dataset:
    return Dataset(
        workspace.read_record(folder / f"version-{version}.json", DatasetInfo),
        version,
        workspace.read_array(folder / f"version-{version}.npy"),
        workspace.read_array(folder / "pixels.npy", mapped=True),
    )
