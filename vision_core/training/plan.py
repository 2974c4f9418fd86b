"""A recipe with every choice made. A plan and a dataset decide a run completely.

A run is one stage, plus one each time it is trained further. In a stage the learning rate goes through
its schedule once. A stage is cut into legs: each covers an equal share of the schedule and ends with a
validation check. A timed stage lets the clock choose the number of steps in each leg, and when the run
ends those numbers are written down in place of the time, so the plan repeats without a clock.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np

from vision_core.data.dataset import PARTS, Dataset
from vision_core.models.blueprint import Blueprint
from vision_core.training.events import Check
from vision_core.training.recipe import USUAL_MOMENTUM, OptimizerName, Recipe, Schedule
from vision_core.workspace import Frozen

Device = Literal["cuda", "mps", "cpu"]  # in order of preference

FIRST_TIMED_STEPS = 3
FIRST_LEG_CAUTION = 0.7
MOST_LEGS = 200
LEAST_LEG_STEPS = 10
CHECKS_PER_SECOND = 3
# Classes count as at least this share of the biggest, or naming the biggest every time would pay.
LEAST_CLASS_SHARE = 1 / 3
# A trained model is spoiled by the rate that suits an untrained one.
FURTHER_RATE_SHARE = 0.3
SHARPENINGS = (1.0, 1.2, 1.4, 1.65, 2.0)  # for every plan that smooths its labels


class Hardware(Frozen):
    device: Device
    name: str
    precision: Literal["float32", "bfloat16"]
    threads: int  # sums come out differently with another number of threads
    torch_version: str
    multiplications_per_second: dict[str, float]  # in a matrix product, by precision


class Stage(Frozen):
    legs: int
    steps: tuple[int, ...] = ()  # of each leg, as far as they are known
    seconds: float | None = None  # the budget that decides the others
    rate_share: float = 1.0


@dataclass(frozen=True)
class Leg:
    stage: int
    number: int
    steps: int


class Plan(Frozen):
    blueprint: Blueprint
    hardware: Hardware
    train_pictures: int
    validation_pictures: int
    test_pictures: int
    optimizer: OptimizerName
    learning_rate: float
    momentum: float = USUAL_MOMENTUM  # of SGD
    weight_decay: float = 0.0
    schedule: Schedule
    batch_size: int
    label_smoothing: float
    # Smoothing damps a model's confidence, by an amount that drifts during a run and would decide which check has the
    # lowest loss. So a loss is measured with the scores multiplied by whichever of these gives the least.
    sharpenings: tuple[float, ...] = (1.0,)
    class_weights: tuple[float, ...]
    shift: int
    shifted_share: float = 1.0  # of a stage's legs; the rest show the pictures where they are
    mirror: bool
    focus: bool = False  # on the pictures that are still hard
    patience: int | None
    seed: int
    stages: tuple[Stage, ...]
    loaded_from: str = ""  # the name of the file that the first weights came from
    load_notes: tuple[str, ...] = ()  # what had to be changed to suit them

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(self.train_pictures / self.batch_size)

    def next_leg(self, checks: Sequence[Check], seconds_spent: float) -> Leg | None:
        for index in range(checks[-1].stage, len(self.stages)):
            stage, done = self.stages[index], _in_stage(checks, index)
            if len(done) == stage.legs or self._out_of_patience(done):
                continue
            if len(done) < len(stage.steps):
                return Leg(index, len(done), stage.steps[len(done)])
            return Leg(index, len(done), self._steps_that_fit(stage, done, seconds_spent))
        return None

    def rates(self, leg: Leg) -> Iterator[float]:
        """Each step's share of the learning rate."""
        stage = self.stages[leg.stage]
        for step in range(leg.steps):
            along = (leg.number + step / leg.steps) / stage.legs
            decay = {"linear": 1 - along, "cosine": (1 + math.cos(math.pi * along)) / 2, "constant": 1.0}
            yield stage.rate_share * decay[self.schedule]

    @property
    def shifted_part(self) -> str:
        """Words to follow the shift's size, unless it lasts throughout."""
        return f" in the first {self.shifted_share:.0%} of the run" * (self.shifted_share < 1)

    def shifts_in(self, leg: Leg) -> bool:
        return leg.number < round(self.shifted_share * self.stages[leg.stage].legs)

    def seconds_left(
        self, index: int, legs_done: float, seconds_spent: float, speed: float | None, checks: Sequence[Check]
    ) -> float | None:
        """In the stage at `index`, at `speed` pictures a second."""
        stage = self.stages[index]
        if stage.seconds is not None:
            return max(stage.seconds - seconds_spent, 0)
        if speed is None:
            return None
        leg_seconds = sum(stage.steps) / len(stage.steps) * self.batch_size / speed + checks[-1].check_seconds
        return (stage.legs - legs_done) * leg_seconds

    def with_epochs(self, epochs: int) -> Self:
        """This plan with one more stage, of a fixed length."""
        steps = epochs * self.steps_per_epoch
        affordable = affordable_checks(epochs * self.train_pictures, self.validation_pictures)
        # With a handful of validation pictures, a check costs more to report than to make.
        legs = min(affordable, max(4, steps // LEAST_LEG_STEPS), steps)
        ends = [round(steps * leg / legs) for leg in range(legs + 1)]
        stage = Stage(
            legs=legs,
            steps=tuple(end - start for start, end in pairwise(ends)),
            rate_share=FURTHER_RATE_SHARE if self.stages else 1.0,
        )
        return self.model_copy(update={"stages": (*self.stages, stage)})

    def with_seconds(self, seconds: float, pictures_seen: float, *, measured: bool = False) -> Self:
        """This plan with one timed stage, in which about `pictures_seen` pictures are expected.

        Only if that was `measured` does it size the first leg. Otherwise a short one measures the speed.
        """
        legs = min(
            affordable_checks(pictures_seen, self.validation_pictures),
            max(4, round(CHECKS_PER_SECOND * seconds)),
        )
        first = (max(1, round(FIRST_LEG_CAUTION * pictures_seen / legs / self.batch_size)),) if measured else ()
        return self.model_copy(update={"stages": (Stage(legs=legs, steps=first, seconds=seconds),)})

    def as_run(self, checks: Sequence[Check]) -> Self:
        """This plan with the steps that the clock chose written down."""
        stages = []
        for index, stage in enumerate(self.stages):
            taken = tuple(end.step - start.step for start, end in pairwise(checks) if end.stage == index)
            stages.append(stage.model_copy(update={"steps": taken, "seconds": None}) if stage.seconds else stage)
        return self.model_copy(update={"stages": tuple(stages)})

    def ended_early(self, checks: Sequence[Check]) -> bool:
        done = _in_stage(checks, len(self.stages) - 1)
        return self._out_of_patience(done) and len(done) < self.stages[-1].legs

    def _out_of_patience(self, done: Sequence[Check]) -> bool:
        if self.patience is None or not done:
            return False
        best = min(done, key=lambda check: check.validation_loss)
        return sum(check.step > best.step for check in done) >= self.patience

    def _steps_that_fit(self, stage: Stage, done: Sequence[Check], seconds_spent: float) -> int:
        speeds = [check.pictures_per_second for check in done[-3:] if check.pictures_per_second]
        if not speeds or stage.seconds is None:
            return FIRST_TIMED_STEPS
        check_seconds = min(check.check_seconds for check in done[-3:])
        # The test pass runs in full precision and finds nothing warmed up.
        test_seconds = 2 * check_seconds * self.test_pictures / self.validation_pictures
        leg_seconds = (stage.seconds - seconds_spent - test_seconds) / (stage.legs - len(done)) - check_seconds
        return max(1, round(leg_seconds * sum(speeds) / len(speeds) / self.batch_size))


def draft_plan(
    recipe: Recipe,
    dataset: Dataset,
    hardware: Hardware,
    blueprint: Blueprint,
    optimizer: OptimizerName,
    **usual: Any,
) -> Plan:
    """A plan with no stage yet. The user's own settings win over the recipe's `usual` ones."""
    train, validation, test = (len(dataset.indices(part)) for part in PARTS)
    counts = dataset.class_counts("train")
    weights = np.where(counts > 0, LEAST_CLASS_SHARE * counts.max() / counts.clip(min=1), 1).clip(min=1)
    settings: dict[str, Any] = {
        "schedule": "linear",
        "shift": 0,
        "patience": None,
        "label_smoothing": 0.1,
        "class_weights": tuple((weights * train / (weights @ counts)).round(4).tolist()),
        **usual,
        **recipe.model_dump(include=set(Plan.model_fields), exclude_none=True),
        "optimizer": optimizer,
    }
    if settings["label_smoothing"]:
        settings["sharpenings"] = SHARPENINGS
    settings["batch_size"] = min(settings["batch_size"], train)
    return Plan(
        blueprint=blueprint,
        hardware=hardware,
        train_pictures=train,
        validation_pictures=validation,
        test_pictures=test,
        stages=(),
        **settings,
    )


def affordable_checks(pictures_seen: float, validation_pictures: int) -> int:
    """As many checks as cost about a tenth of the training, within what makes a readable curve."""
    return round(min(max(0.3 * pictures_seen / validation_pictures, 4), MOST_LEGS))


def _in_stage(checks: Sequence[Check], stage: int) -> list[Check]:
    return [check for check in checks[1:] if check.stage == stage]
