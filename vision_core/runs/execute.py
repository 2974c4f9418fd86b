"""Train a held run to its end, and leave the result or the reason for failing in its folder."""

import logging
import time
from collections.abc import Callable
from functools import partial

import torch

from vision_core import workspace
from vision_core.activity import Activity, Pace
from vision_core.analysis.scores import Scores
from vision_core.data.dataset import Dataset
from vision_core.errors import DamagedError, VisionLabError
from vision_core.models.backbones import WeightsError
from vision_core.runs.insight import finding_path
from vision_core.runs.records import Failure, Outcome, Progress, RunRecord
from vision_core.runs.run import Run
from vision_core.training.device import (
    USUAL_THREADS,
    exact_convolutions,
    fit_to_this_machine,
    is_out_of_memory,
    pick_hardware,
)
from vision_core.training.events import Check, Tick, best_check
from vision_core.training.inputs import prepare_inputs
from vision_core.training.learner import Learner, measure_speed
from vision_core.training.loop import Clock, DivergedError, train
from vision_core.training.planner import make_plan
from vision_core.training.references import calibrate

CHECKPOINT_SECONDS = 1.0

Listener = Callable[[Tick | Activity], None]


class StoppedEarly(BaseException):
    """The turn ended before there was a model to keep. Not an Exception, so no library swallows it."""


class Turn:
    """One spell of training. Stop ends it, and so does the run's time cap."""

    def __init__(self, run: Run) -> None:
        self.run, self.began, self.capped = run, time.perf_counter(), False

    def seconds(self) -> float:
        return time.perf_counter() - self.began

    def is_over(self) -> bool:
        record = self.run.record()
        if not record.stop_requested and record.time_cap is not None and self.seconds() >= record.time_cap:
            self.capped = True
        return record.stop_requested or self.capped


def execute(run: Run, listener: Listener | None = None) -> None:
    turn = Turn(run)
    try:
        with exact_convolutions():
            _train_and_score(run, turn, listener)
    except StoppedEarly:
        run.update(status="stopped", capped=turn.capped)
    except Exception as error:
        failure = _explain(error)
        run.reserve_path.unlink(missing_ok=True)
        run.update(status="failed", failure=failure)


def _train_and_score(run: Run, turn: Turn, listener: Listener | None) -> None:
    record, dataset = run.record(), run.dataset()
    learner = _prepare(run, turn, record, dataset, listener)
    earlier_seconds = learner.checks[-1].seconds if learner.checks else 0.0

    def clock() -> float:
        return earlier_seconds + turn.seconds()

    save_due, unsaved = clock() + CHECKPOINT_SECONDS, False
    for event in train(learner, clock, should_stop=turn.is_over):
        run.report(Progress(checks=tuple(learner.checks), tick=None if isinstance(event, Check) else event))
        if listener:
            listener(event)
        # Only the end of a leg is a place to resume from.
        unsaved = isinstance(event, Check) and event.ends_leg
        if unsaved and (clock() >= save_due or turn.is_over()):
            before = clock()
            learner.save(run.checkpoint_path)
            # A large model or a slow disk gets fewer checkpoints.
            save_due, unsaved = clock() + CHECKPOINT_SECONDS * max(1, 10 * (clock() - before)), False
    if unsaved:
        learner.save(run.checkpoint_path)
    _conclude(run, turn, learner, dataset, clock)


def _prepare(run: Run, turn: Turn, record: RunRecord, dataset: Dataset, listener: Listener | None) -> Learner:
    def tell(activity: Activity) -> None:
        run.report(run.progress().model_copy(update={"activity": activity}))
        if listener:
            listener(activity)
        if turn.is_over():
            raise StoppedEarly

    torch.set_num_threads(USUAL_THREADS)
    if record.plan is None:
        hardware = pick_hardware(record.recipe.device)
        plan = make_plan(record.recipe, dataset, hardware, partial(measure_speed, dataset=dataset))
    else:
        plan = record.plan.model_copy(update={"hardware": fit_to_this_machine(record.plan.hardware)})
    run.update(plan=plan)
    torch.set_num_threads(plan.hardware.threads)
    learner = Learner(plan, prepare_inputs(plan, dataset, Pace(tell)))
    if run.checkpoint_path.exists():
        learner.restore(run.checkpoint_path)
    return learner


def _conclude(run: Run, turn: Turn, learner: Learner, dataset: Dataset, clock: Clock) -> None:
    """Score the chosen checkpoint on the test pictures, which nothing has looked at until now."""
    checks, plan = learner.checks, learner.plan
    best = best_check(checks)
    classifier = learner.best_classifier()
    test = dataset.indices("test")
    scores = Scores(dataset.classes, test, dataset.labels[test], classifier.answer(learner.inputs.test))
    seconds = clock()
    # In full precision, as the model will answer from now on.
    validation = classifier.network.score(learner.inputs.validation[0]).cpu().numpy()
    outcome = Outcome(
        step=best.step,
        seconds=seconds,
        parameters=learner.parameters,
        validation_accuracy=float((validation.argmax(1) == dataset.labels[dataset.indices("validation")]).mean()),
        test_accuracy=scores.accuracy,
    )
    run.familiarity_path(best.step).unlink(missing_ok=True)
    classifier.save(run.model_path(best.step))
    workspace.write_array(run.test_path(best.step), scores.probabilities)
    # Here, so that Results never has to load the model. Like the saving, it follows the test score.
    # A page in another process may be working out these same two for a run that is trained further.
    with workspace.lock(f"{run.id}-calibrate"):
        workspace.write_record(run.calibration_path(best.step), calibrate(classifier, plan, dataset, validation))
    with workspace.lock(f"{run.id}-validation"):
        workspace.write_array(finding_path(run, best.step, "validation"), validation.argmax(1))
    run.report(Progress(checks=tuple(checks)), durable=True)

    # The record is written last: until then it names the earlier model, whose files are still there.
    if checks[-1].ends_leg and plan.next_leg(checks, clock()) is None:
        run.update(status="finished", outcome=outcome, plan=plan.as_run(checks))
    else:
        run.update(status="stopped", outcome=outcome, capped=turn.capped)
    for path in {*run.folder.glob("step-*")} - {*run.folder.glob(f"step-{best.step}-*")}:
        path.unlink()


def _explain(error: Exception) -> Failure:
    if isinstance(error, DivergedError):
        return Failure(
            cause="diverged",
            message="Training diverged: the model's errors grew instead of shrinking.",
            next_step="Train again with a learning rate ten times lower, or leave it on automatic.",
        )
    if is_out_of_memory(error):
        return Failure(
            cause="memory",
            message="There was not enough memory for this run.",
            next_step="Close other programs and resume it, or train again with a smaller batch size.",
        )
    if workspace.is_disk_full(error):
        return Failure(
            cause="disk",
            message="The disk is full, so the run could not be saved.",
            next_step="Free some space, for instance by deleting old runs, then resume this one.",
        )
    if isinstance(error, WeightsError):
        advice = "Then resume this run, or train from scratch (the scratch recipe), which needs no download."
        return Failure(cause="weights", message=str(error), next_step=advice)
    if isinstance(error, DamagedError):
        return Failure(cause="damaged", message=str(error), next_step="Train a new model.")
    if isinstance(error, VisionLabError):
        return Failure(cause="other", message=str(error), next_step="Put that right and train again.")
    logging.getLogger(__name__).error("A run failed unexpectedly.", exc_info=error)
    return Failure(
        cause="other",
        message=f"The run met an unexpected {type(error).__name__}.",
        next_step="Resume it. If that fails too, the terminal shows details to report.",
    )
