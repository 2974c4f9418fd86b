"""Draw a starter set from the four official IDX files of MNIST or Fashion-MNIST.

python scripts/draw_starter.py fashion-starter FOLDER
"""

import argparse
from pathlib import Path

import numpy as np

from vision_core.data.catalog import STARTER_FOLDER, STARTERS
from vision_core.data.copies import copy_groups
from vision_core.data.dataset import TEST, TRAIN, VALIDATION
from vision_core.data.idx import read_idx
from vision_core.data.splits import carve

SEED = 0
TRAINING_PER_CLASS = 1000
TEST_PER_CLASS = 200
VALIDATION_SHARE = 0.1


def read_both(folder: Path, kind: str) -> list[np.ndarray]:
    return [read_idx(next(folder.glob(f"{prefix}-{kind}*"))) for prefix in ("train", "t10k")]


def draw(candidates: np.ndarray, labels: np.ndarray, per_class: int) -> np.ndarray:
    shuffled = np.random.default_rng(SEED).permutation(candidates)
    return np.sort(np.concatenate([shuffled[labels[shuffled] == label][:per_class] for label in range(10)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=STARTERS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()

    pictures = read_both(arguments.folder, "images")
    pixels = np.concatenate(pictures)[..., None]
    labels = np.concatenate(read_both(arguments.folder, "labels")).astype(np.int64)
    everything = np.arange(len(labels))
    groups = copy_groups(pixels)

    # The test sample is drawn first and freely, so that it stands for the official test set.
    test = draw(everything[len(pictures[0]) :], labels, TEST_PER_CLASS)
    official_training = everything[: len(pictures[0])]
    unlike_test = official_training[~np.isin(groups[official_training], groups[test])]
    training = draw(unlike_test, labels, TRAINING_PER_CLASS)

    chosen = np.concatenate([training, test])
    parts = np.repeat([TRAIN, TEST], [len(training), len(test)])
    parts[carve(labels[training], groups[training], VALIDATION_SHARE, SEED)] = VALIDATION
    np.savez_compressed(
        STARTER_FOLDER / f"{arguments.name}.npz", pixels=pixels[chosen], labels=labels[chosen], parts=parts
    )
    print(f"{len(official_training) - len(unlike_test)} near-copies of test pictures were passed over.")
    print("Train, validation, test:", np.bincount(parts))


if __name__ == "__main__":
    main()
