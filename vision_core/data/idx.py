"""The IDX files that MNIST and Fashion-MNIST come in."""

import gzip
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vision_core.errors import VisionLabError

NUMBER_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_idx(path: Path) -> NDArray[Any]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if len(content) < 4 or content[:2] != b"\0\0" or content[2] not in NUMBER_TYPES:
        raise VisionLabError(f"{path.name} is not an IDX file.")
    start = 4 + 4 * content[3]
    shape = [int.from_bytes(content[at : at + 4], "big") for at in range(4, start, 4)]
    numbers = np.dtype(NUMBER_TYPES[content[2]])
    if len(content) != start + math.prod(shape) * numbers.itemsize:
        raise VisionLabError(f"{path.name} is not as long as its header says. Fetch it again.")
    return np.frombuffer(content, numbers, offset=start).reshape(shape)
