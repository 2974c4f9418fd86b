"""IDX files and CIFAR-10's archives."""

import gzip
import io
import pickle
import struct
from functools import partial

import numpy as np
import pytest
from made_up import as_folder, as_tar

from vision_core import VisionLabError, import_dataset
from vision_core.data.idx import read_idx
from vision_core.data.sources import Entry

CODES = {"B": 0x08, "b": 0x09, "h": 0x0B, "i": 0x0C, "f": 0x0D, "d": 0x0E}


def idx_bytes(values, letter="B"):
    header = bytes([0, 0, CODES[letter], values.ndim]) + struct.pack(f">{values.ndim}I", *values.shape)
    return header + struct.pack(f">{values.size}{letter}", *values.ravel().tolist())


def read(content):
    return read_idx(Entry(("file",), len(content), partial(io.BytesIO, content)))


@pytest.mark.parametrize("letter", CODES)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_number_type_is_read(letter, pack):
    values = np.random.default_rng(CODES[letter]).integers(0, 127, (4, 3, 5))
    assert read(pack(idx_bytes(values, letter))).tolist() == values.tolist()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_cut_off_anywhere_is_refused(pack):
    whole = pack(idx_bytes(np.ones((2, 3, 3), dtype=int)))
    for length in range(len(whole)):
        with pytest.raises(VisionLabError, match="Fetch it again"):
            read(whole[:length])


def test_a_header_that_promises_too_much_is_refused_unread():
    with pytest.raises(VisionLabError, match="250,000"):
        read(bytes([0, 0, 8, 3]) + struct.pack(">3I", 2**31, 28, 28))


@pytest.mark.parametrize(("pack", "ending"), [(bytes, "-ubyte"), (gzip.compress, "-ubyte.gz"), (bytes, "-ubyte.gz")])
def test_the_four_idx_files_are_a_dataset(tmp_path, clothes, pack, ending):
    pixels, labels = clothes[0][:300], clothes[1][:300]
    files = {}
    for name, chosen in (("train", slice(200)), ("t10k", slice(200, 300))):
        files[f"{name}-images-idx3{ending}"] = pack(idx_bytes(pixels[chosen, ..., 0]))
        files[f"{name}-labels-idx1{ending}"] = pack(idx_bytes(labels[chosen]))
    dataset = import_dataset(as_folder(files, tmp_path / "idx"), "packed")
    test = dataset.indices("test")
    assert dataset.classes == tuple("0123456789")
    assert dataset.info.never_mirror
    assert np.array_equal(dataset.pictures(test), pixels[200:])
    assert np.array_equal(dataset.labels[test], labels[200:])
    assert len(dataset.indices("train")) + len(dataset.indices("validation")) == 200

    (tmp_path / "idx" / f"t10k-labels-idx1{ending}").unlink()
    with pytest.raises(VisionLabError, match="t10k-labels is missing"):
        import_dataset(tmp_path / "idx", "again")


def python_2_batch(planes, labels):
    """The opcodes that Python 2 and an old NumPy wrote, as in the published archive."""

    def text(content):
        return b"T" + struct.pack("<I", len(content)) + content

    array = b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85" + text(b"b") + b"\x87R"
    number_type = b"cnumpy\ndtype\n" + text(b"u1") + b"K\x00K\x01\x87R(K\x03" + text(b"|") + b"NNNK\x00K\x00K\x00tb"
    state = (
        b"(K\x01K" + bytes([len(planes)]) + b"M\x00\x0c\x86" + number_type + b"\x89" + text(planes.tobytes()) + b"tb"
    )
    numbers = b"](" + b"".join(b"K" + bytes([label]) for label in labels) + b"e"
    return b"\x80\x02}(" + text(b"data") + array + state + text(b"labels") + numbers + b"u."


@pytest.mark.parametrize("version", ["binary", "python 2", "python 3"])
def test_cifar_10s_archives_are_read(tmp_path, version):
    pictures = np.random.default_rng(0).integers(0, 256, (2, 40, 32, 32, 3), dtype=np.uint8)
    labels, files = list(range(10)) * 4, {}
    for name, batch in zip(("data_batch_1", "test_batch"), pictures, strict=True):
        planes = batch.transpose(0, 3, 1, 2).reshape(40, -1)
        if version == "binary":
            files[f"cifar/{name}.bin"] = np.column_stack([labels, planes]).astype(np.uint8).tobytes()
        elif version == "python 2":
            files[f"cifar/{name}"] = python_2_batch(planes, labels)
        else:
            files[f"cifar/{name}"] = pickle.dumps({b"data": planes, b"labels": labels}, protocol=2)
    dataset = import_dataset(as_tar(files, tmp_path / "cifar.tar.gz"), "cifar")
    test = dataset.indices("test")
    assert (dataset.classes[0], dataset.classes[9]) == ("airplane", "truck")
    assert np.array_equal(dataset.pictures(test), pictures[1])
    assert dataset.labels[test].tolist() == labels


def test_a_pickle_is_never_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    with pytest.raises(VisionLabError, match="not a batch of CIFAR-10"):
        import_dataset(as_tar({"data_batch_1": pickle.dumps(Touch())}, tmp_path / "a.tgz"), "cifar")
    assert not (tmp_path / "touched").exists()
