"""The settings in which runs differ. They come from the fields of recipe and plan, so a new field shows by itself."""

from collections.abc import Sequence
from contextlib import suppress

from vision_core.data.catalog import open_dataset
from vision_core.data.names import counted
from vision_core.errors import VisionLabError
from vision_core.models.notation import layers_as_text
from vision_core.runs.records import RunRecord
from vision_core.training.plan import Plan
from vision_core.training.planner import resolve
from vision_core.training.recipe import DEFAULT_SECONDS, OPTIMIZERS, SCHEDULES

TITLES = {
    "seconds": "Training time, in seconds",
    "shift": "Shift, in pixels",
    "patience": "Early stopping",
    "train_share": "Share of the training pictures",
    "train_pictures": "Training pictures",
    "loaded_from": "Loaded weights",
    "trained_further": "Further training asked for",
}
NAMED_VALUES = {"optimizer": OPTIMIZERS, "schedule": SCHEDULES}
UNSET = "–"


def differing_settings(records: Sequence[RunRecord]) -> dict[str, list[str]]:
    """For each setting that is not the same in all, its value in each. What a recipe chose by itself counts too."""
    begun = all(record.plan for record in records)
    settings = [_settings(record, record.plan if begun else None) for record in records]
    names = dict.fromkeys(name for each in settings for name in each)
    rows = {name: [each.get(name) for each in settings] for name in names}
    return {
        TITLES.get(name, name.replace("_", " ").capitalize()): [_in_words(name, value) for value in values]
        for name, values in rows.items()
        if len(set(values)) > 1
    }


def _settings(record: RunRecord, plan: Plan | None) -> dict[str, object]:
    recipe = record.recipe
    settings: dict[str, object] = {"dataset": record.dataset, "dataset_version": record.dataset_version, **dict(recipe)}
    settings["layers"] = None if recipe.layers is None else layers_as_text(recipe.layers) or "None"
    with suppress(VisionLabError):  # a lost dataset takes nothing else away
        settings["recipe"] = resolve(recipe.recipe, open_dataset(record.dataset, record.dataset_version))
    if settings["recipe"] == "scratch" and not recipe.epochs:
        settings["seconds"] = recipe.seconds or DEFAULT_SECONDS
    if plan is None:
        return settings
    size, pretrained = plan.blueprint.preprocessing, plan.blueprint.pretrained
    further = round(sum(sum(stage.steps) for stage in plan.stages[1:]) / plan.steps_per_epoch)
    return (
        settings
        | {name: value for name, value in plan if isinstance(value, int | float | str | None)}
        | {
            "layers": layers_as_text(plan.blueprint.layers),
            "pretrained_network": pretrained and pretrained.backbone.title,
            "sees_pictures_at": f"{size.width} × {size.height} pixels",
            "momentum": plan.momentum if plan.optimizer == "sgd" else None,
            "shift": f"{plan.shift}{plan.shifted_part}",
            "shifted_share": None,
            "device": f"{plan.hardware.name}, {plan.hardware.precision}",
            "trained_further": counted(further, "epoch") if further else None,
            "stopped_before_its_end": record.status in ("stopped", "interrupted", "failed"),
        }
    )


def _in_words(name: str, value: object) -> str:
    if value is None or value == "":
        return UNSET
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, float):
        return f"{value:.10g}"
    return NAMED_VALUES.get(name, {}).get(str(value), str(value))
