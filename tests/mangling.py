"""Seeded damage to files and lines, and sound samples of each kind that Vision Lab reads by itself."""

import gzip
import io
import json
import pickle
import struct
import tarfile
import zipfile

import numpy as np
from made_up import as_zip, class_files

NUMBERS = [b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\0\0\0\1", b"\x80"]
VALUES = [None, True, -1, 0, 1, 2, 7, 10**9, 10**30, 0.5, -1e300, "", "x", "../x", [], {}, [0], ["x"], "\0"]
WORDS = [*"019-.,;=/ek\"'\\\0 ٣²", "", "1e400", "nan", "99999999999", "9" * 5000, " p9", " s0", "auto", "{}", "%s"]


def mangled(content, chance):
    """Headers are at the ends, so most of the damage is too."""
    content = bytearray(content)
    for _ in range(chance.choice((1, 1, 2, 5))):
        reach = min(len(content), chance.choice((16, 200, len(content)))) or 1
        place = chance.choice((chance.randrange(reach), max(0, len(content) - 1 - chance.randrange(reach))))
        length = chance.choice((1, 1, 4, 30))
        match chance.randrange(6):
            case 0:
                del content[place:]
            case 1:
                del content[place : place + length]
            case 2:
                content[place:place] = content[place : place + length]
            case 3:
                number = chance.choice(NUMBERS)
                content[place : place + len(number)] = number
            case 4:
                content[place : place + 1] = bytes([chance.choice(b'",;\t\r\n/.019')])
            case 5:
                content[place : place + 1] = chance.randbytes(1)
    return bytes(content)


def mangled_file(name, content, chance):
    """Records and arrays mostly stay well formed, to get past their parsers."""
    if name.endswith(".json") and chance.random() < 0.8:
        holder = record = json.loads(content)
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.85):
                break
            holder = holder[key]
        if chance.random() < 0.2:
            del holder[key]
        else:
            holder[key] = chance.choice(VALUES)
        return json.dumps(record).encode()
    if name.endswith(".npy") and chance.random() < 0.4:
        array = np.load(io.BytesIO(content))
        others = [array[:0], array[1:], array[None], array.ravel()[0], np.zeros(array.shape, "U1"), np.ones(3)]
        np.save(file := io.BytesIO(), chance.choice(others))
        return file.getvalue()
    return mangled(content, chance)


def mangled_line(line, chance):
    for _ in range(chance.choice((1, 1, 3))):
        place = chance.randrange(len(line) + 1)
        line = line[:place] + chance.choice(WORDS) + line[place + chance.choice((0, 1, 1, 4)) :]
    return line


def collections():
    """{kind: {file name: content}}. The first file of each is the one to damage."""
    import pyarrow.parquet

    pixels, labels = np.random.default_rng(0).integers(0, 256, (6, 3072), np.uint8), [0, 1] * 3
    images = b"\0\0\x08\x03" + struct.pack(">3I", 6, 4, 4) + pixels[:, :16].tobytes()
    numbers = b"\0\0\x08\x01" + struct.pack(">I", 6) + bytes(labels)
    pictures = class_files(["a", "b"], 3, (8, 8))
    flat = {f"{number}.png": content for number, content in enumerate(pictures.values())}
    rows = "".join(f'{name},"{label}",train\r\n' for name, label in zip(flat, labels, strict=True))
    table = pyarrow.table({"image": [{"bytes": content} for content in flat.values()], "label": labels})
    names = {"huggingface": json.dumps({"info": {"features": {"label": {"names": ["a", "b"]}}}})}
    pyarrow.parquet.write_table(table.replace_schema_metadata(names), parquet := io.BytesIO())
    with tarfile.open(fileobj=(tar := io.BytesIO()), mode="w") as archive:
        for name, content in pictures.items():
            member = tarfile.TarInfo(f"é/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    undated = {zipfile.ZipInfo(name): content for name, content in pictures.items()}
    images_name, labels_name = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"
    return {
        "IDX pictures": {images_name: images, labels_name: numbers},
        "IDX labels": {labels_name: numbers, images_name: images},
        "IDX, gzipped": {images_name: gzip.compress(images, mtime=0), labels_name: numbers},
        "CIFAR, binary": {"test_batch.bin": np.column_stack([np.uint8(labels), pixels]).tobytes()},
        "CIFAR, pickled": {"test_batch": pickle.dumps({b"data": pixels, b"labels": labels}, 3)},
        "Parquet": {"train.parquet": parquet.getvalue()},
        "table": {"labels.csv": f"file,label,part\r\n{rows}".encode(), **flat},
        "zip": {"all.zip": as_zip(undated, io.BytesIO()).getvalue()},
        "tar": {"all.tar": tar.getvalue().rstrip(b"\0") + bytes(512)},
        "tar, gzipped": {"all.tgz": gzip.compress(tar.getvalue(), mtime=0)},
    }
