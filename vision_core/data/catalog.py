"""Datasets by name: those in the workspace, and the starters that ship with Vision Lab."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from vision_core import workspace
from vision_core.data import access
from vision_core.data.classics import CLASSICS, FASHION, MNIST
from vision_core.data.dataset import Dataset, DatasetInfo, Frame, dataset_folder, read_dataset, save_dataset
from vision_core.data.names import plain, some_of
from vision_core.errors import DamagedError, VisionLabError

STARTER_FOLDER = Path(__file__).parent / "starters"
FIRST_DATASET = "fashion-starter"
STARTER_FRAME = Frame(height=28, width=28, channels=1)
STARTERS = {
    info.name: info
    for info in (
        DatasetInfo(
            name=FIRST_DATASET,
            frame=STARTER_FRAME,
            classes=FASHION.classes,
            description="Clothes and shoes: a sample of 12,000 of the 70,000 pictures in Fashion-MNIST.",
            credit=FASHION.credit,
        ),
        DatasetInfo(
            name="mnist-starter",
            frame=STARTER_FRAME,
            classes=MNIST.classes,
            description="Handwritten digits: a sample of 12,000 of the 70,000 pictures in MNIST.",
            credit=MNIST.credit,
            never_mirror=True,
        ),
    )
}


def dataset_names() -> list[str]:
    """Those that the person at work may see."""
    stored = set()
    for record in (workspace.home() / "datasets").glob("[!.]*/version-1.json"):
        with suppress(DamagedError):
            name = workspace.read_record(record, DatasetInfo).name
            if built_in(name) or access.may_see(record.parent):
                stored.add(name)
    return [*STARTERS, *sorted(stored - STARTERS.keys())]


def open_dataset(name: str, version: int | None = None) -> Dataset:
    """The latest version, unless one is named."""
    name = plain(name)
    folder = dataset_folder(name)
    hidden = not access.may_see(folder)
    if hidden and built_in(name):
        # As it was published: the host may have added pictures of their own.
        if version not in (None, 1):
            raise VisionLabError(f"The host no longer shares this version of {name!r}.")
        hidden, version = False, 1
    # What is hidden gets the very words of what is absent.
    if hidden or not folder.exists():
        if name in CLASSICS:
            raise VisionLabError(f"{name!r} has not been downloaded yet. Train on it, or get it on the Data page.")
        if name not in STARTERS:
            known = some_of(list(dict.fromkeys([*dataset_names(), *CLASSICS])), 10)
            raise VisionLabError(f"There is no dataset called {name!r}. Choose from: {known}.")
        _unpack_starter(STARTERS[name])
    return read_dataset(folder, version)


def built_in(name: str) -> bool:
    """A starter or a downloaded classic, and not someone's own pictures under a classic's name."""
    if name in CLASSICS:
        with suppress(DamagedError):
            info = workspace.read_record(dataset_folder(name) / "version-1.json", DatasetInfo)
            return info.credit == CLASSICS[name].credit
    return name in STARTERS


def _unpack_starter(info: DatasetInfo) -> None:
    # A copy in the workspace keeps earlier runs true even if a later release ships other pictures.
    with workspace.lock(info.name), np.load(STARTER_FOLDER / f"{info.name}.npz") as shipped:
        if not dataset_folder(info.name).exists():
            save_dataset(info, shipped["pixels"], shipped["labels"], shipped["parts"], shipped["groups"])
