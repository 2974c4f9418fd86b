"""Groups of repeated runs: their mean and spread, and whether one is ahead by more than luck explains."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev, variance

import numpy as np
from numpy.typing import NDArray

from vision_core.analysis.paired import LUCK


@dataclass(frozen=True, eq=False)
class Group:
    """The runs that share a value."""

    label: str  # such as "epochs 2"
    values: dict[str, str]
    accuracies: tuple[float, ...]  # on validation, of those that count
    runs: tuple[str, ...]  # all of them
    note: str  # on those that do not count
    train_pictures: int | None
    # For each validation picture, the share of the runs that get it right. Costly, so asked for only when needed.
    rightness: Callable[[], NDArray[np.float64]]

    @property
    def mean(self) -> float:
        return fmean(self.accuracies)

    @property
    def spread(self) -> float | None:
        """The standard deviation."""
        return stdev(self.accuracies) if len(self.accuracies) > 1 else None


def seeds_p_value(first: Sequence[float], second: Sequence[float]) -> float:
    """Welch's t-test: could other seeds have closed the gap?"""
    if min(len(first), len(second)) < 2:
        return 1.0
    shares = [(variance(scores) / len(scores), len(scores) - 1) for scores in (first, second)]
    noise = sum(share for share, _ in shares)
    freedom = noise**2 / sum(share**2 / count for share, count in shares) if noise else 1
    return _p_value(fmean(first) - fmean(second), noise, freedom)


def pictures_p_value(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    """The paired t-test: could other validation pictures have closed the gap?"""
    gaps = first - second
    return _p_value(gaps.mean(), gaps.var(ddof=1) / len(gaps), len(gaps) - 1) if len(gaps) > 1 else 1.0


def beyond_luck(first: Group, second: Group) -> bool:
    """Seeds that agree are not enough: with few pictures, they all agree on the same lucky one."""
    return (
        seeds_p_value(first.accuracies, second.accuracies) < LUCK
        and pictures_p_value(first.rightness(), second.rightness()) < LUCK
    )


def which_is_best(groups: Sequence[Group]) -> str:
    best, *rest = sorted(groups, key=lambda group: group.mean, reverse=True)
    if not rest:
        return f"Only {best.label} has a result, {best.mean:.1%}, so there is nothing to compare it with."
    if best.spread is None or rest[0].spread is None:
        return (
            f"The highest score is {best.mean:.1%}, with {best.label}, but that could be luck: "
            "it takes repeats of each value to tell."
        )
    if rival := next((group for group in rest if not beyond_luck(best, group)), None):
        return (
            f"No clear winner: {best.label} averages {best.mean:.1%} and {rival.label} averages {rival.mean:.1%}, "
            "a gap that luck could explain."
        )
    return (
        f"The best is {best.label}, at {best.mean:.1%}. It is {_points(best, rest[0])} ahead of {rest[0].label}, "
        "more than luck explains."
    )


def would_more_help(less: Group, whole: Group) -> str:
    """From the last step up to all the training pictures, which is the best guide to the next."""
    step = (
        f"Going from {less.train_pictures:,} to {whole.train_pictures:,} training pictures took accuracy "
        f"from {less.mean:.1%} to {whole.mean:.1%}"
    )
    if less.spread is None or whole.spread is None:
        return f"It takes repeats to tell whether more pictures would help. {step}, which could be luck."
    if not beyond_luck(whole, less):
        return f"No clear sign that more pictures would help. {step}, a gap that luck could explain."
    if whole.mean > less.mean:
        return f"Yes, more pictures would probably help. {step}, more than luck explains."
    return f"More pictures would not help with these settings. {step}. Try training for longer."


def _points(first: Group, second: Group) -> str:
    return f"{100 * (first.mean - second.mean):.1f} points"


def _p_value(gap: float, noise: float, freedom: float) -> float:
    from scipy.special import stdtr

    return float(2 * stdtr(freedom, -abs(gap) / noise**0.5)) if noise else float(gap == 0)
