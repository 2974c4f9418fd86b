"""Learning rates: one network from one start, with two optimizers at three rates each."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from vision_core.lessons.records import Curve, Marks, Result, Seed
from vision_core.workspace import Frozen

Optimizer = Literal["sgd", "adam"]
Verdict = Literal["best", "about as good", "too low", "too high", "diverged"]

OPTIMIZERS: dict[Optimizer, str] = {"sgd": "SGD", "adam": "Adam"}
SPREAD = 100  # from one rate to the next
STEPS = 300

Rate = Annotated[float, Field(ge=0.00001, le=10)]


def rate_in_words(rate: float) -> str:
    return np.format_float_positional(rate, 3, fractional=False, trim="-")


class RatesSettings(Frozen):
    lesson: Literal["rates"] = "rates"
    sgd: Rate = 0.1  # the middle one of its three
    adam: Rate = 0.001
    seed: Seed = 0

    @property
    def contenders(self) -> list[tuple[Optimizer, float]]:
        middles: dict[Optimizer, float] = {"sgd": self.sgd, "adam": self.adam}
        return [(name, float(f"{middles[name] * SPREAD**power:.3g}")) for name in middles for power in (-1, 0, 1)]


class Attempt(Frozen):
    optimizer: Optimizer
    rate: float
    curve: Curve
    marks: Marks | None = None  # on the validation pictures, at the end; none if it diverged

    def __str__(self) -> str:
        return f"{OPTIMIZERS[self.optimizer]} at {rate_in_words(self.rate)}"


class Rates(Result):
    settings: RatesSettings
    attempts: tuple[Attempt, ...] = ()

    def best(self, optimizer: Optimizer) -> Attempt | None:
        scored = [attempt for attempt in self.attempts if attempt.optimizer == optimizer and attempt.marks]
        return max(scored, key=lambda attempt: attempt.marks.accuracy if attempt.marks else 0, default=None)

    def verdict(self, attempt: Attempt) -> Verdict:
        """Against the best of the same optimizer's rates."""
        best = self.best(attempt.optimizer)
        if not (attempt.marks and best and best.marks):
            return "diverged"
        if attempt is best:
            return "best"
        if not best.marks.beats(attempt.marks):
            return "about as good"
        return "too low" if attempt.rate < best.rate else "too high"

    def notes(self) -> list[str]:
        bests = [best for name in OPTIMIZERS if (best := self.best(name))]
        if not bests:
            return ["<b>Every run diverged.</b>", "All these rates are too high. Choose lower ones."]
        notes = [f"<b>The best rates here:</b> {', and '.join(f'{best} got {best.marks} right' for best in bests)}."]
        meanings: dict[Verdict, str] = {
            "too low": "Steps this small need far more of them.",
            "too high": "Steps this large overshoot, and spoil what was learned.",
            "diverged": "Each step overshot so far that the loss exploded, and training was stopped.",
        }
        for verdict, meaning in meanings.items():
            judged = [attempt for attempt in self.attempts if self.verdict(attempt) == verdict]
            if named := [f"{attempt} ({attempt.marks})" if attempt.marks else str(attempt) for attempt in judged]:
                notes.append(f"<b>{verdict.capitalize()}:</b> {', '.join(named)}. {meaning}")
        for best in bests:
            tried = [rate for name, rate in self.settings.contenders if name == best.optimizer]
            if best.rate != tried[1]:
                edge = "lowest" if best.rate < tried[1] else "highest"
                notes.append(f"{best} is the {edge} of its three rates, so a better one may lie near or beyond it.")
        return [*notes, self._rivalry()]

    def _rivalry(self) -> str:
        how = "SGD steps in proportion to each gradient; Adam sizes the step for each weight, so it has its own rates."
        sgd, adam = self.best("sgd"), self.best("adam")
        if not (sgd and sgd.marks and adam and adam.marks):
            return f"<b>SGD against Adam:</b> only {'SGD' if sgd else 'Adam'} had a rate that it survived. {how}"
        if sgd.marks.beats(adam.marks) or adam.marks.beats(sgd.marks):
            outcome = f"{sgd if sgd.marks.beats(adam.marks) else adam} is clearly ahead"
        else:
            outcome = "their best scores are too close to call"
        return f"<b>SGD against Adam:</b> {outcome}. {how}"
