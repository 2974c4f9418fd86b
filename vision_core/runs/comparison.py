"""Two runs on the same test pictures: which is better, how sure that is, and where they part."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vision_core.analysis.paired import Paired
from vision_core.analysis.scores import ClassScore
from vision_core.data.dataset import Indices
from vision_core.data.names import counted
from vision_core.runs.differences import differing_settings
from vision_core.runs.ranking import require_same_data
from vision_core.runs.records import Outcome
from vision_core.runs.run import Run

# Timed runs always differ a little in their steps. Beyond this ratio it can explain a gap.
UNEVEN_STEPS = 1.2


@dataclass(frozen=True, eq=False)
class Side:
    """A run's test answers without their probabilities, which can take 100 MB."""

    run: Run
    outcome: Outcome
    steps: int
    pictures: Indices
    guesses: Indices
    right: NDArray[np.bool_]
    per_class: list[ClassScore]

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())


@dataclass(frozen=True, eq=False)
class Comparison:
    sides: tuple[Side, Side]
    settings: dict[str, list[str]]  # only those that differ

    @cached_property
    def paired(self) -> Paired:
        return Paired.of(*(side.right for side in self.sides))

    @property
    def difference(self) -> float:
        """The second run's test accuracy less the first's, from -1 to 1."""
        return self.paired.gain / self.paired.pictures

    @property
    def p_value(self) -> float:
        return self.paired.p_value

    @property
    def verdict(self) -> str:
        return self.paired.verdict("A", "B")

    def only_right(self, side: int) -> Indices:
        """Places among the test pictures of those that this side gets right and the other wrong."""
        return np.flatnonzero(self.sides[side].right & ~self.sides[1 - side].right)

    def evidence(self, first: str = "A", second: str = "B") -> str:
        paired = self.paired
        chance = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3g}"
        return (
            f"On the same {counted(paired.pictures, 'test picture')}, {first} alone is right on {paired.only_before:,} "
            f"and {second} alone on {paired.only_after:,} ({chance})."
        )

    def cautions(self, first: str = "A", second: str = "B") -> list[str]:
        steps = [side.steps for side in self.sides]
        uneven = self.settings.keys() <= {"Seed"} and max(steps) > UNEVEN_STEPS * min(steps)
        lines = [
            "They differ only in their seed, so any gap between them shows how much a seed can matter."
            if self.settings.keys() == {"Seed"} and not uneven
            else "This covers the luck of which pictures were tested, not the luck of the seed. "
            "To see that, train again with other seeds."
        ]
        if uneven:
            lines.append(
                f"{first} took {steps[0]:,} steps and {second} took {steps[1]:,}, which can explain a gap. "
                "A timed run gets less done on a busy computer."
            )
        before, after = (side.outcome.validation_accuracy for side in self.sides)
        if (after - before) * self.difference < 0:
            ahead = second if after > before else first
            lines.append(f"On the validation pictures {ahead} is ahead. Choose between runs by validation.")
        return lines

    def as_json(self) -> dict[str, Any]:
        first, second = self.sides
        return {
            "runs": [side.run.id for side in self.sides],
            "difference": self.difference,
            "p_value": self.p_value,
            "beyond_luck": self.paired.beyond_luck,
            "verdict": self.verdict,
            "cautions": self.cautions(),
            "test_pictures": self.paired.pictures,
            "only_right": [self.paired.only_before, self.paired.only_after],
            "test_accuracy": [side.accuracy for side in self.sides],
            "validation_accuracy": [side.outcome.validation_accuracy for side in self.sides],
            "per_class_difference": {
                before.name: (after.right - before.right) / before.pictures if before.pictures else None
                for before, after in zip(first.per_class, second.per_class, strict=True)
            },
            "settings": self.settings,
        }


def compare_runs(first: Run, second: Run) -> Comparison:
    records = [first.record(), second.record()]
    require_same_data(records)
    return Comparison((side_of(first), side_of(second)), differing_settings(records))


def side_of(run: Run) -> Side:
    return _read_side(run, run.outcome(), run.folder)


@lru_cache(maxsize=16)
def _read_side(run: Run, outcome: Outcome, _folder: Path) -> Side:
    scores = run.scores(calibrated=False)
    steps = max((check.step for check in run.scored_progress().checks), default=outcome.step)
    return Side(run, outcome, steps, scores.pictures, scores.guesses, scores.guesses == scores.labels, scores.per_class)
