"""CIFAR-10's own archives: the binary version, and the Python version without running its pickles."""

import io
import pickle
import pickletools
import re
from functools import partial
from typing import Any

import numpy as np

from vision_core.data import limits
from vision_core.data.classics import CIFAR
from vision_core.data.dataset import TEST, TRAIN, Pixels
from vision_core.data.items import Item, Survey
from vision_core.data.sources import Entry
from vision_core.errors import VisionLabError
from vision_core.workspace import require

BATCH_NAME = re.compile(r"(data_batch_\d|test_batch)(\.bin)?")
PICTURE_BYTES = 3 * 32 * 32


class _Inert:
    """Stands in for NumPy's array and its type: it keeps what it is given and does nothing."""

    def __init__(self, *_: object) -> None:
        self.state: Any = None

    def __setstate__(self, state: object) -> None:
        self.state = state


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("numpy") and name in ("_reconstruct", "ndarray", "dtype"):
            return _Inert
        if (module, name) == ("_codecs", "encode"):  # how Python 3 writes bytes in the old protocol
            return lambda text, _: str.encode(text, "latin1")
        raise pickle.UnpicklingError(f"{module}.{name} has no place in CIFAR-10")


def survey_cifar(entries: list[Entry], survey: Survey) -> bool:
    """Add the pictures of any CIFAR-10 batches to `survey`, and say whether there were such files."""
    batches = [entry for entry in entries if BATCH_NAME.fullmatch(entry.path[-1])]
    limits.require_picture_count(sum(entry.size // (1 + PICTURE_BYTES) for entry in batches))
    for entry in batches:
        try:
            pictures, labels = _read_batch(entry)
        except Exception as error:  # a broken pickle can raise nearly anything
            raise VisionLabError(f"{entry.name} is not a batch of CIFAR-10, or it is damaged.") from error
        name = entry.path[-1].removesuffix(".bin")
        part = TEST if name == "test_batch" else TRAIN
        survey.items += [
            Item(f"{name}/{number:05}", label, part, partial(pictures.__getitem__, number))
            for number, label in enumerate(labels)
        ]
    if batches:
        survey.notes.append("Read as CIFAR-10.")
    return bool(batches)


def _read_batch(entry: Entry) -> tuple[Pixels, list[str]]:
    content = entry.read()
    if entry.name.endswith(".bin"):
        records = np.frombuffer(content, np.uint8).reshape(-1, 1 + PICTURE_BYTES)
        planes, labels = records[:, 1:], records[:, 0].tolist()
    else:
        # The unpickler would make room for as many objects as a damaged number says.
        for step, number, _ in pickletools.genops(content):
            require(not step.name.endswith("PUT") or number in range(len(content)))
        loaded = _InertUnpickler(io.BytesIO(content), encoding="bytes").load()
        batch = {key if isinstance(key, str) else key.decode(): value for key, value in loaded.items()}
        planes, labels = np.frombuffer(batch["data"].state[-1], np.uint8), batch["labels"]
    names = dict(enumerate(CIFAR.classes))
    return planes.reshape(len(labels), 3, 32, 32).transpose(0, 2, 3, 1), [names[label] for label in labels]
