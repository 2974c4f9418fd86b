"""Why a list of layers cannot be built."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from vision_core.models.layer_table import KINDS, shape_in_words
from vision_core.models.layers import Conv, Dense, Layer, Norm, Pool, Shape, Standardise, Whiten, shapes


@dataclass(frozen=True)
class Fault:
    place: int  # in the list, from 0
    message: str


def first_fault(layers: Sequence[Layer], picture: Shape) -> Fault | None:
    shape = picture
    for place, layer in enumerate(layers):
        if problem := _problem(layer, shape, place):
            return Fault(place, f"Layer {place + 1} ({KINDS[layer.kind][0]}) {problem}")
        shape = shapes([layer], shape)[-1]
    return None


def _problem(layer: Layer, shape: Shape, place: int) -> str | None:
    flat = len(shape) == 1
    if isinstance(layer, Standardise):
        return "belongs after a pretrained network. Remove it."
    if isinstance(layer, Whiten) and place > 0:
        return "works on the picture itself. Make it the first layer."
    if isinstance(layer, Dense) and not flat:
        return f"takes one row of numbers, but gets a picture of {shape_in_words(shape)}. Put Flatten before it."
    if isinstance(layer, Conv | Pool | Norm) and flat:
        return f"takes a picture, but gets one row of {shape[0]:,} numbers. Move it above Flatten."
    if isinstance(layer, Conv | Pool | Whiten):
        padding = layer.padding if isinstance(layer, Conv) else 0
        if layer.size > min(shape[1:]) + 2 * padding:
            remedy = "Make it smaller" + (", add padding" if isinstance(layer, Conv) else "")
            return (
                f"looks at {layer.size} × {layer.size} pixels at a time, but the picture has only "
                f"{shape_in_words(shape[1:])} by then. {remedy}, or shrink the picture less above it."
            )
    return None


def out_of_range(layers: Sequence[Layer]) -> Fault | None:
    """For layers that were edited in place, and so never validated."""
    for place, layer in enumerate(layers):
        try:
            layer.model_validate(dict(layer))
        except ValidationError as error:
            first = error.errors()[0]
            rule = first["msg"].replace("Input", str(first["loc"][0]))
            return Fault(place, f"In layer {place + 1} ({KINDS[layer.kind][0]}), {rule}; got {first['input']}.")
    return None


def usual_place(new: Layer, layers: Sequence[Layer]) -> int:
    """A layer for pictures most likely belongs before Flatten, and any other at the end."""
    kinds = [layer.kind for layer in layers]
    return kinds.index("flatten") if new.kind in ("conv", "pool", "norm") and "flatten" in kinds else len(layers)
