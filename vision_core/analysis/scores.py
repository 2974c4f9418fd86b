"""Scores, counted over whole pictures from true labels and a model's probabilities."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vision_core.data.dataset import Indices
from vision_core.models.confusion import count_confusion

Z_95 = 1.959963984540054


def likely_range(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays honest for few pictures and for shares near 0 or 1."""
    total = count + Z_95**2
    middle = (share * count + Z_95**2 / 2) / total
    reach = Z_95 * math.sqrt(share * count * (1 - share) + Z_95**2 / 4) / total
    return max(middle - reach, 0.0), min(middle + reach, 1.0)


@dataclass(frozen=True)
class ClassScore:
    """A share of no pictures is None, never 0."""

    name: str
    pictures: int
    right: int
    named: int  # how often the model gave this class as its answer

    @property
    def accuracy(self) -> float | None:
        return self.right / self.pictures if self.pictures else None

    @property
    def precision(self) -> float | None:
        return self.right / self.named if self.pictures and self.named else None

    @property
    def f1(self) -> float | None:
        return 2 * self.right / (self.pictures + self.named) if self.pictures else None


@dataclass(frozen=True, eq=False)
class Scores:
    classes: tuple[str, ...]
    pictures: Indices  # where each scored picture is in its dataset
    labels: Indices
    probabilities: NDArray[np.float32]

    @cached_property
    def guesses(self) -> Indices:
        return np.asarray(self.probabilities.argmax(axis=1))

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        return np.asarray(self.probabilities.max(axis=1))

    @cached_property
    def confusion(self) -> Indices:
        return count_confusion(self.labels, self.guesses, len(self.classes))

    @property
    def mistakes(self) -> Indices:
        """The confusion without its right answers."""
        return self.confusion - np.diag(self.confusion.diagonal())

    @property
    def count(self) -> int:
        return len(self.labels)

    @property
    def right(self) -> int:
        return int(self.confusion.trace())

    @property
    def accuracy(self) -> float:
        return self.right / self.count

    @property
    def interval(self) -> tuple[float, float]:
        return likely_range(self.accuracy, self.count)

    @property
    def baseline(self) -> float:
        """What always guessing the biggest class among these pictures would score."""
        return int(self.confusion.sum(axis=1).max()) / self.count

    @cached_property
    def per_class(self) -> list[ClassScore]:
        counts = self.confusion.sum(axis=1), self.confusion.diagonal(), self.confusion.sum(axis=0)
        return list(map(ClassScore, self.classes, *(column.tolist() for column in counts)))

    @property
    def commonest_mistake(self) -> tuple[int, int] | None:
        """The true class and the guess."""
        mistakes = self.mistakes
        return divmod(int(mistakes.argmax()), len(self.classes)) if mistakes.any() else None

    def ranked(self, label: int | None = None, guess: int | None = None, right: bool | None = None) -> Indices:
        """Places of the pictures that match, mistakes first and the most confident first."""
        is_right = self.guesses == self.labels
        order = np.lexsort((-self.confidence, is_right))
        for values, wanted in ((self.labels, label), (self.guesses, guess), (is_right, right)):
            if wanted is not None:
                order = order[values[order] == wanted]
        return order
