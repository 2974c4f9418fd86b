"""One run's folder, and the changes of status that any process may make to it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import BaseFileLock, Timeout
from numpy.typing import NDArray

from vision_core import workspace
from vision_core.analysis.scores import Scores
from vision_core.data.catalog import open_dataset
from vision_core.data.dataset import Dataset
from vision_core.data.names import tidy_name
from vision_core.errors import DamagedError, VisionLabError
from vision_core.models.calibration import Calibration, tempered
from vision_core.runs.records import ACTIVE, Failure, Outcome, Progress, RunRecord
from vision_core.training.recipe import make_recipe

if TYPE_CHECKING:
    from vision_core.models.classifier import Classifier

RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{4}")
# Room kept free in the folder, so that a run can still say that the disk is full.
RESERVE_BYTES = 128 * 1024


def runs_folder() -> Path:
    return workspace.home() / "runs"


def read_answers(path: Path, dataset: Dataset) -> NDArray[np.float32]:
    """A probability for each test picture and class."""
    with workspace.reading(path):
        answers = workspace.read_array(path)
        shape = len(dataset.indices("test")), len(dataset.classes)
        workspace.require(answers.dtype.kind == "f" and answers.shape == shape and np.isfinite(answers).all())
    return answers


@dataclass(frozen=True)
class Run:
    """A handle: every read goes to the disk."""

    id: str

    @property
    def folder(self) -> Path:
        return runs_folder() / self.id

    @property
    def checkpoint_path(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    @property
    def reserve_path(self) -> Path:
        return self.folder / "reserve"

    def model_path(self, step: int) -> Path:
        return self.folder / f"step-{step}-model.safetensors"

    def test_path(self, step: int) -> Path:
        return self.folder / f"step-{step}-test.npy"

    def calibration_path(self, step: int) -> Path:
        return self.folder / f"step-{step}-calibration.json"

    def familiarity_path(self, step: int) -> Path:
        return self.folder / f"step-{step}-familiar.safetensors"

    def record(self) -> RunRecord:
        record = self._read()
        if record.status != "running":
            return record
        with self._editing():
            return self._current()

    def progress(self) -> Progress:
        path = self.folder / "progress.json"
        return workspace.read_record(path, Progress) if path.exists() else Progress()

    def scored_progress(self) -> Progress:
        """Up to the last test score. Training that went on from there and was cut short is left out."""
        seconds = self.outcome().seconds
        return Progress(checks=tuple(check for check in self.progress().checks if check.seconds <= seconds))

    def dataset(self) -> Dataset:
        """As the run sees it, which may be with a share of the training pictures."""
        record = self._read()
        whole = open_dataset(record.dataset, record.dataset_version)
        return whole.with_train_share(record.recipe.train_share, record.recipe.seed)

    def outcome(self) -> Outcome:
        record = self.record()
        if record.outcome is None:
            raise VisionLabError(f"Run {self.id} is {record.status} and has no scored model yet.")
        return record.outcome

    def scores(self, *, calibrated: bool = True) -> Scores:
        """The chosen checkpoint's answers on the test pictures. Calibration changes only their confidence."""
        dataset, step = self.dataset(), self.outcome().step
        test = dataset.indices("test")
        probabilities = read_answers(self.test_path(step), dataset)
        if calibrated:
            # The scores outlast a model that can no longer be loaded.
            with suppress(VisionLabError):
                probabilities = tempered(probabilities, self._temperature(step))
        return Scores(dataset.classes, test, dataset.labels[test], probabilities)

    def classifier(self) -> "Classifier":
        from vision_core.models.classifier import Classifier  # imports torch

        step = self.outcome().step
        classifier = Classifier.load(self.model_path(step))
        classifier.temperature = self._temperature(step)
        return classifier

    def rename(self, name: str) -> None:
        self.update(name=tidy_name(name))

    def stop(self) -> None:
        """Ask the run to end now and keep its best model so far."""
        with self._editing():
            status = self._current().status
            if status == "queued":
                self._write(status="stopped")
            elif status in ("running", "interrupted"):
                self._write(stop_requested=True)

    def requeue(self, epochs: int | None = None) -> None:
        """Queue what is left of the run's plan, then `epochs` more."""
        with self._editing():
            self._requeue(epochs)

    def recover(self) -> None:
        """Give an interrupted run its place in the queue back, unless it was being stopped or keeps dying."""
        with self._editing():
            if (record := self._current()).recoverable:
                self._write(status="queued", recoveries=record.recoveries + 1)

    def give_up(self, failure: Failure) -> None:
        """For a run that nothing could be got to train."""
        with self._editing():
            if self._current().status in ("queued", "interrupted"):
                self._write(status="failed", failure=failure)

    def delete(self) -> None:
        with self._editing():
            if self._is_held():
                raise VisionLabError("This run is still training. Stop it, then delete it.")
            if self.folder.exists():
                workspace.remove_folder(self.folder)

    @contextmanager
    def taken(self, *, requeue: bool = False, epochs: int | None = None) -> Iterator[bool]:
        """Hold a queued run, to train it. Yields False if it is not there for the taking."""
        holder = self.holder()
        try:
            with self._editing():
                if requeue and self._current().status != "queued":
                    self._requeue(epochs)
                elif epochs is not None:
                    raise VisionLabError(f"Run {self.id} is still queued. Add epochs when it has ended.")
                if ours := self._current().status == "queued":
                    # Whoever trained it last may still be letting go.
                    holder.acquire(timeout=10)
                    self._write(status="running", started=datetime.now(UTC))
            yield ours
        finally:
            holder.release()

    def holder(self) -> BaseFileLock:
        """The lock that the training process holds. A running run without it was interrupted."""
        return workspace.lock(f"{self.id}-train", timeout=0)

    def update(self, **changes: Any) -> None:
        with self._editing():
            self._write(**changes)

    def report(self, progress: Progress, *, durable: bool = False) -> None:
        workspace.write_record(self.folder / "progress.json", progress, durable=durable)

    def _temperature(self, step: int) -> float:
        """A run that was stored without one gets it now, which is the one time that reading scores imports torch."""
        with workspace.lock(f"{self.id}-calibrate"):
            with suppress(DamagedError):
                return workspace.read_record(self.calibration_path(step), Calibration).temperature
            from vision_core.models.classifier import Classifier
            from vision_core.training.references import calibrate

            plan = self._read().plan
            assert plan
            calibration = calibrate(Classifier.load(self.model_path(step)), plan, self.dataset())
            with suppress(OSError):  # it can be worked out again
                workspace.write_record(self.calibration_path(step), calibration)
            return calibration.temperature

    def _requeue(self, epochs: int | None) -> None:
        record = self._current()
        if record.status in ACTIVE:
            raise VisionLabError(f"Run {self.id} is already {record.status}.")
        if record.failure and not record.failure.resumable:
            raise VisionLabError(f"{record.failure.message} {record.failure.next_step}")
        plan = record.plan
        if epochs is not None:
            make_recipe(epochs=epochs)
            if plan is None:
                raise VisionLabError(f"Run {self.id} has not begun. Resume it first, without more epochs.")
            plan = plan.with_epochs(epochs)
        elif record.status == "finished":
            return
        workspace.write_file(self.reserve_path, bytes(RESERVE_BYTES))
        afresh = {"failure": None, "stop_requested": False, "capped": False, "recoveries": 0}
        self._write(status="queued", queued=datetime.now(UTC), plan=plan, **afresh)

    def _editing(self) -> BaseFileLock:
        return workspace.lock(f"{self.id}-edit")

    def _is_held(self) -> bool:
        # Only under the editing lock, or two processes that look at once would see each other.
        try:
            with self.holder():
                return False
        except Timeout:
            return True

    def _current(self) -> RunRecord:
        record = self._read()
        if record.status == "running" and not self._is_held():
            return record.model_copy(update={"status": "interrupted"})
        return record

    def _read(self) -> RunRecord:
        try:
            return workspace.read_record(self.folder / "run.json", RunRecord)
        except DamagedError:
            if self.folder.exists():
                raise
            raise VisionLabError(f"There is no run {self.id!r}. It may have been deleted.") from None

    def _write(self, **changes: Any) -> None:
        workspace.write_record(self.folder / "run.json", self._read().model_copy(update=changes))
