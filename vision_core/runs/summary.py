"""Runs as plain JSON values, for the command line and for scripts."""

from typing import Any

from vision_core.runs.insight import read_run
from vision_core.runs.run import Run
from vision_core.runs.store import Listing


def summarise(run: Run) -> dict[str, Any]:
    """Every key is always there; those that need a scored model are None until there is one."""
    record = run.record()
    outcome, failure = record.outcome, record.failure
    scores = run.scores() if outcome else None
    seconds = outcome.seconds if outcome else None
    if outcome is None and (latest := run.progress().latest):
        seconds = latest.seconds
    return {
        "run": run.id,
        "name": record.name,
        "dataset": record.dataset,
        "dataset_version": record.dataset_version,
        "status": record.status,
        "problem": failure and f"{failure.message} {failure.next_step}",
        "seconds": seconds,
        "parameters": outcome and outcome.parameters,
        "classes": list(run.dataset().classes),
        "validation_accuracy": outcome and outcome.validation_accuracy,
        "test_accuracy": scores and scores.accuracy,
        "test_pictures": scores and scores.count,
        "test_interval": scores and list(scores.interval),
        "baseline_accuracy": scores and scores.baseline,
        "per_class_accuracy": scores and {score.name: score.accuracy for score in scores.per_class},
        "confusion": scores and scores.confusion.tolist(),
        "reading": [{"kind": remark.kind, "text": remark.text} for remark in read_run(run)],
        "plan": record.plan and record.plan.model_dump(mode="json"),
    }


def summarise_listing(listing: Listing) -> dict[str, Any]:
    record = listing.record
    return {
        "run": listing.run.id,
        "status": listing.status,
        "name": record and record.name,
        "dataset": record and record.dataset,
        "validation_accuracy": record and record.outcome and record.outcome.validation_accuracy,
        "problem": listing.problem or (record and record.failure and record.failure.message),
    }
