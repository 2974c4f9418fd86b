"""Imports that go on in the background, so that a page can watch or cancel one, and a refresh loses none."""

import logging
import secrets
import threading
from collections.abc import Callable
from contextlib import nullcontext

from vision_core.activity import Activity, Pace, Report
from vision_core.data import access
from vision_core.errors import VisionLabError

MOST_REMEMBERED = 100
# Visitors' imports take turns, so that memory does not grow with the size of the class.
_turns = threading.Semaphore(2)


class Cancelled(BaseException):
    """Not an Exception, so that nothing on the way takes it for a damaged picture."""


class ImportJob:
    def __init__(self, work: Callable[[Report], str]) -> None:
        """`work` returns the name of the dataset."""
        self.owner = access.actor()
        if not access.is_host() and any(job.running and job.owner == self.owner for job in list(_jobs.values())):
            raise VisionLabError("Your last import has not ended. Wait for it, then try again.")
        self.id = secrets.token_hex(4)
        self.activity = Activity(what="Starting", done=0, seconds_left=None)
        self.dataset: str | None = None
        self.problem: str | None = None
        self.cancelled = False
        self._thread = threading.Thread(target=access.on_behalf(self._run), args=(work,), daemon=True)
        self._thread.start()
        _jobs[self.id] = self
        if len(_jobs) > MOST_REMEMBERED:
            del _jobs[next(iter(_jobs))]

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        self.cancelled = True

    def _tell(self, activity: Activity) -> None:
        if self.cancelled:
            raise Cancelled
        self.activity = activity

    def _run(self, work: Callable[[Report], str]) -> None:
        try:
            with nullcontext() if access.is_host() else _turns:
                self.dataset = work(Pace(self._tell))
        except Cancelled:
            self.problem = "The import was cancelled."
        except VisionLabError as error:
            self.problem = str(error)
        except OSError as error:
            self.problem = access.explain_os_error(error)
        except Exception as error:
            logging.getLogger(__name__).exception("An import failed unexpectedly.")
            self.problem = f"The import met an unexpected {type(error).__name__}; the terminal shows details."


_jobs: dict[str, ImportJob] = {}


def find_job(job_id: str) -> ImportJob | None:
    job = _jobs.get(job_id)
    return job if job and job.owner == access.actor() else None
