"""Roughly how long a run will take, from the layers and the processor's speed at multiplying matrices."""

import math
from collections.abc import Sequence

from vision_core.data.dataset import Dataset
from vision_core.models.layers import multiplications, parameter_counts, shapes
from vision_core.training.events import Check
from vision_core.training.plan import Hardware, Plan
from vision_core.training.planner import make_plan
from vision_core.training.pretrained import pretrained_seconds
from vision_core.training.recipe import Recipe

# Fitted to the textbook recipes on a CPU. Costs are in the time of one multiplication in a matrix product.
SECONDS_PER_STEP = 300e-6
SECONDS_PER_LAYER = 20e-6
COST_OF_MULTIPLICATION = 0.85
COST_OF_RESPONSE = 10
COST_OF_WEIGHT = 50


def estimate_seconds(recipe: Recipe, dataset: Dataset, hardware: Hardware) -> float:
    """Any download apart."""
    if recipe.seconds:
        return recipe.seconds
    plan = make_plan(recipe, dataset, hardware, lambda trial: trial.batch_size / step_seconds(trial))
    stage = plan.stages[0]
    if stage.seconds:
        return stage.seconds
    if plan.blueprint.pretrained:
        return pretrained_seconds(plan, dataset)
    scored = (stage.legs + 1) * plan.validation_pictures + plan.test_pictures
    return sum(stage.steps) * step_seconds(plan) + scored * _picture_cost(plan) / _speed(plan)


def epoch_seconds(plan: Plan, checks: Sequence[Check]) -> float:
    """As the run has taken so far. Loaded weights have yet to train."""
    first, last = checks[0], checks[-1]
    return (last.seconds - first.seconds) / last.epoch if last.epoch else plan.steps_per_epoch * step_seconds(plan)


def step_seconds(plan: Plan) -> float:
    layers = plan.blueprint.layers
    weights = sum(parameter_counts(layers, plan.blueprint.layer_input))
    # The way back through a network costs twice the way forward.
    cost = 3 * plan.batch_size * _picture_cost(plan) + COST_OF_WEIGHT * weights
    return SECONDS_PER_STEP + SECONDS_PER_LAYER * len(layers) + cost / _speed(plan)


def _picture_cost(plan: Plan) -> float:
    layers, picture = plan.blueprint.layers, plan.blueprint.layer_input
    responses = sum(map(math.prod, shapes(layers, picture)))
    return COST_OF_MULTIPLICATION * multiplications(layers, picture) + COST_OF_RESPONSE * responses


def _speed(plan: Plan) -> float:
    # The costs were fitted in float32. bfloat16 speeds up a matrix product far more than it does a step.
    return plan.hardware.multiplications_per_second["float32"]
