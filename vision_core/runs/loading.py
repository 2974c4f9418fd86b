"""A run that begins with weights that were trained elsewhere."""

from contextlib import suppress
from typing import IO

from vision_core.data.dataset import Dataset
from vision_core.data.limits import MAX_NAME_LENGTH
from vision_core.data.names import plain
from vision_core.errors import VisionLabError
from vision_core.models.state_dicts import Weights, fit_state_dict, read_state_dict
from vision_core.runs.records import RunRecord
from vision_core.runs.store import draft_run
from vision_core.training.conventions import settle_conventions
from vision_core.training.device import pick_hardware
from vision_core.training.learner import first_checkpoint
from vision_core.training.plan import Stage
from vision_core.training.planner import make_plan, plain_blueprint
from vision_core.training.recipe import Recipe
from vision_core.training.textbook import TEXTBOOK


def draft_loaded(dataset: Dataset, recipe: Recipe, file: IO[bytes], file_name: str) -> tuple[RunRecord, bytes]:
    """A run of no steps, which scores the weights and can then be trained further; and its first checkpoint."""
    if recipe.recipe not in TEXTBOOK:
        raise VisionLabError(f"recipe should be one of {', '.join(TEXTBOOK)}; got {recipe.recipe!r}.")
    name = plain(file_name)[-MAX_NAME_LENGTH:] or "weights"
    recipe = recipe.model_copy(update={"seconds": None, "epochs": None})
    record, saved = draft_run(dataset.name, recipe, name, dataset.version), read_state_dict(file)
    plan = make_plan(recipe, dataset, pick_hardware(recipe.device), speed=lambda _: 0)
    try:
        weights = fit_state_dict(saved, plan.blueprint)
    except VisionLabError as error:
        network = recipe.recipe if recipe.layers is None else "your layers, after which a last dense one is added"
        raise VisionLabError(f"{name} does not fit {network}. {error}{_better_fit(saved, dataset)}") from None
    blueprint, weights, notes = settle_conventions(plan.blueprint, weights, dataset)
    loaded = {"blueprint": blueprint, "loaded_from": name, "load_notes": tuple(notes)}
    plan = plan.model_copy(update={"stages": (Stage(legs=1, steps=(0,)),), **loaded})
    return record.model_copy(update={"plan": plan}), first_checkpoint(weights)


def _better_fit(saved: Weights, dataset: Dataset) -> str:
    for name in TEXTBOOK:
        with suppress(VisionLabError):
            fit_state_dict(saved, plain_blueprint(Recipe(recipe=name), dataset))
            return f" It does fit the {name} recipe as it is."
    return ""
