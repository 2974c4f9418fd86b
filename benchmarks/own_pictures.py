"""Time importing and training on photos, beside fastai and a plain Pillow loop.

pip install --editable ".[benchmark]"
python -m benchmarks.own_pictures TRASHNET_ZIP CIFAR_ARCHIVE
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import psutil
from PIL import Image, ImageChops

import vision_core
from vision_core.models.backbones import SMALL, fetch_weights

VISION_LAB = Path(sys.executable).with_name("vision-lab")
SEEDS = (0, 1, 2)


def timed(*command: object) -> tuple[dict, float, float]:
    """A fresh process's last line of JSON, its seconds from start to exit, and its peak memory in MB."""
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - began
        output.seek(0)
        return json.loads(output.readlines()[-1]), seconds, peak / 2**20


def imported(path: Path, name: str) -> tuple[dict, float, float]:
    return timed(VISION_LAB, "import", path, "--name", name, "--json")


def trained(name: str, seed: int = 0) -> tuple[dict, float, float]:
    return timed(VISION_LAB, "train", name, "--seed", seed, "--json")


def against_fastai(archive: Path, unpacked: Path) -> None:
    theirs, their_seconds, _ = timed(sys.executable, Path(__file__).with_name("fastai_usual.py"), unpacked)
    print(f"fastai: {theirs['test_accuracy']:.1%} in {their_seconds:.0f} s")
    for seed in SEEDS:
        name = f"trashnet {seed}"
        receipt, import_seconds, _ = imported(archive, name)
        run, train_seconds, _ = trained(name, seed)
        ratio = their_seconds / (import_seconds + train_seconds)
        print(
            f"seed {seed}: {run['test_accuracy']:.1%} of {run['test_pictures']}; import {import_seconds:.1f} s, "
            f"train {train_seconds:.1f} s; {ratio:.1f} times as fast"
        )
    double_filed = [files for files in receipt["duplicates"] if len({file.split("/")[-2] for file in files}) > 1]
    print("filed under two classes:", double_filed)

    dataset, began = vision_core.open_dataset(name), time.perf_counter()
    vision_core.relabel(name, dataset.ids[dataset.indices("train", label=0)[:10]], dataset.classes[1])
    run, _, _ = trained(name)
    print(f"relabel ten and train again: {time.perf_counter() - began:.1f} s, of which the run {run['seconds']:.1f} s")


def five_a_class(unpacked: Path, scratch: Path) -> None:
    for folder in (unpacked / "train").iterdir():
        (scratch / "five" / folder.name).mkdir(parents=True)
        for path in sorted(folder.iterdir())[:5]:
            shutil.copy(path, scratch / "five" / folder.name)
    imported(scratch / "five", "five")
    run, seconds, _ = trained("five")
    low, high = run["test_interval"]
    print(
        f"five a class: {run['test_accuracy']:.0%} of {run['test_pictures']}, {low:.0%} to {high:.0%}; {seconds:.1f} s"
    )


def growth(photos: list[Path], scratch: Path) -> None:
    """Each photo is rolled to ten positions, which makes 25,000 different ones."""
    folder, made = scratch / "many", 0
    for count in (2_500, 10_000, 25_000):
        for number in range(made, count):
            turn, source = divmod(number, len(photos))
            (folder / photos[source].parent.name).mkdir(parents=True, exist_ok=True)
            with Image.open(photos[source]) as image:
                ImageChops.offset(image, 37 * turn, 51 * turn).save(
                    folder / photos[source].parent.name / f"{number}.jpg"
                )
        made = count
        _, seconds, peak = imported(folder, "many")
        vision_core.delete_dataset("many")
        print(f"{count:,} photos: {seconds:.1f} s, {1000 * seconds / count:.2f} ms each, peak {peak:.0f} MB")


def large_jpegs(photos: list[Path], scratch: Path) -> None:
    """Enlarged photos with sensor-like noise, so that the files are as large as a phone's."""
    noise = Image.effect_noise((3024, 4032), 6).convert("RGB")
    for number, path in enumerate(photos[::25][:100]):
        (scratch / "large" / path.parent.name).mkdir(parents=True, exist_ok=True)
        with Image.open(path) as image:
            enlarged = ImageChops.add(image.resize(noise.size), noise, offset=-128)
        enlarged.save(scratch / "large" / path.parent.name / f"{number}.jpg", quality=92)
    files = list((scratch / "large").glob("*/*"))
    _, ours, _ = imported(scratch / "large", "large")
    height, width, _ = vision_core.open_dataset("large").shape
    began = time.perf_counter()
    for path in files:
        with Image.open(path) as image:
            image.convert("RGB").resize((width, height))
    plain, megabytes = time.perf_counter() - began, sum(path.stat().st_size for path in files) / len(files) / 2**20
    print(f"12-megapixel JPEGs of {megabytes:.1f} MB: {ours:.1f} s against {plain:.1f} s, {plain / ours:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trashnet", type=Path, help="a zip with train and test folders")
    parser.add_argument("cifar", type=Path, help="an archive of CIFAR-10 as 60,000 JPEG files")
    parser.add_argument("--imports-only", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, zipfile.ZipFile(arguments.trashnet) as archive:
        scratch = Path(temporary)
        os.environ["VISION_LAB_HOME"] = str(scratch / "home")
        archive.extractall(scratch / "trashnet")
        unpacked = next((scratch / "trashnet").rglob("train")).parent
        photos = sorted(unpacked.glob("*/*/*.jpg"))

        receipt, seconds, peak = imported(arguments.cifar, "cifar")
        print(f"CIFAR-10: {receipt['counts']} in {seconds:.1f} s, peak {peak:.0f} MB")
        large_jpegs(photos, scratch)
        growth(photos, scratch)
        if not arguments.imports_only:
            # Neither side is charged for its download.
            fetch_weights(SMALL, lambda *_: None)
            subprocess.run(
                [sys.executable, "-c", "import timm; timm.create_model('resnet18.tv_in1k', True)"], check=True
            )
            five_a_class(unpacked, scratch)
            against_fastai(arguments.trashnet, unpacked)


if __name__ == "__main__":
    main()
