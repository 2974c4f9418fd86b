"""A list of layers in words, with the shape and the parameters of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from vision_core.data.names import counted
from vision_core.models.layers import Conv, Dense, Dropout, Layer, Pool, Shape, Whiten, parameter_counts, shapes

# For each kind of layer: its name, and what it is for.
KINDS = {
    "conv": ("Convolution", "Slides small filters over the picture. Each learns to find one pattern, anywhere."),
    "pool": ("Max-pooling", "Shrinks the picture, keeping the strongest response in each small square."),
    "dense": ("Dense", "Each unit weighs all the numbers that come in."),
    "relu": ("ReLU", "Turns negative numbers into zero. Without such a bend, many layers do no more than one."),
    "sigmoid": ("Sigmoid", "Squeezes each number to between 0 and 1: an older bend than ReLU, and slower to learn."),
    "dropout": ("Dropout", "Blanks numbers at random during training, so that the network relies on no single one."),
    "flatten": ("Flatten", "Lays a picture's numbers out in one row, as a dense layer needs them."),
    "norm": ("Normalisation", "Keeps each filter's responses at a steady scale, which speeds up learning."),
    "whiten": ("Whitening", "Fixed filters, worked out from the training pictures, that even out small patches."),
    "standardise": ("Standardisation", "Brings every feature to the same scale."),
}


@dataclass(frozen=True)
class LayerRow:
    name: str
    purpose: str
    settings: str
    output: Shape
    parameters: int


def layer_rows(layers: Sequence[Layer], picture: Shape) -> list[LayerRow]:
    columns = layers, shapes(layers, picture)[1:], parameter_counts(layers, picture)
    return [
        LayerRow(*KINDS[layer.kind], _settings(layer), output, parameters)
        for layer, output, parameters in zip(*columns, strict=True)
    ]


def shape_in_words(shape: Shape) -> str:
    """Channels × height × width, as PyTorch prints it, or one length."""
    return " × ".join(f"{length:,}" for length in shape)


def _settings(layer: Layer) -> str:
    match layer:
        case Conv():
            stride = f", stride {layer.stride}" * (layer.stride > 1)
            return f"{counted(layer.filters, 'filter')} of {layer.size} × {layer.size}, padding {layer.padding}{stride}"
        case Pool() | Whiten():
            return f"{layer.size} × {layer.size}, stride {layer.stride}"
        case Dense():
            return counted(layer.units, "unit")
        case Dropout():
            return f"{layer.share:.0%}"
    return ""
