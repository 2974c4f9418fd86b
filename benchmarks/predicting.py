"""Measure "unfamiliar", calibration, exports and the drawing pad on real data.

python -m benchmarks.predicting MNIST_FOLDER FASHION_MNIST_FOLDER TRASHNET_ZIP CIFAR_ARCHIVE
"""

import argparse
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from itertools import islice
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import vision_core
from benchmarks.training_speed import VISION_LAB
from tests.dashboard import Dashboard, launch_chromium, press
from tests.handwriting import DIGITS, draw
from vision_core import Run
from vision_core.analysis.scores import Scores
from vision_core.data.pictures import as_image

# From each lift of the pen to the next change in the answer, by the browser's clock.
STOPWATCH = """() => {
  addEventListener("pointerup", () => { window.lifted = performance.now(); window.took = null; }, true);
  new MutationObserver(() => { window.took ??= performance.now() - window.lifted; })
    .observe(document.querySelector(".st-key-answer"), { subtree: true, childList: true, characterData: true });
}"""


def predicted(run: Run, folder: Path) -> list[dict]:
    return json.loads(subprocess.check_output([*VISION_LAB, "predict", run.id, folder, "--json"]))


def unfamiliar(rows: list[dict]) -> str:
    return f"{np.mean([row['unfamiliar'] for row in rows]):.1%} of {len(rows):,}"


def calibration_error(scores: Scores) -> float:
    """The mean gap between confidence and accuracy, over 15 bands of confidence."""
    gaps = np.bincount((scores.confidence * 15).astype(int), scores.confidence - (scores.guesses == scores.labels))
    return float(np.abs(gaps).sum() / scores.count)


def as_files(name: str, folder: Path) -> Path:
    dataset = vision_core.open_dataset(name)
    test = dataset.indices("test")
    for index, picture in zip(test, dataset.pictures(test), strict=True):
        path = folder / str(dataset.labels[index]) / f"{index}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        as_image(picture).save(path)
    return folder


def measure(title: str, run: Run, own: Path, outsiders: dict[str, Path], scratch: Path) -> None:
    rows, scores = predicted(run, own), run.scores()
    right = sum(row["label"] == Path(row["file"]).parent.name for row in rows)
    print(f"{title}: Results {scores.right} of {scores.count}; predict {right} of {len(rows)}")
    before, after = calibration_error(run.scores(calibrated=False)), calibration_error(scores)
    print(f"  calibration error {before:.1%} before, {after:.1%} after; temperature {run.classifier().temperature}")
    print(f"  unfamiliar: its own test pictures {unfamiliar(rows)}")
    for name, folder in outsiders.items():
        print(f"  unfamiliar: {name} {unfamiliar(predicted(run, folder))}")

    files = [os.path.relpath(row["file"], own) for row in rows]
    for kind in ("onnx", "torch"):
        model, example, began = scratch / "model", scratch / "example.py", time.perf_counter()
        example.unlink(missing_ok=True)
        export = [*VISION_LAB, "export", run.id, "--format", kind, "--out", model, "--example", example]
        subprocess.run(export, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - began
        labels = subprocess.check_output([sys.executable, example, model, *files], cwd=own, text=True).splitlines()
        same = sum(label == row["label"] for label, row in zip(labels, rows, strict=True))
        print(f"  {kind}: {same} of {len(rows)} labels equal; {model.stat().st_size / 1e6:.1f} MB in {seconds:.0f} s")


def drawing(run: Run, home: Path) -> None:
    with sync_playwright() as playwright, launch_chromium(playwright) as browser, Dashboard(home) as dashboard:
        tab = browser.new_page(viewport={"width": 1440, "height": 1000})
        tab.goto(f"{dashboard.url}/try-it?run={run.id}")
        answer, right, times = tab.locator(".st-key-answer"), 0, []
        tab.get_by_text("Draw on the pad").wait_for(timeout=120_000)
        tab.evaluate(STOPWATCH)
        for place in ((0.15, 0.15, 0.7), (0.05, 0.05, 0.25), (0.6, 0.6, 0.35)):
            for digit in DIGITS:
                draw(tab, digit, *place)
                tab.wait_for_timeout(1500)
                right += f"It says {digit}." in answer.inner_text()
                # The answer to a first stroke could stop the clock for the second.
                times += [tab.evaluate("window.took")] * (len(DIGITS[digit]) == 1)
                press(tab, "Clear")
                tab.get_by_text("Draw on the pad").wait_for()
        print(f"drawn: {right} of {3 * len(DIGITS)} right; median {np.median(times):.0f} ms, most {max(times):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("mnist", "fashion", "trashnet", "cifar"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        os.environ["VISION_LAB_HOME"] = str(scratch / "home")
        for name, source in (
            ("digits", arguments.mnist),
            ("clothes", arguments.fashion),
            ("trash", arguments.trashnet),
        ):
            vision_core.import_dataset(source, name)
        digits, clothes = (as_files(name, scratch / name) for name in ("digits", "clothes"))
        with zipfile.ZipFile(arguments.trashnet) as archive:
            archive.extractall(scratch / "trash")
        photos = next((scratch / "trash").rglob("test"))
        with tarfile.open(arguments.cifar) as archive:
            test = (member for member in archive if member.isfile() and "/test/" in member.name)
            archive.extractall(scratch / "cifar", islice(test, 0, None, 10), filter="data")

        run = vision_core.train("digits")
        measure("MNIST", run, digits, {"Fashion-MNIST": clothes, "TrashNet": photos}, scratch)
        drawing(run, scratch / "home")
        measure("TrashNet", vision_core.train("trash"), photos, {"CIFAR-10": scratch / "cifar"}, scratch)


if __name__ == "__main__":
    main()
