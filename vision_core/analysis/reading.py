"""A plain reading of a run: a few true sentences, each with its remedy.

Only training and validation numbers come in. Of the test part, it knows the size alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from vision_core.analysis import remedies
from vision_core.analysis.remedies import Remedy
from vision_core.analysis.scores import likely_range
from vision_core.data.dataset import Dataset, Indices
from vision_core.data.names import counted
from vision_core.models.confusion import count_confusion
from vision_core.training.events import Check, best_check
from vision_core.training.plan import Plan
from vision_core.training.recipe import Recipe

Kind = Literal["healthy", "diverged", "one class", "guessing", "improving", "memorising", "pair", "few tests"]

ENOUGH_TEST_PICTURES = 100
ENOUGH_TO_JUDGE = 20  # validation pictures
ONE_CLASS_SHARE = 0.95
LEAST_LOSS_FALL = 0.03
LEAST_ACCURACY_RISE = 0.03
NEAR_PERFECT = 0.97
BY_HEART = 0.85
MEMORISING_GAP = 0.12
PAIR_SHARE = 0.3


@dataclass(frozen=True)
class Remark:
    """Its sentences are plain text, and may hold users' class names."""

    kind: Kind
    headline: str
    evidence: str
    remedy: Remedy | None = None

    @property
    def detail(self) -> str:
        return f"{self.evidence} {self.remedy.why}" if self.remedy else self.evidence

    @property
    def text(self) -> str:
        return f"{self.headline} {self.detail}"


@dataclass(frozen=True)
class Evidence:
    recipe: Recipe
    plan: Plan
    checks: Sequence[Check]
    dataset: Dataset
    finished: bool
    guesses: Indices | None  # the kept model's, for the validation pictures, if they are at hand

    @property
    def kept(self) -> Check:
        return best_check(self.checks)

    @property
    def last(self) -> Check:
        return self.checks[-1]


def read(run: Evidence) -> list[Remark]:
    """What matters most comes first. A run that was stopped is not blamed for having learned too little."""
    unlearned = (_stuck(run) or _improving(run)) if run.finished else None
    remarks = [unlearned] if unlearned else [_pair(run) if run.finished else None, _memorising(run)]
    return list(filter(None, [*remarks, _few_tests(run)])) or (_healthy(run) if run.finished else [])


def diverged(recipe: Recipe, plan: Plan) -> Remark:
    evidence = f"At a learning rate of {plan.learning_rate:g}, the model’s errors grew instead of shrinking."
    return Remark("diverged", "Training diverged.", evidence, remedies.for_diverged(recipe, plan))


def _stuck(run: Evidence) -> Remark | None:
    counts, accuracy = run.dataset.class_counts("validation"), run.kept.validation_accuracy
    count = int(counts.sum())
    baseline = counts.max() / count
    if np.count_nonzero(counts) < 2 or 1 - accuracy < 0.9 * (1 - baseline):
        return None
    if not run.last.step:
        evidence = f"They get {accuracy:.1%} of validation pictures right, and were probably trained on other pictures."
        return Remark("guessing", "These weights do hardly better than guessing.", evidence, remedies.further(1))
    remedy = remedies.for_stuck(run.recipe, run.plan, run.last)
    # The few guesses that every check keeps stand in for the others.
    guesses = np.array(run.kept.guesses) if run.guesses is None else run.guesses
    named = np.bincount(guesses)
    if named.max() >= ONE_CLASS_SHARE * len(guesses) and len(guesses) >= 6:
        always = "always" if named.max() == count else "nearly always"
        looked_at = " that were watched" * (len(guesses) < count)
        evidence = f"That was its answer for {named.max():,} of the {len(guesses):,} validation pictures{looked_at}."
        return Remark("one class", f"It {always} says {run.dataset.classes[named.argmax()]}.", evidence, remedy)
    trained = run.last.train_accuracy or 0
    if count >= ENOUGH_TO_JUDGE and likely_range(accuracy, count)[0] <= baseline and trained < BY_HEART:
        evidence = f"It gets {accuracy:.1%} of validation pictures right; naming the biggest class gets {baseline:.1%}."
        return Remark("guessing", "It does no better than guessing.", evidence, remedy)
    return None


def _improving(run: Evidence) -> Remark | None:
    if not (last := run.last).step:
        return None
    halfway = min(run.checks, key=lambda check: abs(check.step - last.step / 2))
    fall = 1 - last.validation_loss / max(halfway.validation_loss, 1e-9)
    rise = last.validation_accuracy - halfway.validation_accuracy
    # A falling learning rate flattens every curve. The surer sign is that training has not yet pulled ahead.
    has_room = (last.train_loss or 0) >= 0.9 * last.validation_loss and last.validation_accuracy < NEAR_PERFECT
    at_its_best = last.validation_loss <= 1.02 * run.kept.validation_loss
    if not (has_room and at_its_best and (fall >= LEAST_LOSS_FALL or rise >= LEAST_ACCURACY_RISE)):
        return None
    evidence = "In the second half of the run, " + (
        f"validation accuracy rose from {halfway.validation_accuracy:.1%} to {last.validation_accuracy:.1%}."
        if rise >= 0.005
        else f"validation loss fell from {halfway.validation_loss:.3f} to {last.validation_loss:.3f}."
    )
    remedy = remedies.for_improving(run.recipe, run.plan, last)
    return Remark("improving", "It was still improving when it ended.", evidence, remedy)


def _memorising(run: Evidence) -> Remark | None:
    # In the first epoch each picture is scored before it is learned from, so a gap is not memory.
    if run.last.epoch <= 1:
        return None
    trained, unseen = run.last.train_accuracy or 0, max(run.last.validation_accuracy, run.kept.validation_accuracy)
    at_most = likely_range(unseen, run.plan.validation_pictures)[1]
    if trained < BY_HEART or trained - unseen < MEMORISING_GAP or trained - at_most < 0.05:
        return None
    evidence = (
        f"In its last steps it got {trained:.0%} of them right, "
        f"but it ended with {run.last.validation_accuracy:.0%} of the validation pictures."
    )
    remedy = remedies.for_memorising(run.recipe, run.plan, run.dataset)
    return Remark("memorising", "It is memorising its training pictures.", evidence, remedy)


def _pair(run: Evidence) -> Remark | None:
    classes, guesses = run.dataset.classes, run.guesses
    if guesses is None or len(classes) < 3:
        return None
    labels, size = run.dataset.labels[run.dataset.indices("validation")], len(classes)
    confusion = count_confusion(labels, guesses, size)
    swaps, both = np.triu(confusion + confusion.T, 1), np.add.outer(confusion.sum(axis=1), confusion.sum(axis=1))
    shares = np.where(both >= ENOUGH_TO_JUDGE, swaps / both.clip(min=1), 0)
    first, second = divmod(int(shares.argmax()), size)
    share, count = float(shares[first, second]), int(both[first, second])
    # In a model that is poor at everything, the worst pair is no news.
    others = (guesses != labels)[~np.isin(labels, (first, second))]
    if share < PAIR_SHARE or likely_range(share, count)[0] < 0.2 or share * len(others) < 2 * others.sum():
        return None
    headline = f"It cannot tell {classes[first]} from {classes[second]}."
    evidence = f"It took one for the other in {swaps[first, second]:,} of their {count:,} validation pictures."
    return Remark("pair", headline, evidence, remedies.for_pair(run.recipe, classes[first], classes[second]))


def _few_tests(run: Evidence) -> Remark | None:
    if (count := run.plan.test_pictures) >= ENOUGH_TEST_PICTURES:
        return None
    evidence = f"With {counted(count, 'test picture')}, a single answer moves the score by {1 / count:.1%}."
    remedy = remedies.add_pictures("Some of any pictures that you add are kept for the test.")
    return Remark("few tests", "There are too few test pictures to tell how good it is.", evidence, remedy)


def _healthy(run: Evidence) -> list[Remark]:
    if (trained := run.kept.train_accuracy) is None:
        return []
    evidence = (
        f"The model that was kept gets {run.kept.validation_accuracy:.0%} of the validation pictures right. "
        f"In the steps that led up to it, the score on training pictures averaged {trained:.0%}."
    )
    return [Remark("healthy", "No common fault shows in this run.", evidence)]
