"""Progress of long work that is not training."""

import time
from collections.abc import Callable

from vision_core.workspace import Frozen

# Told what is going on, how much is done and of how much. It may raise to cancel.
Report = Callable[[str, int, int], None]


class Activity(Frozen):
    """Work that is not training: a download, an import, a pass over the pictures."""

    what: str
    done: float  # 0 to 1
    seconds_left: float | None


class Pace:
    """Turns a flood of counts into an `Activity` every so often, with an estimate of the time left."""

    def __init__(self, tell: Callable[[Activity], None], every: float = 0.2) -> None:
        self.tell, self.every = tell, every
        self.what, self.began, self.told = "", 0.0, 0.0

    def __call__(self, what: str, done: int, total: int) -> None:
        now = time.monotonic()
        if what != self.what:
            self.what, self.began = what, now
        elif now - self.told < self.every:
            return
        self.told, spent = now, now - self.began
        left = spent * (total - done) / done if done and spent > 0.5 else None
        self.tell(Activity(what=what, done=done / total, seconds_left=left))
