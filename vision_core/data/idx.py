"""The IDX files that MNIST and Fashion-MNIST come in."""

import gzip
import hashlib
import math
import re
from functools import partial
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from vision_core.data import limits
from vision_core.data.classics import FASHION
from vision_core.data.dataset import TEST, UNASSIGNED
from vision_core.data.items import Item, Survey
from vision_core.data.layout import part_named
from vision_core.data.pictures import UnreadableError, to_bytes_range
from vision_core.data.sources import Entry
from vision_core.errors import VisionLabError

NUMBER_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
FILE_NAME = re.compile(r"(?P<set>.*)[-_.](?P<kind>images|labels)[-_.]idx\d[-_.]\w+( ?\(\d\))?(\.gz)?", re.IGNORECASE)
# Fashion-MNIST's files are named as MNIST's are. Only their labels tell them apart.
FASHION_LABEL_DIGESTS = ("657fbd221bfc9f41", "3d0e6c6ea990b53b")


def read_idx(entry: Entry) -> NDArray[Any]:
    try:
        with entry.open() as stored:
            zipped = stored.read(2) == b"\x1f\x8b"
            stored.seek(0)
            return _parse(cast(IO[bytes], gzip.GzipFile(fileobj=stored)) if zipped else stored)
    except UnreadableError as error:
        raise VisionLabError(f"{entry.name} is {error}. Fetch it again.") from None


def survey_idx(entries: list[Entry], survey: Survey) -> bool:
    """Add the pictures of any IDX files to `survey`, and say whether there were such files."""
    found = {
        (match["set"].lower(), match["kind"].lower()): entry
        for entry in entries
        if (match := FILE_NAME.fullmatch(entry.path[-1]))
    }
    sets = {}
    for name in sorted({name for name, _ in found}):
        sets[name] = _read_set(name, found)
        limits.require_picture_count(sum(len(labels) for _, labels in sets.values()))
    digests = {hashlib.sha256(labels.astype("u1").tobytes()).hexdigest()[:16] for _, labels in sets.values()}
    fashion = not digests.isdisjoint(FASHION_LABEL_DIGESTS)
    names = dict(enumerate(FASHION.classes)) if fashion else {}
    for name, (pictures, labels) in sets.items():
        last_word = re.split("[-_]", name)[-1]
        part = TEST if last_word == "t10k" else part_named(last_word)
        survey.items += [
            Item(
                f"{name}/{number:06}",
                names.get(label) or str(label),
                UNASSIGNED if part is None else part,
                partial(pictures.__getitem__, number),
            )
            for number, label in enumerate(labels.tolist())
        ]
    if sets:
        survey.class_order = tuple(dict.fromkeys([*names.values(), *survey.classes]))
        survey.never_mirror = not fashion
        survey.notes.append("Read as Fashion-MNIST." if fashion else "Read from IDX files, the format of MNIST.")
    return bool(sets)


def _read_set(name: str, found: dict[tuple[str, str], Entry]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    for kind in ("images", "labels"):
        if (name, kind) not in found:
            raise VisionLabError(f"The IDX file {name}-{kind} is missing. Bring the images and labels together.")
    pictures, labels = read_idx(found[name, "images"]), read_idx(found[name, "labels"])
    if pictures.ndim == 3:
        pictures = pictures[..., None]
    if pictures.ndim != 4 or pictures.shape[3] not in (1, 3) or labels.shape != pictures.shape[:1]:
        raise VisionLabError(f"The IDX files {name}-images and {name}-labels do not hold one label a picture.")
    if not (np.abs(labels) < 2**31).all() or (labels != labels.round()).any():
        raise VisionLabError(f"The IDX file {name}-labels should hold whole numbers.")
    if pictures.dtype != np.uint8:
        pictures = to_bytes_range(np.nan_to_num(pictures))
    return pictures, labels.astype(np.int64)


def _parse(file: IO[bytes]) -> NDArray[Any]:
    head = file.read(4)
    if len(head) < 4 or head[:2] != b"\0\0" or head[2] not in NUMBER_TYPES or not 1 <= head[3] <= 4:
        raise UnreadableError("not an IDX file")
    shape = [int.from_bytes(file.read(4), "big") for _ in range(head[3])]
    limits.require_picture_count(shape[0])
    numbers = np.dtype(NUMBER_TYPES[head[2]])
    size = math.prod(shape) * numbers.itemsize
    if size > limits.MAX_FILE_BYTES or math.prod(shape[1:3]) > limits.MAX_PIXELS:
        raise VisionLabError(
            f"An IDX file can unpack to {limits.MAX_FILE_BYTES // 2**30} GB, with pictures of "
            f"{limits.MAX_PIXELS // 10**6} megapixels. This one says that it holds more."
        )
    if not size or len(content := file.read(size + 1)) != size:
        raise UnreadableError("not as long as its header says")
    return np.frombuffer(content, numbers).reshape(shape)
