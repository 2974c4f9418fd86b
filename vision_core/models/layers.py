"""A plain model is a list of layers. Its shapes and costs follow from the list, without torch."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from vision_core.workspace import Frozen

Shape = tuple[int, ...]  # channels × height × width, or one length once flattened

MAX_SIDE = 256
MAX_WHITEN = 8
MAX_WIDTH = 1_000_000
Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]
Width = Annotated[int, Field(ge=1, le=MAX_WIDTH)]


class Whiten(Frozen):
    """A fixed convolution, set from the training pictures, that decorrelates small patches."""

    kind: Literal["whiten"] = "whiten"
    size: Annotated[int, Field(ge=1, le=MAX_WHITEN)]
    stride: Side
    most: Annotated[int, Field(ge=2, le=MAX_WIDTH)] | None = None  # filters to keep, strongest first


class Conv(Frozen):
    kind: Literal["conv"] = "conv"
    filters: Width
    size: Side = 3
    padding: Annotated[int, Field(ge=0, le=MAX_SIDE)] = 1
    stride: Side = 1
    bias: bool = True
    start: Literal["random", "identity"] = "random"


class Pool(Frozen):
    """Max-pooling."""

    kind: Literal["pool"] = "pool"
    size: Side = 2
    stride: Side = 2


class Norm(Frozen):
    """Batch normalisation that learns a bias and keeps its scale at 1."""

    kind: Literal["norm"] = "norm"


class Standardise(Frozen):
    """Gives each feature zero mean and about unit deviation, as measured on training pictures."""

    kind: Literal["standardise"] = "standardise"


class Dropout(Frozen):
    kind: Literal["dropout"] = "dropout"
    share: Annotated[float, Field(ge=0, lt=1)]


class Relu(Frozen):
    kind: Literal["relu"] = "relu"


class Sigmoid(Frozen):
    kind: Literal["sigmoid"] = "sigmoid"


class Flatten(Frozen):
    kind: Literal["flatten"] = "flatten"


class Dense(Frozen):
    kind: Literal["dense"] = "dense"
    units: Width
    start: Literal["random", "zero"] = "random"


Layer = Annotated[
    Whiten | Conv | Pool | Norm | Standardise | Dropout | Relu | Sigmoid | Flatten | Dense, Field(discriminator="kind")
]


def shapes(layers: Sequence[Layer], picture: Shape) -> list[Shape]:
    """The shape that enters each layer, then the shape that leaves the last."""
    found = [picture]
    for layer in layers:
        found.append(_output_shape(layer, found[-1]))
    return found


def multiplications(layers: Sequence[Layer], picture: Shape) -> int:
    """How many multiplications the network spends on one picture."""
    flow = shapes(layers, picture)
    total = 0
    for layer, before, after in zip(layers, flow, flow[1:], strict=False):
        if isinstance(layer, Whiten | Conv):
            total += math.prod(after) * before[0] * layer.size**2
        elif isinstance(layer, Dense):
            total += before[0] * after[0]
    return total


def parameter_counts(layers: Sequence[Layer], picture: Shape) -> list[int]:
    """How many numbers each layer learns."""
    return list(map(_parameter_count, layers, shapes(layers, picture)))


def _parameter_count(layer: Layer, before: Shape) -> int:
    match layer:
        case Conv():
            return layer.filters * (before[0] * layer.size**2 + layer.bias)
        case Dense():
            return layer.units * (before[0] + 1)
        case Norm():
            return before[0]
    return 0


def _output_shape(layer: Layer, shape: Shape) -> Shape:
    def slide(size: int, stride: int, padding: int = 0) -> Shape:
        return tuple((side + 2 * padding - size) // stride + 1 for side in shape[1:])

    match layer:
        case Whiten():
            # Each filter comes with its negative, so that the ReLU after it loses nothing.
            filters = min(2 * shape[0] * layer.size**2, layer.most or MAX_WIDTH)
            return (filters, *slide(layer.size, layer.stride))
        case Conv():
            return (layer.filters, *slide(layer.size, layer.stride, layer.padding))
        case Pool():
            return (shape[0], *slide(layer.size, layer.stride))
        case Flatten():
            return (math.prod(shape),)
        case Dense():
            return (layer.units,)
        case Norm() | Standardise() | Dropout() | Relu() | Sigmoid():
            return shape
