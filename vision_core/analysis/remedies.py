"""What to do about each fault: mostly the run's own recipe, with the least change that helps."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from vision_core.data.dataset import Dataset
from vision_core.data.names import counted
from vision_core.training.events import Check
from vision_core.training.plan import Plan
from vision_core.training.planner import resolve
from vision_core.training.pretrained import HEAD_RATES
from vision_core.training.recipe import MAX_EPOCHS, MAX_SHIFT, USUAL_MOMENTUM, Recipe, make_recipe
from vision_core.training.scratch import LEARNING_RATES, usual_shift
from vision_core.training.textbook import TEXTBOOK

LONGER = 3
MOST_SECONDS = 86_400
# Adam at this rate gets sigmoids and deep plain networks going where SGD stalls.
GENTLE_RATE = 0.001
GENTLE_STEPS = 500


@dataclass(frozen=True)
class Remedy:
    label: str  # for its button; never holds a user's text
    why: str
    recipe: Recipe | None = None  # of the run to queue
    more_epochs: int = 0  # for the same run, in place of a new one
    merge: tuple[str, ...] = ()  # classes to make one before that run
    instead: Literal["add pictures", "look at pictures"] | None = None  # where no training can help


def add_pictures(why: str) -> Remedy:
    return Remedy("Add pictures", why, instead="add pictures")


def further(epochs: int) -> Remedy:
    return Remedy(f"Train {counted(epochs, 'epoch')} further", "More training should help.", more_epochs=epochs)


def for_diverged(recipe: Recipe, plan: Plan) -> Remedy:
    # A tenth of a wild rate is still wild.
    rate = None if recipe.learning_rate and _times_usual_rate(recipe, plan) > 10 else plan.learning_rate / 10
    momentum = recipe.momentum and min(recipe.momentum, USUAL_MOMENTUM)
    why = "Smaller steps do not overshoot."
    return Remedy("Train with a lower learning rate", why, _changed(recipe, learning_rate=rate, momentum=momentum))


def for_stuck(recipe: Recipe, plan: Plan, last: Check) -> Remedy:
    if recipe.learning_rate and not 0.1 < _times_usual_rate(recipe, plan) <= 3:
        return _usual_rate(recipe, plan)
    automatic_network = _has_automatic_network(recipe)
    if not automatic_network and (plan.optimizer, plan.learning_rate) != ("adam", GENTLE_RATE):
        # Long enough to get going, but a large network must not be sent off for hours.
        ran = math.ceil(last.epoch)
        epochs = min(max(ran, math.ceil(GENTLE_STEPS / plan.steps_per_epoch)), 10 * ran, MAX_EPOCHS)
        adam = {"optimizer": "adam", "learning_rate": GENTLE_RATE, "momentum": None, "weight_decay": 0}
        why = "The Adam optimizer often gets a stalled network going."
        label = f"Train with Adam for {counted(epochs, 'epoch')}"
        return Remedy(label, why, _changed(recipe, **adam, epochs=epochs, seconds=None))
    if not automatic_network or recipe.model_dump(exclude_defaults=True).keys() - {"recipe", "seed", "device"}:
        why = "The automatic settings show whether these pictures can be learned at all."
        return Remedy("Train with automatic settings", why, _automatic(recipe))
    why = "Even the automatic settings found no pattern, so check that the labels match the pictures."
    return Remedy("Look at the pictures", why, instead="look at pictures")


def for_improving(recipe: Recipe, plan: Plan, last: Check) -> Remedy:
    if plan.loaded_from:
        return further(min((LONGER - 1) * math.ceil(last.epoch), MAX_EPOCHS))
    if recipe.learning_rate and _times_usual_rate(recipe, plan) <= 0.1:
        return _usual_rate(recipe, plan)
    why = "A longer run should score higher."
    if recipe.seconds or not (recipe.epochs or plan.blueprint.pretrained or recipe.recipe in TEXTBOOK):
        seconds = min(LONGER * max(round(last.seconds), math.ceil(recipe.seconds or 1)), MOST_SECONDS)
        return Remedy(f"Train for {counted(seconds, 'second')}", why, _changed(recipe, seconds=seconds))
    epochs = min(LONGER * math.ceil(last.epoch), MAX_EPOCHS)
    return Remedy(f"Train for {counted(epochs, 'epoch')}", why, _changed(recipe, epochs=epochs))


def for_memorising(recipe: Recipe, plan: Plan, dataset: Dataset) -> Remedy:
    if len(dataset.unused):
        why = "This run had only a share of the training pictures."
        return Remedy("Train on all the pictures", why, _changed(recipe, train_share=None))
    if not plan.blueprint.pretrained:
        if resolve("auto", dataset) != "scratch":
            why = "A network that has already seen millions of photos needs far fewer of yours."
            return Remedy("Train from a pretrained network", why, _automatic(recipe))
        # Shifts alone did little for the textbook networks.
        if not _has_automatic_network(recipe):
            why = "The automatic network shifts its pictures about, and makes more of a few."
            return Remedy("Train with automatic settings", why, _automatic(recipe))
        usual = usual_shift(plan.blueprint.preprocessing.height, plan.blueprint.preprocessing.width)
        if plan.shift < usual:
            why = "Pictures that move a little each time are harder to learn by heart."
            return Remedy("Train with shifted pictures", why, _changed(recipe, shift=min(2 * usual, MAX_SHIFT)))
    return add_pictures("More pictures, and more varied ones, are the cure.")


def for_pair(recipe: Recipe, first: str, second: str) -> Remedy:
    why = "If they are the same thing, merge them; the Data page can undo it. If not, they need clearer pictures."
    return Remedy("Merge them and train again", why, recipe, merge=(first, second))


def _usual_rate(recipe: Recipe, plan: Plan) -> Remedy:
    fault = "high" if _times_usual_rate(recipe, plan) > 1 else "low"
    why = f"Its learning rate of {plan.learning_rate:g} is far too {fault}."
    return Remedy("Train with the usual learning rate", why, _changed(recipe, learning_rate=None))


def _times_usual_rate(recipe: Recipe, plan: Plan) -> float:
    if recipe.recipe in TEXTBOOK:
        return plan.learning_rate / TEXTBOOK[recipe.recipe].rate_for(plan.optimizer)
    return plan.learning_rate / (HEAD_RATES if plan.blueprint.pretrained else LEARNING_RATES)[plan.optimizer]


def _has_automatic_network(recipe: Recipe) -> bool:
    return recipe.layers is None and recipe.recipe not in TEXTBOOK


def _automatic(recipe: Recipe) -> Recipe:
    return Recipe(seed=recipe.seed, device=recipe.device)


def _changed(recipe: Recipe, **changes: Any) -> Recipe:
    return make_recipe(**dict(recipe) | changes)
