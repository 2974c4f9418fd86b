"""Two models that answered the same pictures, and whether the gap between them is more than luck."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

LUCK = 0.05


@dataclass(frozen=True)
class Paired:
    pictures: int
    right_before: int
    right_after: int
    disagreements: int  # pictures that just one of the two got right

    @classmethod
    def of(cls, was_right: NDArray[np.bool_], is_right: NDArray[np.bool_]) -> Self:
        return cls(len(is_right), *(int(mask.sum()) for mask in (was_right, is_right, was_right != is_right)))

    @property
    def gain(self) -> int:
        return self.right_after - self.right_before

    @property
    def only_before(self) -> int:
        return (self.disagreements - self.gain) // 2

    @property
    def only_after(self) -> int:
        return self.disagreements - self.only_before

    @property
    def p_value(self) -> float:
        """McNemar's exact test, two-sided: between equal models, each disagreement is the toss of a coin."""
        from scipy.special import bdtr

        if abs(self.gain) <= 1:  # no split is more even
            return 1.0
        return float(2 * bdtr(min(self.only_before, self.only_after), self.disagreements, 0.5))

    @property
    def beyond_luck(self) -> bool:
        return self.p_value < LUCK

    def verdict(self, before: str, after: str) -> str:
        ahead, behind = (after, before) if self.gain > 0 else (before, after)
        points = 100 * abs(self.gain) / self.pictures
        gap = f"{points:.1f} points" if points >= 0.1 else "less than 0.1 points"
        if self.beyond_luck:
            return f"{ahead} is better than {behind} by {gap}, more than luck explains."
        if self.gain:
            return f"It is too close to call: {ahead} is ahead by {gap}, which luck could explain."
        same = "equally many" if self.disagreements else "the very same"
        return f"It is too close to call: {before} and {after} get {same} pictures right."
