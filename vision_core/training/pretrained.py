"""Recipes that start from a pretrained network."""

import math

from vision_core.data.dataset import Dataset, Frame
from vision_core.models.backbones import BASE, DEVIATION, MEAN, PATCH, SMALL, Backbone
from vision_core.models.blueprint import Blueprint, Preprocessing, Pretrained
from vision_core.models.layers import Dense, Dropout, Relu, Standardise
from vision_core.training.feature_cache import feature_needs
from vision_core.training.plan import Hardware, Plan, draft_plan
from vision_core.training.recipe import OptimizerName, Recipe, RecipeName
from vision_core.training.scratch import ink_of

# A backbone, and how many patches a picture is read in.
CHOICES: dict[RecipeName, tuple[Backbone, int]] = {
    "auto": (SMALL, 64),
    "quick": (SMALL, 64),
    "best": (BASE, 120),
    "finetune": (SMALL, 64),
}
# What `auto` steps down to when a time budget is too short for the usual number.
FEWER_PATCHES = (36, 20, 12)
HEAD_RATES: dict[OptimizerName, float] = {"adam": 0.003, "sgd": 0.05}
HEAD_WIDTH = 512
HEAD_STEPS = 400
FINE_TUNING_EPOCHS = 3
FINE_TUNING_STEPS = 30
# The share of a processor's matrix speed that these networks reach, resizing and all.
EFFICIENCY = 0.6
LOADING_SECONDS = 2.0


def frozen_plan(recipe: Recipe, dataset: Dataset, hardware: Hardware) -> Plan:
    """The backbone looks at each picture once, and a small head learns from what it saw."""
    backbone, usual = CHOICES[recipe.recipe]
    for patches in (usual, *FEWER_PATCHES):
        blueprint = _blueprint(dataset, backbone, patches, frozen=True)
        if (
            recipe.recipe != "auto"
            or not recipe.seconds
            or feature_seconds(dataset, blueprint, hardware) < 0.8 * recipe.seconds
        ):
            break
    plan = _draft(recipe, dataset, hardware, blueprint, batch_size=128)
    if recipe.seconds:
        return plan.with_seconds(recipe.seconds, pictures_seen=math.inf)
    return plan.with_epochs(recipe.epochs or max(8, math.ceil(HEAD_STEPS / plan.steps_per_epoch)))


def fine_tuning_plan(recipe: Recipe, dataset: Dataset, hardware: Hardware) -> Plan:
    """The backbone learns too, gently."""
    plan = _draft(recipe, dataset, hardware, _blueprint(dataset, *CHOICES["finetune"], frozen=False), batch_size=32)
    if recipe.seconds:
        return plan.with_seconds(recipe.seconds, recipe.seconds / (3 * _picture_seconds(plan.blueprint, hardware)))
    return plan.with_epochs(
        recipe.epochs or max(FINE_TUNING_EPOCHS, math.ceil(FINE_TUNING_STEPS / plan.steps_per_epoch))
    )


def fine_tuning_preprocessing(dataset: Dataset) -> Preprocessing:
    return _blueprint(dataset, *CHOICES["finetune"], frozen=False).preprocessing


def pretrained_seconds(plan: Plan, dataset: Dataset) -> float:
    """Roughly how long a plan of a fixed length takes."""
    hardware = plan.hardware
    if plan.blueprint.frozen_backbone:
        return feature_seconds(dataset, plan.blueprint, hardware) + sum(plan.stages[0].steps) / 300
    stage = plan.stages[0]
    passes = (
        3 * sum(stage.steps) * plan.batch_size + (stage.legs + 1) * plan.validation_pictures + 2 * plan.test_pictures
    )
    return LOADING_SECONDS + 1.5 * passes * _picture_seconds(plan.blueprint, hardware)


def feature_seconds(dataset: Dataset, blueprint: Blueprint, hardware: Hardware) -> float:
    needs = feature_needs(dataset, blueprint, hardware.precision)
    looking = sum(
        len(indices) * _picture_seconds(blueprint, hardware, precision) for precision, indices in needs.items()
    )
    return looking + LOADING_SECONDS * bool(needs)


def _picture_seconds(blueprint: Blueprint, hardware: Hardware, precision: str | None = None) -> float:
    assert blueprint.pretrained
    size = blueprint.preprocessing
    work = blueprint.pretrained.backbone.multiplications(size.height, size.width)
    return work / (EFFICIENCY * hardware.multiplications_per_second[precision or hardware.precision])


def _draft(recipe: Recipe, dataset: Dataset, hardware: Hardware, blueprint: Blueprint, batch_size: int) -> Plan:
    optimizer = recipe.optimizer or "adam"
    return draft_plan(
        recipe, dataset, hardware, blueprint, optimizer, learning_rate=HEAD_RATES[optimizer], batch_size=batch_size
    )


def _blueprint(dataset: Dataset, backbone: Backbone, patches: int, *, frozen: bool) -> Blueprint:
    frame = dataset.info.frame
    rows, columns = _grid(frame, patches)
    head = (Standardise(), Dropout(share=0.3), Dense(units=HEAD_WIDTH), Relu())
    return Blueprint(
        classes=dataset.classes,
        preprocessing=Preprocessing(
            frame=frame, height=PATCH * rows, width=PATCH * columns, mean=MEAN, deviation=DEVIATION, ink=ink_of(dataset)
        ),
        pretrained=Pretrained(name=backbone.name, frozen=frozen),
        layers=(*head, Dense(units=len(dataset.classes), start="zero")),
    )


def _grid(frame: Frame, patches: int) -> tuple[int, int]:
    ratio = frame.width / frame.height
    return max(1, round(math.sqrt(patches / ratio))), max(1, round(math.sqrt(patches * ratio)))
