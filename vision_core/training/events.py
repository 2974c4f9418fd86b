"""What the loop reports, and what follows from its reports."""

from collections.abc import Sequence

from vision_core.workspace import Frozen

WATCHED_PICTURES = 12


class Tick(Frozen):
    """Where training stands. Loss and accuracy count the pictures trained on since the last check."""

    step: int
    epoch: float
    seconds: float
    done: float  # the share of the current stage, 0 to 1
    seconds_left: float | None
    pictures_per_second: float | None
    train_loss: float | None
    train_accuracy: float | None


class Check(Tick):
    """A tick with a pass over the validation pictures. One ends each leg, and one comes before the first."""

    stage: int
    ends_leg: bool  # False for the check that a stop makes in the middle of one
    check_seconds: float
    validation_loss: float
    validation_accuracy: float
    guesses: tuple[int, ...]  # for the watched validation pictures


def best_check(checks: Sequence[Check]) -> Check:
    """The check with the lowest validation loss; the untrained model only if there is no other."""
    return min(checks[1:] or checks, key=lambda check: check.validation_loss)
