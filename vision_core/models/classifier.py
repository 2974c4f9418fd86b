"""A trained model that predicts. Test scores come from this class too."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from vision_core.data.dataset import Pixels
from vision_core.data.pictures import UnreadableError
from vision_core.errors import DamagedError, VisionLabError
from vision_core.models.blueprint import Blueprint
from vision_core.models.calibration import tempered
from vision_core.models.encoder import FrozenEncoder
from vision_core.models.network import Network
from vision_core.models.tensor_file import read_tensors, write_tensors

TEMPERATURE = "temperature"


class Classifier:
    def __init__(self, blueprint: Blueprint, weights: Mapping[str, torch.Tensor], device: str = "cpu") -> None:
        self.blueprint, self.device = blueprint, device
        weights = dict(weights)
        # An exported file carries its calibration. A run keeps it beside the model.
        self.temperature = float(weights.pop(TEMPERATURE, 1.0))
        self.network = Network(blueprint).to(device)
        self.network.load_state_dict(weights)

    @classmethod
    def load(cls, path: Path) -> Self:
        weights, blueprint = read_tensors(path, Blueprint)
        try:
            return cls(blueprint, weights)
        except RuntimeError as error:
            raise DamagedError(f"The weights in {path.name} do not fit the layers that it describes.") from error

    def save(self, path: Path) -> None:
        write_tensors(path, self.network.state_dict(), self.blueprint)

    def standalone(self) -> "Classifier":
        """The same model with a frozen backbone's weights inside it, so that it needs no workspace."""
        if not (self.frozen_encoder and self.blueprint.pretrained):
            return self
        pretrained = self.blueprint.pretrained.model_copy(update={"frozen": False})
        weights = self.frozen_encoder.features.state_dict(prefix="encoder.") | self.tensors()
        return Classifier(self.blueprint.model_copy(update={"pretrained": pretrained}), weights)

    def tensors(self) -> dict[str, torch.Tensor]:
        """The weights and the calibration."""
        return self.network.state_dict() | {TEMPERATURE: torch.tensor(self.temperature, dtype=torch.float64)}

    @property
    def classes(self) -> tuple[str, ...]:
        return self.blueprint.classes

    def read(self, content: bytes) -> Pixels:
        """A picture file as the model takes it: 1 × height × width × channels."""
        try:
            return self.blueprint.preprocessing.read(content)[None]
        except UnreadableError as error:
            raise VisionLabError(f"That file is {error}.") from None

    def predict(self, file: str | Path) -> tuple[str, dict[str, float]]:
        """A picture file's label, and the probability of each class."""
        probabilities = self.probabilities(self.read(Path(file).read_bytes()))[0]
        return self.classes[probabilities.argmax()], dict(zip(self.classes, probabilities.tolist(), strict=True))

    def probabilities(self, pictures: Pixels) -> NDArray[np.float32]:
        """Pictures × classes, for uint8 pictures of count × height × width × channels."""
        return self.answer(self.inputs(pictures))

    def inputs(self, pictures: Pixels) -> torch.Tensor:
        """Pictures as the network takes them: resized or, with a frozen backbone, encoded."""
        preprocessing = self.blueprint.preprocessing
        frame = preprocessing.frame
        if pictures.dtype != np.uint8 or pictures.shape[1:] != (frame.height, frame.width, frame.channels):
            raise VisionLabError(
                f"pictures must be uint8 of shape (count, {frame.height}, {frame.width}, {frame.channels}); "
                f"got {pictures.dtype} of shape {pictures.shape}."
            )
        pictures = np.require(pictures, requirements=["C", "W"])
        if self.frozen_encoder:
            return self.frozen_encoder(pictures)
        return torch.from_numpy(preprocessing.resize(pictures))

    def answer(self, inputs: torch.Tensor) -> NDArray[np.float32]:
        """Probabilities for pictures that are already resized or, with a frozen backbone, encoded."""
        return self.calibrated(self.network.score(inputs))

    def calibrated(self, scores: torch.Tensor) -> NDArray[np.float32]:
        """Probabilities for the network's scores."""
        return tempered(scores.softmax(1).cpu().numpy(), self.temperature)

    @cached_property
    def frozen_encoder(self) -> FrozenEncoder | None:
        backbone = self.blueprint.frozen_backbone
        return FrozenEncoder(backbone, self.blueprint.preprocessing, self.device) if backbone else None
