"""Runs as plain values, for the command line, reports and scripts."""

from typing import Any

from vision_core.models.notation import layers_as_text
from vision_core.runs.insight import read_run
from vision_core.runs.run import Run
from vision_core.runs.store import Listing
from vision_core.training.recipe import OPTIMIZERS, SCHEDULES
from vision_core.training.textbook import TEXTBOOK


def summarise(run: Run) -> dict[str, Any]:
    """Every key is always there; those that need a scored model are None until there is one."""
    record = run.record()
    outcome, failure = record.outcome, record.failure
    scores = run.scores(calibrated=False) if outcome else None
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


def settings_in_words(run: Run) -> dict[str, str]:
    """How a scored run was trained. No text of the user's is in it."""
    record = run.record()
    recipe, plan = record.recipe, record.plan
    assert plan
    outcome, last = run.outcome(), run.scored_progress().checks[-1]
    size, pretrained = plan.blueprint.preprocessing, plan.blueprint.pretrained
    network: str = recipe.recipe if recipe.recipe in TEXTBOOK else "Sized to the run"
    network = f"{network if recipe.layers is None else 'Your own'}: {layers_as_text(plan.blueprint.layers)}"
    if pretrained:
        network = f"{pretrained.backbone.title}, {'frozen' if pretrained.frozen else 'fine-tuned'}, with a new head"
    changes = [f"shifts of up to {plan.shift} px{plan.shifted_part}"] * bool(plan.shift) + ["mirroring"] * plan.mirror
    return {
        "Network": f"{network}; {outcome.parameters:,} learned numbers",
        "Learned from": f"{plan.train_pictures:,} pictures"
        + (f", {100 * share:g}% of the training part" if (share := recipe.train_share) else ""),
        "Sees pictures at": f"{size.width} × {size.height} pixels",
        "Began with": "Loaded weights"
        if plan.loaded_from
        else "A pretrained network"
        if pretrained
        else "Random weights",
        "Length": f"{last.epoch:.1f} epochs, in {last.step:,} steps of {plan.batch_size} pictures"
        + "; after the first epoch, hard pictures came up more often than easy ones" * (plan.focus and last.epoch > 1)
        + "; stopped before its end" * (record.status == "stopped"),
        "Model kept": f"From step {outcome.step:,}; validation accuracy {outcome.validation_accuracy:.1%}",
        "Optimizer": OPTIMIZERS[plan.optimizer]
        + f", momentum {plan.momentum:g}" * (plan.optimizer == "sgd")
        + f", weight decay {plan.weight_decay:g}" * bool(plan.weight_decay),
        "Learning rate": f"{plan.learning_rate:g}; {SCHEDULES[plan.schedule].lower()}"
        + f"; {plan.stages[last.stage].rate_share:g} of that when trained further" * bool(last.stage),
        "Augmentation": " and ".join(changes).capitalize() or "None",
        "Early stopping": f"After {plan.patience} checks with no improvement" if plan.patience else "Off",
        "Seed": str(plan.seed),
        "Hardware": f"{plan.hardware.name}; {plan.hardware.precision}; PyTorch {plan.hardware.torch_version}",
        "Run": run.id,
    }
