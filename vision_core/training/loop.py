"""The one training loop."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch

from vision_core.training.events import Check, Tick
from vision_core.training.learner import Learner, Seen
from vision_core.training.plan import Leg

TICK_SECONDS = 0.2
# Guessing blindly gives a loss of log(classes). Far above that, a run does not come back.
DIVERGED_AT_BLIND_LOSSES = 50

Clock = Callable[[], float]  # seconds since the run began


class DivergedError(Exception):
    """The loss grew without bound."""


def train(learner: Learner, clock: Clock, should_stop: Callable[[], bool]) -> Iterator[Tick]:
    """Go on from wherever `learner` stands to the end of its plan, or until told to stop."""
    if not learner.checks:
        yield Meter(learner, Leg(stage=0, number=0, steps=0), clock).check()
    while (leg := learner.plan.next_leg(learner.checks, clock())) and not should_stop():
        learner.begin_leg(shifting=learner.plan.shifts_in(leg))
        meter = Meter(learner, leg, clock)
        for rate_share in learner.plan.rates(leg):
            meter.add(learner.step(rate_share))
            if meter.tick_is_due():
                yield meter.tick()
                if should_stop():
                    break
        yield meter.check()


class Meter:
    """Keeps a leg's scores on the device, and counts them only to report."""

    def __init__(self, learner: Learner, leg: Leg, clock: Clock) -> None:
        self.learner, self.leg, self.clock = learner, leg, clock
        self.began = self.last_tick = clock()
        self.steps = 0
        self.losses, self.right, self.count = np.zeros(len(learner.plan.sharpenings)), 0.0, 0.0
        self.uncounted: list[Seen] = []

    def add(self, batch: Seen) -> None:
        self.uncounted.append(batch)
        self.steps += 1

    def tick_is_due(self) -> bool:
        # The very first step gets one, so that the curve begins at the page's first look.
        due = self.learner.steps == 1 or self.clock() - self.last_tick >= TICK_SECONDS
        return due and self.steps < self.leg.steps

    def tick(self) -> Tick:
        plan, leg = self.learner.plan, self.leg
        if self.uncounted:
            losses, right, count = self.learner.tally(Seen(*map(torch.cat, zip(*self.uncounted, strict=True))))
            self.losses, self.right, self.count = self.losses + losses, self.right + right, self.count + count
            self.uncounted = []
        if not math.isfinite(loss := float(self.losses.min())):
            raise DivergedError
        self.last_tick = now = self.clock()
        pictures = self.steps * plan.batch_size
        legs_done = leg.number + self.steps / max(leg.steps, 1)
        speed = pictures / max(now - self.began, 1e-6) if pictures else None
        return Tick(
            step=self.learner.steps,
            epoch=self.learner.steps / plan.steps_per_epoch,
            seconds=now,
            done=legs_done / plan.stages[leg.stage].legs,
            seconds_left=plan.seconds_left(leg.stage, legs_done, now, speed, self.learner.checks),
            pictures_per_second=speed,
            train_loss=loss / self.count if pictures else None,
            train_accuracy=self.right / self.count if pictures else None,
        )

    def check(self) -> Check:
        tick = self.tick()
        loss, accuracy, guesses = self.learner.validate()
        blind_loss = math.log(len(self.learner.plan.blueprint.classes))
        if not math.isfinite(loss) or (tick.train_loss or 0) > DIVERGED_AT_BLIND_LOSSES * blind_loss:
            raise DivergedError
        check = Check(
            **tick.model_dump(),
            stage=self.leg.stage,
            ends_leg=self.steps == self.leg.steps,
            check_seconds=self.clock() - tick.seconds,
            validation_loss=loss,
            validation_accuracy=accuracy,
            guesses=guesses,
        )
        self.learner.record(check)
        return check
