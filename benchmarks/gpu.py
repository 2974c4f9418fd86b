"""Vision Lab beside its baselines on one NVIDIA card. Run nothing else meanwhile.

VISION_LAB_FAST_CUDA=1 python -m benchmarks.gpu MNIST_FOLDER FASHION_FOLDER CIFAR_ARCHIVE
"""

import argparse
import contextlib
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

import vision_core
from benchmarks import training_speed
from benchmarks.baselines import plain_loop
from benchmarks.textbook import bring_in
from vision_core.data.classics import CLASSICS

PARTS = ("recipes", "accuracy", "airbench")


def airbench94(scratch: Path) -> tuple[float, float]:
    """Test accuracy and warm seconds, without test-time augmentation, as Vision Lab predicts."""
    import airbench

    dataset = vision_core.open_dataset("cifar-10")
    test = dataset.indices("test")
    (scratch / "cifar10").mkdir()
    # It downloads the original unless it finds these files.
    for name, indices in (("train", np.setdiff1d(dataset.indices(), test)), ("test", test)):
        pictures, labels = torch.tensor(dataset.pictures(indices)), torch.tensor(dataset.labels[indices])
        content = {"images": pictures, "labels": labels, "classes": list(dataset.classes)}
        torch.save(content, scratch / "cifar10" / f"{name}.pt")
    with contextlib.chdir(scratch):
        for state in ("cold", "warm"):
            began = time.perf_counter()
            model = airbench.train94(tta_level=0, verbose=False)
            torch.cuda.synchronize()
            print(f"airbench94, {state}: {(seconds := time.perf_counter() - began):.2f} s")
        return airbench.evaluate(model, airbench.CifarLoader("cifar10", train=False), tta_level=0), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in CLASSICS:
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        raise SystemExit("This benchmark needs an NVIDIA card.")
    print(torch.cuda.get_device_name(), "with torch", torch.__version__)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VISION_LAB_HOME"] = str(Path(scratch, "home"))
        bring_in({name: getattr(arguments, name) for name in CLASSICS})
        races = []
        if "accuracy" in arguments.only:
            clothes = vision_core.open_dataset("fashion-mnist")
            everything = np.setdiff1d(clothes.indices(), clothes.indices("test"))
            accuracy, seconds = plain_loop("fashion-cnn", clothes, everything, 5, "cuda")
            races.append(("fashion-mnist", f"fashion-cnn: {accuracy:.2%} in {seconds:.1f} s", 0.93, seconds / 10))
            races.append(("mnist", "none", 0.994, 1.0))
        if "airbench" in arguments.only:
            accuracy, seconds = airbench94(Path(scratch))
            races += [("cifar-10", "airbench94", accuracy, share * seconds) for share in (1, 1 / 2)]
            torch.backends.cudnn.benchmark = False  # which it switches on
        if "recipes" in arguments.only:
            training_speed.same_recipe_faster(device="cuda")
        print(training_speed.RACE_HEADINGS)
        for race in races:
            training_speed.race(*race, device="cuda")


if __name__ == "__main__":
    main()
