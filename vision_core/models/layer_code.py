"""A list of layers as PyTorch source code, in the three styles that the tutorials use."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from vision_core.models.layer_table import shape_in_words
from vision_core.models.layers import Conv, Dense, Dropout, Layer, Norm, Pool, Shape, Whiten, shapes

Style = Literal["subclass", "sequential", "named"]

MODULES = {"relu": "nn.ReLU()", "sigmoid": "nn.Sigmoid()", "flatten": "nn.Flatten()"}
# A subclass calls these as functions, as they have nothing to remember.
FUNCTIONS = {"relu": "torch.relu({})", "sigmoid": "torch.sigmoid({})", "flatten": "torch.flatten({}, 1)"}


@dataclass(frozen=True)
class _Part:
    kind: str
    name: str
    module: str
    output: str


def network_code(layers: Sequence[Layer], picture: Shape, style: Style) -> str:
    """Defines `Network`, which is called with no arguments to make one."""
    flow, parts, seen = shapes(layers, picture), [], Counter[str]()
    for layer, before, after in zip(layers, flow, flow[1:], strict=False):
        seen[layer.kind] += 1
        name = f"{'fc' if layer.kind == 'dense' else layer.kind}{seen[layer.kind]}"
        output = "" if after == before else "  # " + shape_in_words(after).replace("×", "x")
        parts.append(_Part(layer.kind, name, _module(layer, before, after), output))
    if style == "subclass":
        return _subclass(parts)
    if style == "sequential":
        lines = ["    return nn.Sequential(", *(f"        {part.module},{part.output}" for part in parts), "    )"]
    else:
        named = (f'        ("{part.name}", {part.module}),{part.output}' for part in parts)
        lines = ["    return nn.Sequential(OrderedDict([", *named, "    ]))"]
    return "\n".join(["def Network():", *lines])


def _subclass(parts: list[_Part]) -> str:
    steps: list[tuple[str, str]] = []
    for part in parts:
        call = FUNCTIONS.get(part.kind, f"self.{part.name}({{}})")
        if steps and part.kind in ("relu", "sigmoid"):
            steps[-1] = call.format(steps[-1][0]), steps[-1][1]
        else:
            steps.append((call.format("x"), part.output))
    return "\n".join(
        [
            "class Network(nn.Module):",
            "    def __init__(self):",
            "        super().__init__()",
            *(f"        self.{part.name} = {part.module}" for part in parts if part.kind not in FUNCTIONS),
            "",
            "    def forward(self, x):",
            *(f"        x = {call}{output}" for call, output in steps),
            "        return x  # raw scores: the loss applies softmax itself",
        ]
    )


def _module(layer: Layer, before: Shape, after: Shape) -> str:
    match layer:
        case Whiten():
            return f"Whiten({before[0]}, {after[0]}, {layer.size}, stride={layer.stride}, bias=False)"
        case Conv():
            options = f", stride={layer.stride}" * (layer.stride > 1)
            options += f", padding={layer.padding}" * bool(layer.padding) + ", bias=False" * (not layer.bias)
            kind = "IdentityConv" if layer.start == "identity" else "nn.Conv2d"
            return f"{kind}({before[0]}, {layer.filters}, {layer.size}{options})"
        case Pool():
            return f"nn.MaxPool2d({layer.size}, stride={layer.stride})"
        case Norm():
            return f"Norm({before[0]}, momentum=0.4)"
        case Dropout():
            return f"nn.Dropout({layer.share})"
        case Dense():
            return f"{'ZeroLinear' if layer.start == 'zero' else 'nn.Linear'}({before[0]}, {layer.units})"
    return MODULES[layer.kind]
