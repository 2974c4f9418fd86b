"""Training from scratch: one rule that sizes a network to the pictures and to the work that can be afforded."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vision_core.data.dataset import Dataset
from vision_core.models.blueprint import Blueprint, Preprocessing
from vision_core.models.ink import LARGEST_FRAME, Ink
from vision_core.models.layers import (
    Conv,
    Dense,
    Dropout,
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


@dataclass(frozen=True)
class Design:
    widths: tuple[int, ...]  # of the convolutions
    whitening_stride: int = 1
    strided: bool = True  # the first convolution skips every other place, where pooling would look at them all
    dropout: float = 0.2


# Smallest first.
DESIGNS = (
    Design((32, 32, 64), whitening_stride=2, dropout=0),
    Design((32, 64, 64), whitening_stride=2, dropout=0),
    Design((32, 32, 64, 64)),
    Design((32, 64, 96, 128)),
    Design((32, 64, 128, 128), strided=False),
    Design((64, 128, 192, 256), strided=False),
    Design((96, 192, 256, 384), strided=False),
)
# A larger network pays only if there is time for it to see this many pictures, or one for so many of its
# multiplications, whichever is more.
LEAST_PICTURES_SEEN = 140_000
MULTIPLICATIONS_PER_PICTURE_SEEN = 80
# What a step spends on a pixel apart from multiplying, in multiplications' worth of time.
PIXEL_COST = 1000
# Shifting guards against memorising, and little is memorised in fewer epochs than this.
SHIFT_FROM_EPOCHS = 8
# A shorter timed run keeps coming back to its hard pictures, and would memorise those sooner.
FOCUSED_SHIFT_FROM_EPOCHS = 3
# It also gains from shifts once it sees this many pictures, provided that it ends on unshifted ones.
FOCUSED_SHIFT_FROM_PICTURES = 50_000
FOCUSED_SHIFTED_SHARE = 0.67
SHIFT_FROM_SIDE = 16  # in a smaller picture, one pixel is too far
# Larger pictures are shrunk to this: from scratch, time is better spent on more passes than on more pixels.
LARGEST_AREA = 64 * 64
LARGEST_BATCH = 256
# What one vector instruction takes. The few, faint filters beyond would cost the next layer half as much again.
WHITENING_FILTERS = 16
MIDDLING = DESIGNS[1]  # the machine's speed is measured on it, and a user's own layers start from it


def scratch_plan(recipe: Recipe, dataset: Dataset, hardware: Hardware, speed: Callable[[Plan], float]) -> Plan:
    trial = scratch_blueprint(recipe, dataset)
    picture, last = trial.layer_input, trial.layers[-1]
    train, optimizer = len(dataset.indices("train")), recipe.optimizer or usual_optimizer(recipe.layers)
    networks = [(*_layers(design, picture), last) for design in DESIGNS] if recipe.layers is None else [trial.layers]

    def plan_for(layers: tuple[Layer, ...], pictures_seen: float) -> Plan:
        epochs = pictures_seen / train
        # Whoever asks for epochs expects each to show every picture.
        focus = not recipe.epochs and epochs < SHIFT_FROM_EPOCHS
        shifts = epochs >= (FOCUSED_SHIFT_FROM_EPOCHS if focus else SHIFT_FROM_EPOCHS)
        shifts |= focus and pictures_seen >= FOCUSED_SHIFT_FROM_PICTURES
        shift = usual_shift(*picture[1:]) if shifts and min(picture[1:]) >= SHIFT_FROM_SIDE else 0
        return draft_plan(
            recipe,
            dataset,
            hardware,
            trial.model_copy(update={"layers": layers}),
            optimizer,
            learning_rate=LEARNING_RATES[optimizer],
            batch_size=LARGEST_BATCH if pictures_seen > 30_000 else 128 if pictures_seen > 8_000 else 32,
            shift=shift,
            shifted_share=FOCUSED_SHIFTED_SHARE if focus and shift and recipe.shift is None else 1.0,
            focus=focus,
        )

    def cost(layers: tuple[Layer, ...]) -> int:
        return multiplications(layers, picture) + PIXEL_COST * math.prod(picture[1:])

    seconds = recipe.seconds or DEFAULT_SECONDS
    work = 0 if recipe.epochs else seconds * speed(plan_for(trial.layers, LEAST_PICTURES_SEEN)) * cost(trial.layers)
    seen = {layers: recipe.epochs * train if recipe.epochs else work / cost(layers) for layers in networks}
    worthwhile = [
        layers
        for layers in networks
        if seen[layers] >= max(LEAST_PICTURES_SEEN, multiplications(layers, picture) / MULTIPLICATIONS_PER_PICTURE_SEEN)
    ]
    chosen = worthwhile[-1] if worthwhile else networks[0]
    plan = plan_for(chosen, seen[chosen])
    return plan.with_epochs(recipe.epochs) if recipe.epochs else plan.with_seconds(seconds, seen[chosen], measured=True)


def scratch_blueprint(recipe: Recipe, dataset: Dataset) -> Blueprint:
    """With the user's own layers, or else the middling network."""
    preprocessing = scratch_preprocessing(dataset)
    picture = (dataset.shape[2], preprocessing.height, preprocessing.width)
    layers = _layers(MIDDLING, picture) if recipe.layers is None else recipe.layers
    last = Dense(units=len(dataset.classes), start="zero")
    return Blueprint(classes=dataset.classes, preprocessing=preprocessing, layers=(*layers, last))


def usual_optimizer(layers: tuple[Layer, ...] | None) -> OptimizerName:
    """Muon trains filters, and counts on a normalisation after them."""
    return "muon" if layers is None or {"conv", "norm"} <= {layer.kind for layer in layers} else "adam"


def usual_shift(height: int, width: int) -> int:
    return max(1, round(min(height, width) / 24))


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


def _layers(design: Design, picture: Shape) -> tuple[Layer, ...]:
    channels, *sides = picture
    # Colour patches are smaller, which keeps the number of whitening filters about the same.
    size = min(3 if channels == 1 else 2, *sides)
    layers: list[Layer] = [Whiten(size=size, stride=design.whitening_stride, most=WHITENING_FILTERS), Relu()]

    def sides_now() -> tuple[int, int]:
        shortest, longest = sorted(shapes(layers, picture)[-1][1:])
        return shortest, longest

    def pool_down_to(side: int, most: int) -> None:
        shortest, longest = sides_now()
        if (factor := min(math.ceil(longest / (side + 0.99)), shortest, most)) > 1:
            layers.append(Pool(size=factor, stride=factor))

    for depth, width in enumerate(design.widths):
        shortest, longest = sides_now()
        # The first and the last go without padding, which spares them a third to a half of their work.
        padding = int(0 < depth < len(design.widths) - 1 or shortest < 5)
        stride = 2 if depth == 0 and design.strided and longest > 8 else 1
        layers.append(Conv(filters=width, padding=padding, stride=stride, bias=False, start="identity"))
        # Pooling before the normalisation and the ReLU leaves them a quarter of the work.
        if stride == 1:
            pool_down_to(8, most=2)
        layers += [Norm(), Relu()]
    pool_down_to(6, most=max(sides))
    return (*layers, Flatten(), *[Dropout(share=design.dropout)] * bool(design.dropout))
