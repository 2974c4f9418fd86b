"""The server's end of the lesson worker. Results are kept in memory only."""

import time
from dataclasses import dataclass
from itertools import count
from typing import Any, Generic, TypeVar

from vision_core.errors import VisionLabError
from vision_core.lessons.messages import Reply, Request
from vision_core.lessons.records import Result
from vision_core.runs.supervisor import Keeper, Process
from vision_core.workspace import Frozen

MOST_UNDER_WAY = 60
MOST_KEPT = 30
# A worker answers several times a second, once it has spent a few on loading torch.
HUNG_AFTER_SECONDS = 45.0

Kind = TypeVar("Kind", bound=Result)


@dataclass(eq=False)
class Job(Generic[Kind]):
    """One visitor's experiment. Its result is replaced as it grows."""

    number: int
    result: Kind
    process: Process
    dropped: bool = False  # called off, or failed in the worker

    @property
    def active(self) -> bool:
        return not self.result.finished and not self.dropped and self.process.poll() is None


class Tutor(Keeper):
    def __init__(self) -> None:
        # Only a visitor's request starts the process, so a restart needs no delay.
        super().__init__("vision_core.lessons.worker", restart_seconds=0)
        self._numbers = count()
        self._under_way: dict[int, Job[Any]] = {}
        self._kept: dict[Frozen, Job[Any]] = {}  # the latest that finished, by their settings
        self._heard_from: Process | None = None
        self._silent_since = 0.0

    @property
    def warm(self) -> bool:
        return self._heard_from is self._process

    def ask(self, blank: Kind, *, afresh: bool = False) -> Job[Kind]:
        """Have a result that holds only settings filled in. A kept one will do, unless `afresh`."""
        with self._lock:
            if not afresh and blank.settings in self._kept:
                return self._kept[blank.settings]
            self.end_if_hung()
            self._under_way = {number: job for number, job in self._under_way.items() if job.active}
            if not self._under_way:
                self._silent_since = time.monotonic()
            if len(self._under_way) >= MOST_UNDER_WAY:
                raise VisionLabError(f"{MOST_UNDER_WAY} lessons are training or waiting. Try again in a moment.")
            self.keep_alive()
            assert self._process
            job = Job(next(self._numbers), blank, self._process)
            self._under_way[job.number] = job
            self._tell(Request.model_validate({"number": job.number, "settings": blank.settings}).model_dump_json())
            return job

    def call_off(self, job: Job[Any]) -> None:
        with self._lock:
            if self._under_way.pop(job.number, None):
                job.dropped = True
                self._tell(Request(number=job.number, settings=None).model_dump_json())

    def end_if_hung(self) -> None:
        """Its lessons then count as stopped, and the next request starts a new worker."""
        with self._lock:
            if self._process and self._under_way and time.monotonic() - self._silent_since > HUNG_AFTER_SECONDS:
                self._process.kill()
                self._process.wait()

    def _hear(self, line: bytes) -> None:
        reply = Reply.model_validate_json(line)
        with self._lock:
            self._silent_since = time.monotonic()
            if (job := self._under_way.get(reply.number)) is None:
                return
            self._heard_from, job.dropped = job.process, reply.result is None
            if reply.result:
                job.result = job.result.model_validate(reply.result)
            if job.result.finished:
                del self._under_way[job.number]
                self._kept[job.result.settings] = job
                self._kept = dict(list(self._kept.items())[-MOST_KEPT:])
