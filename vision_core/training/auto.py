"""The `auto` recipe: one rule that sizes a network to the pictures and to the work that can be afforded."""

import math
from collections.abc import Callable

import numpy as np

from vision_core.data.dataset import PARTS, Dataset
from vision_core.models.blueprint import Blueprint, Preprocessing
from vision_core.models.layers import (
    Conv,
    Dense,
    Flatten,
    Layer,
    Norm,
    Pool,
    Relu,
    Shape,
    Whiten,
    multiplications,
    shapes,
)
from vision_core.training.plan import Hardware, Plan, Stage, affordable_checks
from vision_core.training.recipe import OptimizerName, Recipe

LEARNING_RATES: dict[OptimizerName, float] = {"muon": 0.1, "adam": 0.003, "sgd": 0.02}
# Work is best split between a larger network and a longer run: the network's multiplications
# a picture grow in step with the number of pictures it will see.
MULTIPLICATIONS_PER_PICTURE_SEEN = 30
# Widths of the convolutions, smallest network first.
WIDTHS = (
    (32, 64),
    (32, 64, 64),
    (48, 96, 96),
    (64, 128, 128),
    (64, 128, 128, 128),
    (96, 192, 192, 192),
    (128, 256, 256, 256),
)
CHECKS_PER_SECOND = 3


def make_plan(recipe: Recipe, dataset: Dataset, hardware: Hardware, speed: Callable[[Plan], float]) -> Plan:
    """`speed` measures a plan's pictures a second. It is called only for a timed recipe."""
    preprocessing = _preprocessing(dataset)
    picture = preprocessing.shape
    networks = [_layers(widths, picture, len(dataset.classes)) for widths in WIDTHS]
    train, validation, test = (len(dataset.indices(part)) for part in PARTS)

    def plan_for(pictures_seen: float) -> Plan:
        wanted = MULTIPLICATIONS_PER_PICTURE_SEEN * pictures_seen
        layers = min(networks, key=lambda network: abs(math.log(multiplications(network, picture) / wanted)))
        optimizer = recipe.optimizer or "muon"
        return Plan(
            blueprint=Blueprint(classes=dataset.classes, preprocessing=preprocessing, layers=layers),
            hardware=hardware,
            train_pictures=train,
            validation_pictures=validation,
            test_pictures=test,
            optimizer=optimizer,
            learning_rate=recipe.learning_rate or LEARNING_RATES[optimizer],
            schedule=recipe.schedule or "linear",
            batch_size=min(recipe.batch_size or (256 if pictures_seen > 40_000 else 128), train),
            label_smoothing=0.1,
            shift=_shift(pictures_seen / train, picture) if recipe.shift is None else recipe.shift,
            mirror=recipe.mirror,
            patience=recipe.patience,
            seed=recipe.seed,
            stages=(),
        )

    if recipe.budget is None:
        assert recipe.epochs is not None
        return plan_for(recipe.epochs * train).with_epochs(recipe.epochs)

    trial = plan_for(50_000)
    work = recipe.budget * speed(trial) * multiplications(trial.blueprint.layers, picture)
    pictures_seen = math.sqrt(work / MULTIPLICATIONS_PER_PICTURE_SEEN)
    legs = min(affordable_checks(pictures_seen, validation), max(4, round(CHECKS_PER_SECOND * recipe.budget)))
    return plan_for(pictures_seen).model_copy(update={"stages": (Stage(legs=legs, seconds=recipe.budget),)})


def usual_shift(height: int, width: int) -> int:
    return max(1, round(min(height, width) / 24))


def _shift(epochs: float, picture: Shape) -> int:
    # Shifting guards against memorising, and nothing is memorised in the first few epochs.
    return usual_shift(*picture[1:]) if epochs >= 3 else 0


def _preprocessing(dataset: Dataset) -> Preprocessing:
    sample = dataset.pictures(dataset.showcase("train", 500)).astype(np.float32) / 255
    channels = np.ascontiguousarray(sample.reshape(-1, sample.shape[-1]).T)
    height, width, _ = dataset.shape
    return Preprocessing(
        height=height,
        width=width,
        mean=tuple(round(float(mean), 3) for mean in channels.mean(axis=1)),
        deviation=tuple(round(max(float(deviation), 0.01), 3) for deviation in channels.std(axis=1)),
    )


def _layers(widths: tuple[int, ...], picture: Shape, classes: int) -> tuple[Layer, ...]:
    channels, *sides = picture
    # Colour patches are smaller, which keeps the number of whitening filters about the same.
    size = min(4 if channels == 1 else 2, *sides)
    layers: list[Layer] = [Whiten(size=size, stride=2), Relu()]

    def pool_down_to(side: int) -> None:
        longest, shortest = sorted(shapes(layers, picture)[-1][1:], reverse=True)
        factor = min(math.ceil(longest / (side + 0.99)), shortest)
        if factor > 1:
            layers.append(Pool(size=factor, stride=factor))

    for width in widths:
        layers.append(Conv(filters=width, bias=False, start="identity"))
        # Pooling before the normalisation and the ReLU leaves them a quarter of the work.
        pool_down_to(8)
        layers += [Norm(), Relu()]
    pool_down_to(4)
    return (*layers, Flatten(), Dense(units=classes, start="zero"))
