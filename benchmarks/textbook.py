"""Train every textbook recipe, unchanged, on its full dataset, and print the table in docs/textbook.md.

python -m benchmarks.textbook MNIST_FOLDER FASHION_FOLDER CIFAR_ARCHIVE
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np

import vision_core
from vision_core.analysis.published import published
from vision_core.data.classics import CLASSICS, recognise
from vision_core.training.device import pick_hardware
from vision_core.training.estimates import estimate_seconds
from vision_core.training.textbook import TEXTBOOK

PETS = "cats and dogs"
RUNS = [
    *((book.written_for or PETS, {"recipe": name}) for name, book in TEXTBOOK.items()),
    ("fashion-mnist", {"recipe": "fashion-cnn", "optimizer": "sgd"}),
    (PETS, {"recipe": "alexnet", "optimizer": "adam", "learning_rate": 0.0001, "batch_size": 64}),
]


def bring_in(paths: dict[str, Path]) -> None:
    for name, path in paths.items():
        if recognise(vision_core.import_dataset(path, name)) is not CLASSICS[name]:
            raise SystemExit(f"{path} is not the whole of {name}.")
    pets = vision_core.import_dataset(paths["cifar-10"], PETS)
    others = ~np.isin(pets.labels, [pets.classes.index("cat"), pets.classes.index("dog")])
    vision_core.remove_pictures(PETS, pets.ids[others])


def report(dataset: str, settings: dict) -> None:
    run = vision_core.train(dataset, **settings)
    record, outcome, scores = run.record(), run.outcome(), run.scores()
    theirs = published(record.recipe, record.plan, run.dataset())
    estimate = estimate_seconds(record.recipe, run.dataset(), pick_hardware())
    first, *_, last = run.progress().checks[1:]
    print(
        f"| {settings} | {dataset} | {outcome.parameters:,} | {theirs.figure.words if theirs else ''} "
        f"| {scores.accuracy:.2%} | {first.train_loss:.3f} to {last.train_loss:.3f} "
        f"| {outcome.seconds:.0f} s | {estimate:.0f} s |",
        flush=True,
    )
    if theirs and theirs.figure.per_class:
        print("  by class:", ", ".join(f"{score.name} {score.accuracy:.0%}" for score in scores.per_class))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in CLASSICS:
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", nargs="+", choices=TEXTBOOK, default=TEXTBOOK, help="recipes to train")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["VISION_LAB_HOME"] = home
        bring_in({name: getattr(arguments, name) for name in CLASSICS})
        print("| Recipe | Data | Parameters | Published | Test accuracy | Training loss | Time | Estimate |")
        for dataset, settings in RUNS:
            if settings["recipe"] in arguments.only:
                report(dataset, settings | {"seed": arguments.seed})


if __name__ == "__main__":
    main()
