"""Layers as one line of text, such as `conv 16 k5 p2, relu, pool 3/2, flatten, dense 64, dropout 0.5`."""

import re
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from vision_core.errors import VisionLabError
from vision_core.models.layers import Conv, Dense, Dropout, Layer, Pool, Whiten

# For each kind: the pattern of its settings, and an example for whoever gets it wrong.
FORMS = {
    "conv": (
        r"(?P<filters>\d+) k(?P<size>\d+)( p(?P<padding>\d+))?( s(?P<stride>\d+))?"
        r"(?P<unbiased> unbiased)?( (?P<start>identity))?",
        "conv 16 k5 p2",
    ),
    "pool": (r"(?P<size>\d+)(/(?P<stride>\d+))?", "pool 3/2"),
    "whiten": (r"(?P<size>\d+)(/(?P<stride>\d+))?( keep (?P<most>\d+))?", "whiten 4/2"),
    "dense": (r"(?P<units>\d+)", "dense 128"),
    "dropout": (r"(?P<share>[\d.e-]+)", "dropout 0.5"),
    **{kind: ("", kind) for kind in ("relu", "sigmoid", "norm", "flatten")},
}


def parse_layers(line: str) -> tuple[Layer, ...]:
    pieces = filter(None, (" ".join(piece.split()) for piece in line.lower().split(",")))
    return tuple(_parse(number, piece) for number, piece in enumerate(pieces, 1))


def layers_as_text(layers: Sequence[Layer]) -> str:
    return ", ".join(map(_as_text, layers))


def _parse(number: int, text: str) -> Layer:
    kind, _, rest = text.partition(" ")
    if kind not in FORMS:
        raise VisionLabError(f"Layer {number} should be one of {', '.join(FORMS)}; got {text[:40]!r}.")
    pattern, example = FORMS[kind]
    if not (match := re.fullmatch(pattern, rest)):
        raise VisionLabError(f"Layer {number} should be written like {example!r}; got {text[:40]!r}.")
    fields = {name: value for name, value in match.groupdict().items() if value is not None}
    if kind == "conv":
        fields = {"padding": 0, "bias": not fields.pop("unbiased", False), **fields}
    elif "size" in fields:
        fields.setdefault("stride", fields["size"])
    try:
        return TypeAdapter[Layer](Layer).validate_python({"kind": kind, **fields})
    except ValidationError as error:
        first = error.errors()[0]
        rule = first["msg"].removeprefix("Input ")
        raise VisionLabError(f"In layer {number}, {first['loc'][-1]} {rule}; got {text[:40]!r}.") from None


def _as_text(layer: Layer) -> str:
    match layer:
        case Conv():
            extras = f" s{layer.stride}" * (layer.stride > 1)
            extras += " unbiased" * (not layer.bias) + " identity" * (layer.start == "identity")
            return f"conv {layer.filters} k{layer.size} p{layer.padding}{extras}"
        case Pool():
            return f"pool {layer.size}/{layer.stride}"
        case Whiten():
            return f"whiten {layer.size}/{layer.stride}" + f" keep {layer.most}" * bool(layer.most)
        case Dense():
            return f"dense {layer.units}"
        case Dropout():
            return f"dropout {layer.share}"
    return layer.kind
