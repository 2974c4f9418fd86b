"""Pictures and collections for the tests to bring."""

import io
import tarfile
import zipfile

import numpy as np
from PIL import Image, ImageDraw

from vision_core import file_names, summarise_dataset
from vision_core.data.dataset import DatasetInfo, Frame, save_dataset


def store(name, classes, pixels, labels, parts):
    _, height, width, channels = pixels.shape
    info = DatasetInfo(name=name, classes=classes, frame=Frame(height=height, width=width, channels=channels))
    save_dataset(info, pixels, labels, parts, groups=np.arange(len(pixels)))


def photo(kind, seed, size=(24, 24)):
    """A disc (kind 0) or a cross (kind 1) on a background that no other seed has."""
    random = np.random.default_rng([kind, seed])
    image = Image.fromarray(random.integers(0, 160, (4, 4, 3), dtype=np.uint8)).resize(size, Image.Resampling.BICUBIC)
    x, y = random.uniform(0.35, 0.65, 2) * size
    reach, draw = min(size) * random.uniform(0.2, 0.3), ImageDraw.Draw(image)
    if kind % 2 == 0:
        draw.ellipse((x - reach, y - reach, x + reach, y + reach), fill="white")
    else:
        draw.rectangle((x - reach, y - reach / 4, x + reach, y + reach / 4), fill="white")
        draw.rectangle((x - reach / 4, y - reach, x + reach / 4, y + reach), fill="white")
    return image


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def class_files(folders, each, size=(24, 24), seed=0):
    """{path: content}, with a different picture in every file."""
    return {
        f"{folder}/{number}.png": encoded(photo(kind, 10_000 * seed + number, size))
        for kind, folder in enumerate(folders)
        for number in range(each)
    }


def as_folder(files, path):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


def as_zip(files, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def as_tar(files, path):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def as_legacy_zip(files, path, encoding):
    """Names as raw bytes with no UTF-8 flag, as macOS and older Windows write them."""

    class Unflagged(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), self.flag_bits

    return as_zip({Unflagged(name): content for name, content in files.items()}, path)


def placed(dataset):
    """{file: (class, part)}"""
    names = file_names(dataset, dataset.indices())
    return {name: (dataset.classes[row["label"]], row["part"]) for name, row in zip(names, dataset.rows, strict=True)}


def skipped(dataset):
    return {note["file"]: note["reason"] for note in summarise_dataset(dataset)["skipped"]}
