"""What a run's folder says about it."""

from datetime import datetime
from typing import Literal, Self

from pydantic import model_validator

from vision_core.activity import Activity
from vision_core.training.events import Check, Tick
from vision_core.training.plan import Plan
from vision_core.training.recipe import Recipe
from vision_core.workspace import Frozen, Stored, require

Status = Literal["queued", "running", "finished", "stopped", "interrupted", "failed"]
ACTIVE: tuple[Status, ...] = ("queued", "running")
# Or a run that kills whatever trains it would hold up the queue for ever.
MOST_RECOVERIES = 3


class Failure(Frozen):
    cause: Literal["diverged", "memory", "disk", "weights", "damaged", "other"]
    message: str
    next_step: str

    @property
    def resumable(self) -> bool:
        return self.cause not in ("diverged", "damaged")


class Outcome(Frozen):
    """The scored model. It stands until a later one replaces it, whatever happens to the run meanwhile."""

    step: int
    seconds: float
    parameters: int
    validation_accuracy: float
    test_accuracy: float


class RunRecord(Stored):
    created: datetime
    queued: datetime
    name: str = ""
    dataset: str
    dataset_version: int
    recipe: Recipe
    status: Status
    stop_requested: bool = False
    plan: Plan | None = None
    outcome: Outcome | None = None
    failure: Failure | None = None
    follows: str = ""  # the run that this one was made to improve on
    owner: str = ""  # the visitor who started it; empty for the host
    sweep: str = ""  # the id of the sweep that it is part of
    varied: tuple[str, ...] = ()  # the settings that differ in that sweep
    recoveries: int = 0  # times that it went back in the queue by itself, since a person last queued it
    started: datetime | None = None  # when it was last taken from the queue
    time_cap: float | None = None  # the most seconds of each turn that it gets
    capped: bool = False  # the cap stopped its last turn

    @model_validator(mode="after")
    def _outcome_has_a_plan(self) -> Self:
        require(self.plan is not None or self.outcome is None)
        return self

    @property
    def recoverable(self) -> bool:
        return self.status == "interrupted" and not self.stop_requested and self.recoveries < MOST_RECOVERIES

    @property
    def pending(self) -> bool:
        """It will be trained with nobody's help. Nobody watches a sweep, so its interrupted runs go on too."""
        return self.status in ACTIVE or (bool(self.sweep) and self.recoverable)


class Progress(Stored):
    checks: tuple[Check, ...] = ()
    tick: Tick | None = None  # only while it is newer than the last check
    activity: Activity | None = None  # what comes before training

    @property
    def latest(self) -> Tick | None:
        return self.tick or (self.checks[-1] if self.checks else None)
