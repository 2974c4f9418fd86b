"""An export answers as the app does, somewhere else."""

import json
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from dashboard import ROOT
from made_up import as_folder, class_files, encoded
from PIL import Image, ImageOps
from test_ink import on_page
from test_predicting import command, files_of  # noqa: F401

import vision_core
from vision_core import VisionLabError
from vision_core.data.pictures import as_image
from vision_core.models import portable
from vision_core.models.classifier import Classifier
from vision_core.models.example import onnx_example
from vision_core.training.scratch import scratch_preprocessing

# Runs the example as a user does, then asks it for its probabilities too. A module that is None cannot be imported.
ELSEWHERE = """
import json, runpy, sys
sys.modules.update(vision_core=None, torch=None, pydantic=None)
sys.argv.pop(0)
example = runpy.run_path(sys.argv[0], run_name="__main__")
model = example["onnxruntime"].InferenceSession(sys.argv[1])
print(json.dumps([example["predict"](model, file)[1] for file in sys.argv[2:]]))
"""


def awkward_files(image):
    large, exif = image.resize((1500, 1000)), Image.Exif()
    exif[0x0112] = 8
    grey, veiled = np.asarray(image.convert("L")), image.convert("RGBA")
    veiled.putalpha(ImageOps.invert(image.convert("L")))
    return {
        "turned.jpg": encoded(large.transpose(Image.Transpose.ROTATE_270), "JPEG", exif=exif),
        "cmyk.jpg": encoded(large.convert("CMYK"), "JPEG"),
        "transparent.png": encoded(veiled),
        "deep.png": encoded(Image.fromarray(grey.astype(np.uint16) * 257)),
        "float.tif": encoded(Image.fromarray(grey.astype(np.float32) / 255), "TIFF"),
        "film.gif": encoded(image, "GIF", save_all=True, append_images=[ImageOps.invert(image)]),
        "phone.heic": encoded(image.resize((96, 64)), "HEIF"),
        "wide": encoded(image.resize((900, 90)), "WEBP"),
    }


def assert_onnx_answers_as_the_app(run, files, folder):
    model = vision_core.export(run.id, "onnx", folder / "model.onnx").file
    notes = {note.key: note.value for note in onnx.load(model).metadata_props}
    assert json.loads(notes["classes"]) == list(run.dataset().classes)
    assert os.fsencode(ROOT) not in model.read_bytes()
    (folder / "example.py").write_text(notes["example"], encoding="utf-8")

    answers = list(vision_core.predict(run.id, as_folder(files, folder / "files")))
    assert len(answers) == len(files)
    arguments = ["-I", "-X", "utf8", "-c", ELSEWHERE, "example.py", model, *(answer.file for answer in answers)]
    *labels, shares = subprocess.check_output([sys.executable, *arguments], cwd=folder, encoding="utf-8").splitlines()
    assert labels == [answer.label for answer in answers]
    theirs = [list(row.values()) for row in json.loads(shares)]
    assert np.allclose(theirs, [answer.probabilities for answer in answers], atol=1e-3)
    return answers


def test_onnx_from_scratch_reads_test_pictures_awkward_files_and_ink(tmp_path):
    run, random = vision_core.train("mnist-starter", epochs=1), np.random.default_rng(0)
    dataset = run.dataset()
    digits = dataset.pictures(dataset.showcase("test", 3))
    pages = {
        f"{paper}.img": on_page(digit, random, None, paper)
        for digit, paper in zip(digits, ("pad", "chalk", "photo"), strict=True)
    }
    assert_onnx_answers_as_the_app(
        run, files_of(dataset, "test", 200) | pages | awkward_files(as_image(digits[2])), tmp_path
    )


def test_a_frozen_backbone_travels_in_both_formats(bring, weights, command, tmp_path, monkeypatch):  # noqa: F811
    dataset = bring(class_files(['"""; 猫', "=A1"], 12, size=(120, 90)), fit="pad")
    run = vision_core.train(dataset.name)
    image = as_image(dataset.pictures(dataset.indices("test"))[0])
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (90, 120, 3), np.uint8))
    files = files_of(dataset, "test") | awkward_files(image) | {"z-noise.png": encoded(noise)}
    answers = assert_onnx_answers_as_the_app(run, files, tmp_path)
    assert (answers[0].unfamiliar, answers[-1].unfamiliar) == (False, True)

    model, example = tmp_path / "model.safetensors", tmp_path / "torch_example.py"
    _, output, _ = command("export", run.id, "--format", "torch", "--out", model, "--example", example, "--json")
    assert json.loads(output)["file"] == str(model)

    monkeypatch.setenv("VISION_LAB_HOME", str(tmp_path / "another computer"))
    label, probabilities = vision_core.load_model(model).predict(answers[-1].file)
    assert (label, probabilities) == (
        answers[-1].label,
        pytest.approx(answers[-1].as_json()["probabilities"], abs=1e-4),
    )
    monkeypatch.setattr(sys, "argv", [example, model, *(answer.file for answer in answers)])
    printed = []
    exec(example.read_text(encoding="utf-8"), {"print": printed.append})
    assert printed == [answer.label for answer in answers]
    # Fetching weights would have left a lock there.
    assert not (tmp_path / "another computer").exists()


def test_an_export_that_answers_differently_is_not_handed_over(small, tmp_path, monkeypatch):
    run, out, write = vision_core.train(small, epochs=1), tmp_path / "model", portable.as_safetensors
    out.write_bytes(b"an earlier export")

    def without_calibration(classifier, example):
        return write(Classifier(classifier.blueprint, classifier.network.state_dict()), example)

    monkeypatch.setattr(portable, "as_safetensors", without_calibration)
    with pytest.raises(VisionLabError, match="did not answer as the app does"):
        vision_core.export(run.id, "torch", out)
    assert out.read_bytes() == b"an earlier export"
    with pytest.raises(VisionLabError, match="that Vision Lab exported"):
        vision_core.load_model(out)


@pytest.mark.parametrize("name", ["mnist-starter", "fashion-starter"])
def test_the_example_defines_every_name_that_it_uses(name):
    example = onnx_example(scratch_preprocessing(vision_core.open_dataset(name)))
    ruff = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", "-"]
    assert subprocess.run(ruff, input=example.encode()).returncode == 0
    assert ("scipy" in example) == (name == "mnist-starter")
