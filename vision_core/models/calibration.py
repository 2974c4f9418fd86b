"""Temperature scaling: one number that makes a model's "80% sure" right about 80 times in 100."""

import math
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat

from vision_core.data.dataset import Indices
from vision_core.workspace import Stored

MOST_CHANGE = 10


class Calibration(Stored):
    temperature: PositiveFloat  # scores are divided by it

    @classmethod
    def fit(cls, scores: NDArray[np.float32], labels: Indices) -> Self:
        """The temperature with the lowest loss, held back by how few the pictures are."""
        count = len(labels)
        below_best = scores.astype(np.float64) - scores.max(axis=1, keepdims=True)
        # Laplace's rule: n right answers in n do not prove certainty, but about (n + 1) / (n + 2).
        doubt = 1 / (count + 2)
        wanted = (1 - doubt) * below_best[np.arange(count), labels].sum() + doubt * below_best.mean(axis=1).sum()

        low, high = -math.log(MOST_CHANGE), math.log(MOST_CHANGE)
        for _ in range(16):
            sharpness = math.exp(middle := (low + high) / 2)
            odds = np.exp(sharpness * below_best)
            expected = ((odds * below_best).sum(axis=1) / odds.sum(axis=1)).sum()
            # The loss's slope. Its last term pulls towards no change, which only few pictures feel.
            slope = sharpness * (expected - wanted) + middle
            low, high = (low, middle) if slope > 0 else (middle, high)
        return cls(temperature=round(math.exp(-(low + high) / 2), 4))


def tempered(probabilities: NDArray[np.float32], temperature: float) -> NDArray[np.float32]:
    """Pictures × classes, as if the scores had been divided by `temperature`. No label changes."""
    if temperature == 1:
        return probabilities
    best = probabilities.argmax(axis=1)
    # In place: with hundreds of classes, fresh memory costs more than the sums do.
    result: NDArray[np.float32] = probabilities / np.take_along_axis(probabilities, best[:, None], axis=1)
    result **= np.float32(1 / temperature)
    result /= result.sum(axis=1, keepdims=True)
    # Rounding can turn a narrow lead into a tie.
    tied = np.flatnonzero(result.argmax(axis=1) != best)
    result[tied, best[tied]] = np.nextafter(result[tied].max(axis=1), np.float32(2))
    return result
