"""From a recipe to a plan. `auto` is one rule: photos start from a pretrained network, tiny pictures do not."""

from collections.abc import Callable

from vision_core.data.dataset import Dataset
from vision_core.errors import VisionLabError
from vision_core.training.plan import Hardware, Plan
from vision_core.training.pretrained import fine_tuning_plan, frozen_plan
from vision_core.training.recipe import Recipe, RecipeName
from vision_core.training.scratch import scratch_plan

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
        raise VisionLabError("optimizer should be adam or sgd with a pretrained network; got 'muon'.")


def make_plan(recipe: Recipe, dataset: Dataset, hardware: Hardware, speed: Callable[[Plan], float]) -> Plan:
    """`speed` measures a plan's pictures a second. It is called only when the recipe is timed."""
    name = resolve(recipe.recipe, dataset)
    if name == "scratch":
        return scratch_plan(recipe, dataset, hardware, speed)
    if name == "finetune":
        return fine_tuning_plan(recipe, dataset, hardware)
    return frozen_plan(recipe, dataset, hardware)
