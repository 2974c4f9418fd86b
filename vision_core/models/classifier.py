"""A trained model that predicts. Test scores come from this class too."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from vision_core.data.dataset import Pixels
from vision_core.errors import VisionLabError
from vision_core.models.blueprint import Blueprint
from vision_core.models.network import Network
from vision_core.models.tensor_file import read_tensors, write_tensors


class Classifier:
    def __init__(
        self, blueprint: Blueprint, weights: Mapping[str, torch.Tensor], device: str = "cpu"
    ) -> None:
        self.blueprint = blueprint
        self.network = Network(blueprint).to(device)
        self.network.load_state_dict(weights)

    @classmethod
    def load(cls, path: Path) -> Self:
        weights, blueprint = read_tensors(path, Blueprint)
        return cls(blueprint, weights)

    def save(self, path: Path) -> None:
        write_tensors(path, self.network.state_dict(), self.blueprint)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.blueprint.classes

    def probabilities(self, pictures: Pixels) -> NDArray[np.float32]:
        """Pictures × classes, for uint8 pictures of count × height × width × channels."""
        channels, height, width = self.blueprint.preprocessing.shape
        if pictures.dtype != np.uint8 or pictures.shape[1:] != (height, width, channels):
            raise VisionLabError(
                f"pictures must be uint8 of shape (count, {height}, {width}, {channels}); "
                f"got {pictures.dtype} of shape {pictures.shape}."
            )
        return self.network.score(torch.tensor(np.ascontiguousarray(pictures))).softmax(1).cpu().numpy()
