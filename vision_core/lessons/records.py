"""What the results of all lessons have in common."""

from abc import abstractmethod
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from vision_core.analysis.scores import Scores
from vision_core.lessons.pictures import Pictures
from vision_core.training.events import Check
from vision_core.workspace import Frozen

SEEDS = 20
SHOWN_PICTURES = 10

Seed = Annotated[int, Field(ge=0, lt=SEEDS)]


class Result(Frozen):
    """An experiment as far as it has come. With its settings alone, it is one that has not begun."""

    settings: Frozen
    done: float = 0.0  # 1 only when everything is filled in

    @property
    def finished(self) -> bool:
        return self.done == 1

    @abstractmethod
    def notes(self) -> list[str]:
        """What to notice in a finished result, headline first. Every claim rests on its numbers."""


class Curve(Frozen):
    checks: tuple[Check, ...] = ()
    diverged: bool = False


class Marks(Frozen):
    """How a model did on some pictures, and what it said of the first few."""

    accuracy: float
    count: int
    interval: tuple[float, float]
    guesses: tuple[int, ...]

    @classmethod
    def of(cls, pictures: Pictures, probabilities: NDArray[np.float32]) -> Self:
        scores = Scores(pictures.classes, np.arange(len(pictures)), pictures.labels, probabilities)
        return cls(
            accuracy=scores.accuracy,
            count=scores.count,
            interval=scores.interval,
            guesses=tuple(scores.guesses[:SHOWN_PICTURES].tolist()),
        )

    def beats(self, other: Self) -> bool:
        """By more than the luck of which pictures were drawn: their 95% intervals do not meet."""
        return self.interval[0] > other.interval[1]

    @property
    def likely(self) -> str:
        return "{:.1%} – {:.1%}".format(*self.interval)

    def __str__(self) -> str:
        return f"{self.accuracy:.1%}"
