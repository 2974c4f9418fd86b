"""A dataset in the workspace: decoded pictures, each with a label and a part.

Pictures come in chunks, one for each import, that never change. A version is a small table over them.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from vision_core import workspace
from vision_core.data.limits import MAX_PICTURES
from vision_core.data.names import folder_name
from vision_core.errors import DamagedError, VisionLabError

Part = Literal["train", "validation", "test"]
PARTS: tuple[Part, ...] = get_args(Part)
# A picture is set aside when a copy of it is in another part.
TRAIN, VALIDATION, TEST, ASIDE, UNASSIGNED = range(5)

Fit = Literal["stretch", "pad", "crop"]
Pixels = NDArray[np.uint8]  # pictures × height × width × channels
Indices = NDArray[np.int64]
Rows = NDArray[np.void]

# A picture's id is its chunk's number times this, plus its place there. It is the same in every version.
CHUNK = 2**32
# Copies and near-copies share a group.
ROW = np.dtype([("id", "<i8"), ("label", "<i8"), ("part", "u1"), ("group", "<i8")])


class Frame(workspace.Frozen):
    """The shape that every picture is brought to, and how."""

    height: int
    width: int
    channels: Literal[1, 3]
    fit: Fit = "stretch"


class DatasetInfo(workspace.Stored):
    name: str
    classes: tuple[str, ...]
    frame: Frame
    description: str = ""
    credit: str = ""
    # Digits and letters mean something else, or nothing, in a mirror.
    never_mirror: bool = False
    change: str = ""  # the edit that made this version
    undo_to: int | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """One version of a dataset. Indices count its rows."""

    folder: Path
    version: int
    info: DatasetInfo
    rows: Rows
    # Training pictures that a run goes without. They keep their rows, so every index means what it did.
    unused: Indices = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def classes(self) -> tuple[str, ...]:
        return self.info.classes

    @cached_property
    def ids(self) -> Indices:
        return np.ascontiguousarray(self.rows["id"])

    @cached_property
    def labels(self) -> Indices:
        return np.ascontiguousarray(self.rows["label"])

    @property
    def shape(self) -> tuple[int, int, int]:
        frame = self.info.frame
        return frame.height, frame.width, frame.channels

    def is_like(self, other: "Dataset") -> bool:
        return self.classes == other.classes and np.array_equal(self.rows, other.rows)

    def indices(self, part: Part | None = None, label: int | None = None) -> Indices:
        chosen = np.ones(len(self.rows), dtype=bool)
        if part is not None:
            chosen &= self.rows["part"] == PARTS.index(part)
            chosen[self.unused] = False
        if label is not None:
            chosen &= self.labels == label
        return np.flatnonzero(chosen)

    def with_train_share(self, share: float | None, seed: int) -> "Dataset":
        """With `share` of each class's training pictures, and at least one. A larger share holds every smaller one."""
        if share is None:
            return self
        # Stored runs depend on this order, and NumPy promises never to change RandomState's.
        shuffled = np.random.RandomState(seed).permutation(np.flatnonzero(self.rows["part"] == TRAIN))
        by_class, turn = self._turns(shuffled)
        labels = self.labels[by_class]
        return replace(self, unused=by_class[turn >= (share * np.bincount(labels)).round().clip(min=1)[labels]])

    def pictures(self, indices: Indices) -> Pixels:
        chunks, places = np.divmod(self.ids[indices], CHUNK)
        files = {chunk: self._pixels(chunk, places[chunks == chunk].max()) for chunk in np.unique(chunks)}
        if len(files) == 1:
            return np.asarray(files[chunks[0]]).take(places, axis=0)
        pictures = np.empty((len(places), *self.shape), np.uint8)
        for chunk, pixels in files.items():
            pictures[chunks == chunk] = pixels[places[chunks == chunk]]
        return pictures

    def class_counts(self, part: Part | None = None) -> Indices:
        return np.bincount(self.labels[self.indices(part)], minlength=len(self.classes))

    def showcase(self, part: Part | None, count: int | None = None) -> Indices:
        """Up to `count` pictures that take the classes in turn. Always the same ones."""
        by_class, turn = self._turns(self.indices(part))
        return by_class[np.argsort(turn, kind="stable")[:count]]

    def _pixels(self, chunk: int, last_place: int) -> Pixels:
        # Mapped anew each time, so that a pass over a large dataset does not pile up in memory.
        with workspace.reading(path := pixels_path(self.folder, chunk)):
            pixels = workspace.read_array(path, mapped=True)
            workspace.require(pixels.dtype == np.uint8 and pixels.shape[1:] == self.shape and last_place < len(pixels))
        return pixels

    def _turns(self, indices: Indices) -> tuple[Indices, Indices]:
        """The pictures by class, and each one's place in its class."""
        by_class = indices[np.argsort(self.labels[indices].astype(np.uint16), kind="stable")]  # so, a radix sort
        labels = self.labels[by_class]
        return by_class, np.arange(len(labels)) - np.searchsorted(labels, labels)


def blocks(indices: Indices, size: int = 256) -> list[Indices]:
    """Few enough at a time for their pictures to fit in memory. No indices give one empty block."""
    return np.split(indices, range(size, len(indices), size))


def dataset_folder(name: str) -> Path:
    return workspace.home() / "datasets" / folder_name(name)


def pixels_path(folder: Path, chunk: int) -> Path:
    return folder / f"pixels-{chunk}.npy"


def make_rows(ids: Indices, labels: Indices, parts: Indices, groups: Indices) -> Rows:
    rows = np.empty(len(ids), ROW)
    rows["id"], rows["label"], rows["part"], rows["group"] = ids, labels, parts, groups
    return rows


def require_new_name(name: str) -> None:
    if dataset_folder(name).exists():
        raise VisionLabError(f"There is already a dataset called {name!r}. Choose another name.")


def save_dataset(info: DatasetInfo, pixels: Pixels, labels: Indices, parts: Indices, groups: Indices) -> None:
    """Store pictures that are already decoded and split."""
    require_new_name(info.name)
    with workspace.new_folder(dataset_folder(info.name)) as folder:
        workspace.write_array(pixels_path(folder, 1), pixels)
        write_version(folder, 1, info, make_rows(CHUNK + np.arange(len(pixels)), labels, parts, groups))


def write_version(folder: Path, version: int, info: DatasetInfo, rows: Rows) -> None:
    # The record comes last: a version exists once it has one.
    workspace.write_array(folder / f"version-{version}.npy", rows)
    workspace.write_record(folder / f"version-{version}.json", info)


def drop_unfinished(folder: Path) -> None:
    """What a failed or killed edit left. Only for whoever holds the lock on edits."""
    for path in (*folder.glob(f"*-{latest_version(folder) + 1}.*"), *folder.glob(".*-[0-9]*.draft")):
        path.unlink(missing_ok=True)


def latest_version(folder: Path) -> int:
    versions = [int(path.stem.removeprefix("version-")) for path in folder.glob("version-*[0-9].json")]
    if not versions:
        raise DamagedError(f"The dataset in {folder.name} is missing or damaged.")
    return max(versions)


def read_dataset(folder: Path, version: int | None = None) -> Dataset:
    version = version or latest_version(folder)
    info = workspace.read_record(folder / f"version-{version}.json", DatasetInfo)
    with workspace.reading(path := folder / f"version-{version}.npy"):
        rows = workspace.read_array(path)
        workspace.require(rows.dtype == ROW and rows.ndim == 1 and len(set(info.classes)) == len(info.classes))
        for column, end in (("label", len(info.classes)), ("part", UNASSIGNED), ("group", 100 * MAX_PICTURES)):
            workspace.require(rows[column].min() >= 0 and rows[column].max() < end)
    return Dataset(folder, version, info, rows)
