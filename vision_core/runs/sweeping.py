"""Seeing a sweep through from the command line or from Python, beside any dashboard that takes some of its runs."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing

from vision_core.runs.records import RunRecord
from vision_core.runs.run import Run
from vision_core.runs.sweeps import Sweep, cost_in_words, open_sweep, queue_sweep
from vision_core.runs.trainers import Trainer, choose_trainer

POLL_SECONDS = 0.2

News = Callable[[str], None]


def carry_out(drafts: Sequence[RunRecord], ray: str | None, tell: News) -> Sweep:
    with closing(choose_trainer(ray)) as trainer:
        tell(_cost(drafts, trainer))
        return _see_through(queue_sweep(drafts), trainer, tell)


def carry_on(sweep: Sweep, ray: str | None, tell: News) -> Sweep:
    if not (left := [*sweep.pending, *sweep.resumable]):
        return sweep
    with closing(choose_trainer(ray)) as trainer:
        tell(_cost([sweep.records[run] for run in left], trainer))
        sweep.resume()
        return _see_through(sweep, trainer, tell)


def _cost(records: Sequence[RunRecord], trainer: Trainer) -> str:
    # Asking for each device also refuses one that is not there, before anything is queued.
    found = [trainer.hardware(device) for device in dict.fromkeys(record.recipe.device for record in records)]
    return cost_in_words(records, found[0], trainer.slots)


def _see_through(sweep: Sweep, trainer: Trainer, tell: News) -> Sweep:
    ended = {run for run, record in sweep.records.items() if record.status == "finished"}

    def waiting() -> list[Run]:
        nonlocal sweep
        sweep = open_sweep(sweep.id)
        for run, record in sweep.records.items():
            if not record.pending and run not in ended:
                ended.add(run)
                tell(f"{len(ended)} of {len(sweep.records)}  {record.name}: {_ending(record)}")
            elif record.recoverable:
                run.recover()
        return [run for run, record in sweep.records.items() if record.status == "queued"]

    def on_fault(run: Run, error: Exception) -> None:
        if run.folder.exists():
            raise error

    try:
        tell(f"Sweep {sweep.id}")
        trainer.drain(waiting, on_fault)
        while sweep.pending:  # in another process
            time.sleep(POLL_SECONDS)
            trainer.drain(waiting, on_fault)
    except KeyboardInterrupt:
        sweep.cancel()
        tell(f"Stopped. What has been trained is kept. To go on: vision-lab resume-sweep {sweep.id}")
        raise
    return sweep


def _ending(record: RunRecord) -> str:
    if record.status == "finished" and record.outcome:
        return f"validation accuracy {record.outcome.validation_accuracy:.1%}"
    return record.failure.message if record.failure else record.status
