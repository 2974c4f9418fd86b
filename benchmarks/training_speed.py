"""Time to accuracy, and the textbook recipes against the plain loop."""

import json
import math
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn.datasets import load_digits

import vision_core
from benchmarks.baselines import mnist_fast, plain_loop
from benchmarks.textbook import PETS
from vision_core.models.layers import multiplications
from vision_core.training.device import quickest
from vision_core.training.textbook import TEXTBOOK

VISION_LAB = (sys.executable, "-c", "from vision_core.cli import main; main()")
SEEDS = (0, 1, 2)
# Dataset and baseline, with its epochs; then each accuracy to reach, and the share of the baseline's time allowed.
RACES = (
    ("fashion-mnist", "fashion-cnn", 5, {0.91: 1 / 20, 0.93: 1 / 2}),
    ("mnist", "mnist-cnn", 3, {0.993: 1 / 30}),
    ("mnist", "train_mnist_fast", 1, {0.99: 1 / 3}),
    ("cifar-10", "cifar-lenet", 2, {0.8: 1}),
)
# A timed run ends within a few hundredths of its budget, on either side.
MARGIN = 0.97
BUDGETS = (1, 3, 10, 30)
RACE_HEADINGS = "| Data | Baseline | Target | Vision Lab, mean of 3 (each) | Warm | Cold, start to exit | Met |"


def time_to_accuracy() -> None:
    print(RACE_HEADINGS)
    for name, baseline, epochs, targets in RACES:
        dataset = vision_core.open_dataset(name)
        everything = np.setdiff1d(dataset.indices(), dataset.indices("test"))
        theirs, their_seconds = (
            plain_loop(baseline, dataset, everything, epochs)
            if baseline in TEXTBOOK
            else mnist_fast(dataset, everything)
        )
        for accuracy, share in targets.items():
            race(name, f"{baseline}: {theirs:.2%} in {their_seconds:.1f} s", accuracy, share * their_seconds)


def race(name: str, baseline: str, accuracy: float, allowed: float, device: str = "cpu") -> None:
    budget = max(1, MARGIN * allowed)
    outcomes = [vision_core.train(name, seconds=budget, seed=seed, device=device).outcome() for seed in SEEDS]
    ours = statistics.mean(outcome.test_accuracy for outcome in outcomes)
    seconds = statistics.mean(outcome.seconds for outcome in outcomes)
    each = ", ".join(f"{outcome.test_accuracy:.2%}" for outcome in outcomes)
    print(
        f"| {name} | {baseline} | {accuracy:.1%} in {allowed:.2f} s "
        f"| {ours:.2%} ({each}) | {seconds:.2f} s | {_cold(name, budget, device)} "
        f"| {'yes' if ours >= accuracy and seconds <= allowed else 'NO'} |",
        flush=True,
    )


def more_time(photos: Path | None, scratch: Path) -> None:
    """From scratch, on pictures that the rule was not tuned to."""
    digits = load_digits()
    for number, (picture, label) in enumerate(zip(digits.images, digits.target, strict=True)):
        (folder := scratch / "digits" / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray((15 * picture).astype(np.uint8)).save(folder / f"{number}.png")
    names = [vision_core.import_dataset(scratch / "digits", "8 × 8 digits").name, PETS]
    if photos:
        names.append(vision_core.import_dataset(photos, "photos").name)
    print("| Data | Test pictures |", " | ".join(f"{seconds} s" for seconds in BUDGETS), "|")
    for name in names:
        scores = [vision_core.train(name, recipe="scratch", seconds=seconds).scores() for seconds in BUDGETS]
        print(
            f"| {name} | {scores[0].count:,} |", " | ".join(f"{each.accuracy:.1%}" for each in scores), "|", flush=True
        )


def same_recipe_faster(epochs: int = 1, device: str = "cpu") -> None:
    matrix = torch.ones(2048, 2048, device=device)
    products = [lambda: matrix @ matrix]
    if device == "cpu":  # where torch has two libraries for it, and either may be the quicker
        blocked = matrix.to_mkldnn()
        products.append(lambda: torch.nn.functional.linear(blocked, blocked))
    peak = 2 * 2048**3 / min(quickest(product, device, tries=10) for product in products) / 1e9
    print(f"Matrix-product peak in float32: {peak:.0f} GFLOP/s")
    print("| Recipe | Plain loop | Vision Lab | Times as fast | GFLOP/s | Of the peak |")
    ratios = []
    for recipe, book in TEXTBOOK.items():
        dataset = vision_core.open_dataset(book.written_for or PETS)
        theirs, their_seconds = plain_loop(recipe, dataset, dataset.indices("train"), epochs, device)
        run = vision_core.train(dataset.name, recipe=recipe, epochs=epochs, device=device)
        outcome, speed = run.outcome(), _training_flops(run) / 1e9
        ratios.append(their_seconds / outcome.seconds)
        print(
            f"| {recipe} | {theirs:.1%} in {their_seconds:.1f} s "
            f"| {outcome.test_accuracy:.1%} in {outcome.seconds:.1f} s "
            f"| {ratios[-1]:.2f} | {speed:.0f} | {speed / peak:.0%} |",
            flush=True,
        )
    print(f"Geometric mean {math.prod(ratios) ** (1 / len(ratios)):.2f}, least {min(ratios):.2f}")


def _training_flops(run: vision_core.Run) -> float:
    """Operations a second in the training steps. The first layer's input needs no gradient."""
    blueprint = run.record().plan.blueprint
    first = next(place for place, layer in enumerate(blueprint.layers) if layer.kind in ("conv", "dense"))
    forward, spared = (multiplications(blueprint.layers[:end], blueprint.layer_input) for end in (None, first + 1))
    pictures_a_second = statistics.harmonic_mean(check.pictures_per_second for check in run.progress().checks[1:])
    return 2 * (3 * forward - spared) * pictures_a_second


def _cold(name: str, budget: float, device: str) -> str:
    began = time.perf_counter()
    command = [
        *VISION_LAB,
        "train",
        name,
        f"--seconds={budget}",
        f"--seed={len(SEEDS)}",
        f"--device={device}",
        "--json",
    ]
    summary = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return f"{summary['test_accuracy']:.2%} in {time.perf_counter() - began:.1f} s"
