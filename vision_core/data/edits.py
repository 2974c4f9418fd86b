"""Edits to a dataset. Each makes a new version and leaves the old ones, which earlier runs still use."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import numpy as np
from filelock import Timeout

from vision_core import workspace
from vision_core.data import access, limits
from vision_core.data.catalog import open_dataset
from vision_core.data.dataset import ASIDE, TEST, TRAIN, VALIDATION, Dataset, Rows, drop_unfinished, write_version
from vision_core.data.names import counted, folder_name, tidy_name
from vision_core.errors import DamagedError, VisionLabError


def relabel(name: str, picture_ids: Iterable[int], label: str) -> Dataset:
    """Move pictures to a class, which may be a new one."""
    with editing(name) as dataset:
        label = label if label in dataset.classes else tidy_name(label, needed_by="class")
        classes = tuple(dict.fromkeys((*dataset.classes, label)))
        limits.require_class_count(len(classes))
        chosen, rows = _chosen(dataset, picture_ids), dataset.rows.copy()
        rows["label"][chosen] = classes.index(label)
        return save_edit(dataset, f"Relabelled {counted(chosen.sum(), 'picture')} as {label}", rows, classes)


def correct_labels(name: str, labels: Mapping[int, str]) -> Dataset:
    """Many labels in one edit. `labels` gives a class, which must exist, for each picture's id."""
    with editing(name) as dataset:
        _require_classes(dataset, labels.values())
        places = {label: place for place, label in enumerate(dataset.classes)}
        chosen, rows = np.isin(dataset.ids, list(labels)), dataset.rows.copy()
        rows["label"][chosen] = [places[labels[picture]] for picture in dataset.ids[chosen].tolist()]
        return save_edit(dataset, f"Corrected {counted(chosen.sum(), 'label')}", rows, dataset.classes)


def remove_pictures(name: str, picture_ids: Iterable[int]) -> Dataset:
    with editing(name) as dataset:
        chosen = _chosen(dataset, picture_ids)
        if chosen.all():
            raise VisionLabError("That would leave no pictures. Delete the dataset instead.")
        rows = dataset.rows[~chosen]
        # A picture that was set aside can be learned from once no copy of it is scored.
        scored = rows["group"][np.isin(rows["part"], (VALIDATION, TEST))]
        rows["part"][(rows["part"] == ASIDE) & ~np.isin(rows["group"], scored)] = TRAIN
        return save_edit(dataset, f"Removed {counted(chosen.sum(), 'picture')}", rows, dataset.classes)


def rename_classes(name: str, new_names: Mapping[str, str]) -> Dataset:
    """Classes that end up with one name are merged."""
    with editing(name) as dataset:
        _require_classes(dataset, new_names)
        tidied = {
            old: new if new in dataset.classes else tidy_name(new, needed_by="class") for old, new in new_names.items()
        }
        renamed = [tidied.get(old, old) for old in dataset.classes]
        classes = tuple(dict.fromkeys(renamed))
        rows = dataset.rows.copy()
        rows["label"] = np.array([classes.index(new) for new in renamed])[dataset.labels]
        verb = "Renamed" if len(classes) == len(renamed) else "Merged"
        (old, new), *others = tidied.items() or [("", "")]
        what = f"{len(tidied)} classes" if others else f"{old} {'to' if verb == 'Renamed' else 'into'} {new}"
        return save_edit(dataset, f"{verb} {what}", rows, classes)


def undo(name: str) -> Dataset:
    """Take back the latest edit that still stands."""
    with editing(name) as dataset:
        if dataset.info.undo_to is None:
            raise VisionLabError(f"{dataset.name!r} has no edit to undo.")
        earlier = open_dataset(name, dataset.info.undo_to)
        write_version(dataset.folder, dataset.version + 1, earlier.info, earlier.rows)
        return open_dataset(name)


@contextmanager
def editing(name: str) -> Iterator[Dataset]:
    """The latest version, which nobody else changes meanwhile."""
    dataset = open_dataset(name)
    name = dataset.name
    if not access.may_edit(dataset.folder):
        raise VisionLabError(f"Only the host can change {name!r}. You can change the datasets that you bring.")
    try:
        with workspace.lock(f"{folder_name(name)}-edit", timeout=5):
            dataset = open_dataset(name)
            drop_unfinished(dataset.folder)
            try:
                yield dataset
            except OSError:
                with suppress(DamagedError):  # deleted meanwhile
                    drop_unfinished(dataset.folder)
                raise
    except Timeout:
        raise VisionLabError(f"Pictures are being added to {name!r}. Try again when that has ended.") from None


def save_edit(dataset: Dataset, change: str, rows: Rows, classes: Sequence[str]) -> Dataset:
    """A class left with no pictures goes. An edit that changes nothing makes no version."""
    rows = rows.copy()
    in_use, rows["label"] = np.unique(rows["label"], return_inverse=True)
    classes = tuple(classes[label] for label in in_use)
    if classes == dataset.classes and np.array_equal(rows, dataset.rows):
        return dataset
    info = dataset.info.model_copy(update={"classes": classes, "change": change, "undo_to": dataset.version})
    write_version(dataset.folder, dataset.version + 1, info, rows)
    return open_dataset(dataset.name)


def _require_classes(dataset: Dataset, names: Iterable[str]) -> None:
    if unknown := set(names).difference(dataset.classes):
        raise VisionLabError(f"{dataset.name!r} has no class called {min(unknown)!r}.")


def _chosen(dataset: Dataset, picture_ids: Iterable[int]) -> np.ndarray:
    chosen = np.isin(dataset.ids, list(picture_ids))
    if not chosen.any():
        raise VisionLabError(f"Those pictures are no longer in {dataset.name!r}.")
    return chosen
