"""Exports. A model is handed over only once it has answered as the app does, from picture files."""

import os
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import ExifTags, Image, ImageOps

from vision_core import workspace
from vision_core.data.pictures import SUFFIXES, as_image
from vision_core.data.sources import ARCHIVE_SUFFIX
from vision_core.errors import VisionLabError
from vision_core.models.example import TORCH_EXAMPLE, onnx_example
from vision_core.runs.run import Run

if TYPE_CHECKING:
    from vision_core.models.classifier import Classifier

CHECKED_PICTURES, CHECKED_BY_BACKBONE = 100, 12
# Runtimes add up in different orders.
TOLERANCE = 1e-3

Predict = Callable[[Path], tuple[str, dict[str, float]]]


@dataclass(frozen=True)
class Export:
    file: Path
    example: str = ""  # Python that uses the file
    checked: int = 0  # picture files on which it answered as the app does


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    purpose: str
    write: Callable[[Run, Path], Export]


def export_onnx(run: Run, out: Path) -> Export:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime would report its use to Microsoft
    import onnxruntime

    from vision_core.models.portable import as_onnx

    classifier = run.classifier()
    example = onnx_example(classifier.blueprint.preprocessing)

    def load(model: Path) -> Predict:
        session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        script = model.with_name("example.py")
        script.write_text(example, encoding="utf-8")
        return partial(runpy.run_path(str(script))["predict"], session)

    return Export(out, example, _hand_over(as_onnx(classifier, example), load, run, classifier, out))


def export_torch(run: Run, out: Path) -> Export:
    from vision_core.models.classifier import Classifier
    from vision_core.models.portable import as_safetensors

    classifier = run.classifier()
    content = as_safetensors(classifier, TORCH_EXAMPLE)
    checked = _hand_over(content, lambda model: Classifier.load(model).predict, run, classifier, out)
    return Export(out, TORCH_EXAMPLE, checked)


def require_place(out: str | Path) -> Path:
    """Where to write. Asked before the work, so that a slip in the name costs no wait, and no picture."""
    out = workspace.given_path(out)
    out = out.resolve() if out.is_symlink() else out
    if out.exists() and not out.is_file():
        raise VisionLabError(f"{out} is a folder or a device. Give the name of a file to write.")
    if out.exists() and (out.name.lower().endswith(SUFFIXES) or ARCHIVE_SUFFIX.search(out.name)):
        raise VisionLabError(f"{out} is a picture or an archive, and would be lost. Give a new name to write to.")
    if not out.parent.is_dir():
        raise VisionLabError(f"There is no folder {out.parent} to write {out.name} in.")
    return out


def _hand_over(content: bytes, load: Callable[[Path], Predict], run: Run, app: "Classifier", out: Path) -> int:
    with workspace.scratch_folder() as scratch:
        (scratch / "model").write_bytes(content)
        predict = load(scratch / "model")
        files = _trial_files(run, CHECKED_BY_BACKBONE if app.blueprint.pretrained else CHECKED_PICTURES, scratch)
        for file in files:
            (label, theirs), (_, ours) = predict(file), app.predict(file)
            alike = list(theirs) == list(ours) and np.allclose([*theirs.values()], [*ours.values()], 0, TOLERANCE)
            # In a dead heat either label is the app's.
            if not (alike and ours[label] >= max(ours.values()) - TOLERANCE):
                raise VisionLabError("The exported model did not answer as the app does, so it was not saved.")
    workspace.write_file(out, content)
    return len(files)


def _trial_files(run: Run, count: int, folder: Path) -> list[Path]:
    """Test pictures as they are, and one of them in the forms that a careless reader gets wrong."""
    dataset = run.dataset()
    images = list(map(as_image, dataset.pictures(dataset.showcase("test", count))))
    for number, image in enumerate(images):
        image.save(folder / f"picture-{number}.png", compress_level=1)
    large, sideways = images[0].resize((1200, 900)), Image.Exif()
    sideways[ExifTags.Base.Orientation] = 6
    large.transpose(Image.Transpose.ROTATE_90).save(folder / "picture-turned.jpg", exif=sideways)
    ImageOps.invert(large).save(folder / "picture-negative.jpg")
    large.putalpha(large.convert("L"))
    large.reduce(4).save(folder / "picture-transparent.png")
    return sorted(folder.glob("picture-*"))
