"""Training from scratch: one rule that sizes a network to the pictures and to the work that can be afforded."""

import math
from collections.abc import Callable

import numpy as np

from vision_core.data.dataset import Dataset
from vision_core.models.blueprint import Blueprint, Preprocessing
from vision_core.models.ink import LARGEST_FRAME, Ink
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
from vision_core.training.plan import Hardware, Plan, draft_plan
from vision_core.training.recipe import DEFAULT_SECONDS, OptimizerName, Recipe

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
# Larger pictures are shrunk to this: from scratch, time is better spent on more passes than on more pixels.
LARGEST_AREA = 64 * 64
LARGEST_BATCH = 256
TRIAL_PICTURES = 40_000  # the machine's speed is measured on the network that suits this many


def scratch_plan(recipe: Recipe, dataset: Dataset, hardware: Hardware, speed: Callable[[Plan], float]) -> Plan:
    preprocessing = scratch_preprocessing(dataset)
    picture = (dataset.shape[2], preprocessing.height, preprocessing.width)
    train, optimizer = len(dataset.indices("train")), recipe.optimizer or usual_optimizer(recipe.layers)

    def plan_for(pictures_seen: float) -> Plan:
        return draft_plan(
            recipe,
            dataset,
            hardware,
            scratch_blueprint(recipe, dataset, pictures_seen, preprocessing),
            optimizer,
            learning_rate=LEARNING_RATES[optimizer],
            batch_size=LARGEST_BATCH if pictures_seen > 40_000 else 128 if pictures_seen > 8_000 else 32,
            shift=_shift(pictures_seen / train, picture),
        )

    if recipe.epochs:
        return plan_for(recipe.epochs * train).with_epochs(recipe.epochs)

    seconds = recipe.seconds or DEFAULT_SECONDS
    trial = plan_for(TRIAL_PICTURES)
    work = seconds * speed(trial) * multiplications(trial.blueprint.layers, picture)
    pictures_seen = math.sqrt(work / MULTIPLICATIONS_PER_PICTURE_SEEN)
    # Large pictures make even the smallest network dearer than the rule would like.
    affordable = work / multiplications(plan_for(1).blueprint.layers, picture)
    pictures_seen = min(pictures_seen, affordable) if recipe.layers is None else affordable
    return plan_for(pictures_seen).with_seconds(seconds, pictures_seen)


def scratch_blueprint(
    recipe: Recipe, dataset: Dataset, pictures_seen: float = TRIAL_PICTURES, preprocessing: Preprocessing | None = None
) -> Blueprint:
    preprocessing = preprocessing or scratch_preprocessing(dataset)
    picture = (dataset.shape[2], preprocessing.height, preprocessing.width)
    last, wanted = Dense(units=len(dataset.classes), start="zero"), MULTIPLICATIONS_PER_PICTURE_SEEN * pictures_seen
    if recipe.layers is None:
        networks = [(*_layers(widths, picture), last) for widths in WIDTHS]
        layers = min(networks, key=lambda network: abs(math.log(multiplications(network, picture) / wanted)))
    else:
        layers = (*recipe.layers, last)
    return Blueprint(classes=dataset.classes, preprocessing=preprocessing, layers=layers)


def usual_optimizer(layers: tuple[Layer, ...] | None) -> OptimizerName:
    """Muon trains filters, and counts on a normalisation after them."""
    return "muon" if layers is None or {"conv", "norm"} <= {layer.kind for layer in layers} else "adam"


def usual_shift(height: int, width: int) -> int:
    return max(1, round(min(height, width) / 24))


def _shift(epochs: float, picture: Shape) -> int:
    # Shifting guards against memorising, and nothing is memorised in the first few epochs.
    return usual_shift(*picture[1:]) if epochs >= 3 else 0


def scratch_preprocessing(dataset: Dataset) -> Preprocessing:
    frame = dataset.info.frame
    scale = min(1, math.sqrt(LARGEST_AREA / (frame.height * frame.width)))
    step = round(1 / scale)
    pictures = dataset.pictures(dataset.showcase("train", 256))
    sample = pictures[:, ::step, ::step].astype(np.float32) / 255
    channels = np.ascontiguousarray(sample.reshape(-1, frame.channels).T)
    return Preprocessing(
        frame=frame,
        ink=ink_of(dataset),
        height=max(1, round(frame.height * scale)),
        width=max(1, round(frame.width * scale)),
        mean=tuple(round(float(mean), 3) for mean in channels.mean(axis=1)),
        deviation=tuple(round(max(float(deviation), 0.01), 3) for deviation in channels.std(axis=1)),
    )


def ink_of(dataset: Dataset) -> Ink | None:
    small = max(dataset.shape) <= LARGEST_FRAME
    return Ink.of(dataset.pictures(dataset.showcase("train", 256))) if small else None


def _layers(widths: tuple[int, ...], picture: Shape) -> tuple[Layer, ...]:
    channels, *sides = picture
    # Colour patches are smaller, which keeps the number of whitening filters about the same.
    size = min(4 if channels == 1 else 2, *sides)
    layers: list[Layer] = [Whiten(size=size, stride=2), Relu()]

    def pool_down_to(side: int, most: int) -> None:
        longest, shortest = sorted(shapes(layers, picture)[-1][1:], reverse=True)
        factor = min(math.ceil(longest / (side + 0.99)), shortest, most)
        if factor > 1:
            layers.append(Pool(size=factor, stride=factor))

    for width in widths:
        layers.append(Conv(filters=width, bias=False, start="identity"))
        # Pooling before the normalisation and the ReLU leaves them a quarter of the work.
        pool_down_to(8, most=2)
        layers += [Norm(), Relu()]
    pool_down_to(4, most=max(sides))
    return (*layers, Flatten())
