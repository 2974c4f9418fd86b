"""Draw a starter set from the four official IDX files of MNIST or Fashion-MNIST.

python scripts/draw_starter.py fashion-starter FOLDER
"""

import argparse
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from vision_core.data.catalog import STARTER_FOLDER, STARTERS
from vision_core.data.copies import copy_groups, fingerprints
from vision_core.data.dataset import TEST, TRAIN
from vision_core.data.idx import read_idx
from vision_core.data.sources import entries_at
from vision_core.data.splits import assign_parts

SEED = 0
TRAINING_PER_CLASS = 1000
TEST_PER_CLASS = 200


def read_both(folder: Path, kind: str) -> list[np.ndarray]:
    files = {entry.name.partition("-idx")[0]: entry for entry in entries_at(folder, "utf-8", ExitStack())}
    return [read_idx(files[f"{prefix}-{kind}"]) for prefix in ("train", "t10k")]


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
    groups = copy_groups(fingerprints(pixels), labels, area=28 * 28)

    # The test sample is drawn first and freely, so that it stands for the official test set.
    test = draw(everything[len(pictures[0]) :], labels, TEST_PER_CLASS)
    official_training = everything[: len(pictures[0])]
    unlike_test = official_training[~np.isin(groups[official_training], groups[test])]
    training = draw(unlike_test, labels, TRAINING_PER_CLASS)

    chosen = np.concatenate([training, test])
    given = np.repeat([TRAIN, TEST], [len(training), len(test)])
    groups = np.unique(groups[chosen], return_inverse=True)[1]
    parts = assign_parts(labels[chosen], groups, given)
    path = STARTER_FOLDER / f"{arguments.name}.npz"
    np.savez_compressed(path, pixels=pixels[chosen], labels=labels[chosen], parts=parts, groups=groups)
    print(f"{len(official_training) - len(unlike_test)} near-copies of test pictures were passed over.")
    print("Train, validation, test:", np.bincount(parts))


if __name__ == "__main__":
    main()
