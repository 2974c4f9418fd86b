import gzip
import struct

import numpy as np
import pytest

from vision_core import VisionLabError
from vision_core.data.idx import read_idx

CODES = {"B": 0x08, "b": 0x09, "h": 0x0B, "i": 0x0C, "f": 0x0D, "d": 0x0E}


def idx_bytes(values, letter="B"):
    header = bytes([0, 0, CODES[letter], values.ndim]) + struct.pack(f">{values.ndim}I", *values.shape)
    return header + struct.pack(f">{values.size}{letter}", *values.ravel().tolist())


@pytest.mark.parametrize("letter", CODES)
@pytest.mark.parametrize("zipped", [False, True])
def test_every_number_type_is_read(tmp_path, letter, zipped):
    values = np.random.default_rng(CODES[letter]).integers(0, 127, (4, 3, 5))
    path = tmp_path / ("a.gz" if zipped else "a")
    path.write_bytes((gzip.compress if zipped else bytes)(idx_bytes(values, letter)))
    assert read_idx(path).tolist() == values.tolist()


def test_a_file_cut_off_anywhere_is_refused(tmp_path):
    whole = idx_bytes(np.ones((2, 3, 3), dtype=int))
    for length in range(len(whole)):
        (tmp_path / "a").write_bytes(whole[:length])
        with pytest.raises(VisionLabError):
            read_idx(tmp_path / "a")
