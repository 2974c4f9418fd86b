"""Weights that a tutorial saved, matched to a network's layers by order and shape, whatever they were named."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import IO, Any

import numpy as np
import torch
from torch import Tensor

from vision_core.data.names import counted
from vision_core.errors import VisionLabError
from vision_core.models.blueprint import Blueprint
from vision_core.models.layer_table import KINDS
from vision_core.models.network import Network

MAX_FILE_BYTES = 2**30
# Checkpoints often note their best loss as a NumPy number, under NumPy 2's name for it or NumPy 1's.
_SCALAR = np.float64(0).__reduce__()[0]
NUMPY_NUMBERS: list[Any] = [
    _SCALAR,
    (_SCALAR, "numpy.core.multiarray.scalar"),
    np.dtype,
    *(type(np.dtype(kind)) for kind in ("f4", "f8", "i4", "i8")),
]

Weights = dict[str, Tensor]


@dataclass(frozen=True, eq=False)
class _Group:
    """One layer's tensors."""

    name: str
    tensors: Weights

    @property
    def shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        return sorted((part, tuple(tensor.shape)) for part, tensor in self.tensors.items())

    def __str__(self) -> str:
        shape = self.tensors.get("weight", next(iter(self.tensors.values()))).shape
        if len(shape) == 4:
            words = f"{counted(shape[0], 'filter')} of {shape[2]} × {shape[3]} over {counted(shape[1], 'channel')}"
        elif len(shape) == 2:
            words = f"{counted(shape[0], 'unit')} of {counted(shape[1], 'input')}"
        else:
            words = counted(shape.numel(), "number")
        return words + ("" if "bias" in self.tensors else " and no bias")


def read_state_dict(file: IO[bytes]) -> Weights:
    """From a file of `torch.save(model.state_dict())`, or a checkpoint that holds one. No code in it is run."""
    if file.seek(0, 2) > MAX_FILE_BYTES:
        raise VisionLabError(f"A file of weights can be {MAX_FILE_BYTES // 2**30} GB at most.")
    file.seek(0)
    advice = "Save the weights alone, with torch.save(model.state_dict(), path)."
    try:
        with torch.serialization.safe_globals(NUMPY_NUMBERS):
            saved = torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # a broken pickle can raise nearly anything
        raise VisionLabError(
            "That file is damaged, was not made by torch.save, or holds more than weights, such as a whole model, "
            f"which could run code. {advice}"
        ) from error
    inside = saved.values() if isinstance(saved, Mapping) else ()
    found: list[Weights] = [saved] if _is_state_dict(saved) else list(filter(_is_state_dict, inside))
    if len(found) != 1:
        raise VisionLabError(f"That file holds {counted(len(found), 'set')} of weights, and one is needed. {advice}")
    return found[0]


def fit_state_dict(saved: Weights, blueprint: Blueprint) -> Weights:
    """`saved` under the names of the blueprint's network, or an error that names the first layer to differ."""
    with torch.device("meta"):
        ours, theirs = _groups(Network(blueprint).state_dict()), _groups(saved)
    # A subclass may define its layers in another order than it calls them.
    if sorted(group.shapes for group in ours) == sorted(group.shapes for group in theirs):
        theirs = [theirs.pop([group.shapes for group in theirs].index(wanted.shapes)) for wanted in ours]
    weights = {}
    for wanted, given in zip_longest(ours, theirs):
        if wanted is None:
            raise VisionLabError(f"The file has a layer too many: {given.name!r}, with {given}.")
        place = int(wanted.name.removeprefix("layers."))
        layer = f"Layer {place + 1} ({KINDS[blueprint.layers[place].kind][0]})"
        if given is None:
            raise VisionLabError(f"{layer} has {wanted}, but the file ends before it.")
        if given.shapes != wanted.shapes:
            raise VisionLabError(f"{layer} has {wanted}, but {given.name!r} in the file has {given}.")
        for part, tensor in given.tensors.items():
            weights[f"{wanted.name}.{part}"] = ready = tensor.to(wanted.tensors[part].dtype, copy=True)
            if not ready.isfinite().all():
                raise VisionLabError(f"{given.name!r} in the file holds broken numbers. Its training had diverged.")
    return weights


def _is_state_dict(value: Any) -> bool:
    return (
        isinstance(value, Mapping)
        and all(isinstance(name, str) and isinstance(item, Tensor) for name, item in value.items())
        and all(item.layout == torch.strided and not (item.is_quantized or item.is_meta) for item in value.values())
        and any(item.ndim > 1 for item in value.values())
    )


def _groups(weights: Mapping[str, Tensor]) -> list[_Group]:
    layers: dict[str, Weights] = defaultdict(dict)
    for key, tensor in weights.items():
        layer, _, part = key.rpartition(".")
        layers[layer or part][part] = tensor
    return [_Group(name[:80], tensors) for name, tensors in layers.items()]
