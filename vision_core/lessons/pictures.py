"""The starter pictures as they were shipped, and what the lessons do to them."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, Self

import numpy as np

from vision_core.data.catalog import STARTER_FOLDER, STARTERS
from vision_core.data.dataset import PARTS, Indices, Part, Pixels

Starter = Literal["fashion-starter", "mnist-starter"]

MARK_INSET = 2  # at the very edge, a white mark would melt into a white page


@dataclass(frozen=True, eq=False)
class Pictures:
    """They take the classes in turn, so the first few are always a fair sample."""

    classes: tuple[str, ...]
    pixels: Pixels
    labels: Indices

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, places: slice | Indices) -> Self:
        return replace(self, pixels=self.pixels[places], labels=self.labels[places])

    def only(self, classes: tuple[str, ...]) -> Self:
        numbers = np.array([classes.index(name) if name in classes else -1 for name in self.classes])
        labels = numbers[self.labels]
        return replace(self, classes=classes, labels=labels)[np.flatnonzero(labels >= 0)]

    def moved(self, pixels: int) -> Self:
        """To the right, with black coming in on the left."""
        padded = np.pad(self.pixels, ((0, 0), (0, 0), (pixels, 0), (0, 0)))
        return replace(self, pixels=padded[:, :, : self.pixels.shape[2]])

    def scrambled(self) -> Self:
        """With the pixels of every picture in the same new order."""
        rows = self.pixels.reshape(len(self), -1)
        order = np.random.default_rng(0).permutation(rows.shape[1])
        return replace(self, pixels=rows[:, order].reshape(self.pixels.shape))

    def marked(self, label: int, size: int, percent: int = 100) -> Self:
        """With a white square in the top left corner of `percent` of one class."""
        places = np.flatnonzero(self.labels == label)
        # Evenly spread, so that the first few pictures show the share too.
        chosen = places[np.arange(len(places)) * percent % 100 < percent]
        pixels, side = self.pixels.copy(), slice(MARK_INSET, MARK_INSET + size)
        pixels[chosen, side, side] = 255
        return replace(self, pixels=pixels)

    def labelled_at_random(self, seed: int) -> Self:
        return replace(self, labels=np.random.default_rng(seed).permutation(self.labels))


@cache
def shipped(name: Starter) -> dict[Part, Pictures]:
    """Read from the package, not the workspace, where the user may have edited them."""
    with np.load(STARTER_FOLDER / f"{name}.npz") as file:
        everything, parts = Pictures(STARTERS[name].classes, file["pixels"], file["labels"]), file["parts"]

    def in_turn(part: int) -> Indices:
        by_class = [(parts == part) & (everything.labels == label) for label in range(len(everything.classes))]
        return np.stack([np.flatnonzero(chosen) for chosen in by_class], axis=1).ravel()

    return {part: everything[in_turn(number)] for number, part in enumerate(PARTS)}
