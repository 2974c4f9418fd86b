"""What a sweep found. Only validation scores are looked at."""

from collections import Counter
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vision_core.analysis.spread import Group, which_is_best, would_more_help
from vision_core.runs.insight import validation_guesses
from vision_core.runs.records import RunRecord
from vision_core.runs.run import Run
from vision_core.runs.sweeps import Sweep, describe_values, value_in_words


def sweep_groups(sweep: Sweep) -> list[Group]:
    """One for each combination of values, in the order given."""
    members: dict[str, dict[Run, RunRecord]] = {}
    for run, record in sweep.records.items():
        members.setdefault(describe_values(record.recipe, record.varied), {})[run] = record
    return [_group(label, records) for label, records in members.items()]


def sweep_verdict(sweep: Sweep, groups: list[Group]) -> str:
    scored = [group for group in groups if group.accuracies]
    if not scored:
        failure = next((record.failure for record in sweep.records.values() if record.failure), None)
        return "No run has finished" + (" yet." if sweep.pending else f". {failure.message}" if failure else ".")
    if sweep.pending:
        best = max(scored, key=lambda group: group.mean)
        return f"Too early to say. So far the highest is {best.label}, at {best.mean:.1%}."
    by_size = sorted(scored, key=lambda group: group.train_pictures or 0)
    if len(scored) > 1 and by_size[-1].values == {"train_share": "100%"}:
        verdict = would_more_help(*by_size[-2:])
        if sweep.first.recipe.epochs:
            verdict += " With epochs fixed, more pictures also meant more steps of training."
    else:
        verdict = which_is_best(scored)
    left_out = len(sweep.records) - sum(len(group.accuracies) for group in groups)
    return verdict + f" This leaves out {left_out} of the {len(sweep.records)} runs." * bool(left_out)


def summarise_sweep(sweep: Sweep) -> dict[str, Any]:
    groups = sweep_groups(sweep)
    return {
        "sweep": sweep.id,
        "dataset": sweep.first.dataset,
        "runs": [run.id for run in sweep.runs],
        "values": [
            {
                "label": group.label,
                "settings": sweep.records[Run(group.runs[0])].recipe.model_dump(mode="json", include=set(group.values)),
                "runs": list(group.runs),
                "validation_accuracies": list(group.accuracies),
                "mean": group.mean if group.accuracies else None,
                "spread": group.spread,
                "note": group.note,
            }
            for group in groups
        ],
        "verdict": sweep_verdict(sweep, groups),
    }


def _group(label: str, records: dict[Run, RunRecord]) -> Group:
    states = {run: _state(record) for run, record in records.items()}
    counting = {run: record.outcome for run, record in records.items() if record.outcome and states[run] == "finished"}
    others = Counter(state for state in states.values() if state != "finished")
    first = next(iter(records.values()))

    @cache
    def rightness() -> NDArray[np.float64]:
        dataset = next(iter(counting)).dataset()
        labels = dataset.labels[dataset.indices("validation")]
        return np.asarray(np.mean([validation_guesses(run, lambda *_: None) == labels for run in counting], axis=0))

    return Group(
        label=label,
        values={name: value_in_words(first.recipe, name) for name in first.varied},
        accuracies=tuple(outcome.validation_accuracy for outcome in counting.values()),
        runs=tuple(run.id for run in records),
        note=", ".join(f"{count} {state}" for state, count in others.items()),
        train_pictures=next((record.plan.train_pictures for record in records.values() if record.plan), None),
        rightness=rightness,
    )


def _state(record: RunRecord) -> str:
    """A run counts only if it was trained as the sweep asked: neither less nor more."""
    if record.plan and len(record.plan.stages) > 1:
        return "trained further"
    if record.failure and record.failure.cause == "diverged":
        return "diverged"
    return "stopped by the time cap" if record.capped else record.status
