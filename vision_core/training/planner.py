"""From a recipe to a plan. `auto` is one rule: photos start from a pretrained network, tiny pictures do not."""

from collections.abc import Callable

from vision_core.data.dataset import Dataset
from vision_core.errors import VisionLabError
from vision_core.models.blueprint import Blueprint
from vision_core.models.layer_checks import first_fault
from vision_core.training.memory import require_small_enough
from vision_core.training.plan import Hardware, Plan
from vision_core.training.pretrained import fine_tuning_plan, frozen_plan
from vision_core.training.recipe import Recipe, RecipeName
from vision_core.training.scratch import LARGEST_BATCH, scratch_blueprint, scratch_plan, usual_optimizer
from vision_core.training.textbook import TEXTBOOK, textbook_blueprint, textbook_plan

# Below this, pictures hold too little for what a network learned from photos.
PHOTO_AREA = 64 * 64


def resolve(recipe: RecipeName, dataset: Dataset) -> RecipeName:
    if recipe != "auto":
        return recipe
    height, width, _ = dataset.shape
    return "quick" if height * width > PHOTO_AREA else "scratch"


def require_fitting(recipe: Recipe, dataset: Dataset) -> None:
    name = resolve(recipe.recipe, dataset)
    if recipe.mirror and dataset.info.never_mirror:
        raise VisionLabError("Mirroring is off for this dataset: a mirrored digit is not that digit.")
    if name in ("quick", "best") and (recipe.shift or recipe.mirror):
        raise VisionLabError(f"shift and mirror need the scratch or finetune recipe: {name} sees each picture once.")
    if name != "scratch" and recipe.optimizer == "muon":
        which = f"the {name} recipe" if name in TEXTBOOK else "a pretrained network"
        raise VisionLabError(f"optimizer should be adam or sgd with {which}; got 'muon'.")
    if name == "scratch" and (recipe.optimizer or usual_optimizer(recipe.layers)) == "muon":
        if usual_optimizer(recipe.layers) != "muon":
            raise VisionLabError("optimizer should be adam or sgd without a convolution and a norm layer; got 'muon'.")
        if recipe.weight_decay:
            raise VisionLabError("weight_decay needs the adam or sgd optimizer: Muon keeps its filters at one length.")
    if recipe.momentum is not None and (recipe.optimizer or (name in TEXTBOOK and TEXTBOOK[name].optimizer)) != "sgd":
        raise VisionLabError("momentum is a setting of the sgd optimizer. Choose that, or leave momentum out.")
    if recipe.layers is not None:
        _require_buildable(recipe, dataset)


def plain_blueprint(recipe: Recipe, dataset: Dataset) -> Blueprint:
    """Of a recipe that starts from no pretrained network. `scratch` gives its network of middling size."""
    if recipe.recipe in TEXTBOOK:
        return textbook_blueprint(recipe, dataset)
    if resolve(recipe.recipe, dataset) != "scratch":
        raise VisionLabError(f"recipe should be scratch or a textbook one, which have layers; got {recipe.recipe!r}.")
    return scratch_blueprint(recipe, dataset)


def make_plan(recipe: Recipe, dataset: Dataset, hardware: Hardware, speed: Callable[[Plan], float]) -> Plan:
    """`speed` measures a plan's pictures a second. It is called only when the recipe is timed."""
    name = resolve(recipe.recipe, dataset)
    if name == "scratch":
        return scratch_plan(recipe, dataset, hardware, speed)
    if name in TEXTBOOK:
        return textbook_plan(recipe, dataset, hardware, speed)
    if name == "finetune":
        return fine_tuning_plan(recipe, dataset, hardware)
    return frozen_plan(recipe, dataset, hardware)


def _require_buildable(recipe: Recipe, dataset: Dataset) -> None:
    blueprint = plain_blueprint(recipe, dataset)
    if fault := first_fault(blueprint.layers, blueprint.layer_input):
        raise VisionLabError(fault.message)
    usual = TEXTBOOK[recipe.recipe].batch_size if recipe.recipe in TEXTBOOK else LARGEST_BATCH
    require_small_enough(blueprint, min(recipe.batch_size or usual, len(dataset.indices("train"))))
