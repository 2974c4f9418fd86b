"""How far a picture lies from the training pictures, in the model's own features.

Confidence cannot tell: a network is often surest far from everything that it has seen.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from vision_core.data.dataset import Indices, Pixels
from vision_core.models.network import Network
from vision_core.models.tensor_file import read_tensors, write_tensors
from vision_core.workspace import Stored

FAMILIAR_SHARE = 0.975  # of validation pictures
LAYER_FEATURES = 1024
SIMILAR_PICTURES = 6
SAMPLE_SHARES = 16
BLANK_RANGE = 8  # grey levels


class Limits(Stored):
    distance: float
    blanks_are_familiar: bool


@dataclass(frozen=True, eq=False)
class Familiarity:
    indices: Indices  # a sample of the training pictures
    traits: Tensor  # a row for each
    limits: Limits

    @classmethod
    def fit(cls, indices: Indices, traits: Tensor, validation: Tensor, blanks_are_familiar: bool) -> Self:
        traits = traits.half().float()  # as they are stored
        distances = (1 - (validation @ traits.T).amax(dim=1)).sort().values.tolist()
        count = len(distances)
        rank = math.ceil(FAMILIAR_SHARE * (count + 1))
        # The furthest of a few pictures is no limit for the next one, so the fewer they are, the more room is left.
        distance = distances[rank - 1] if rank <= count else distances[-1] * (1 + 1 / count)
        return cls(indices, traits, Limits(distance=max(distance, 1e-3), blanks_are_familiar=blanks_are_familiar))

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors, limits = read_tensors(path, Limits)
        return cls(tensors["indices"].numpy(), tensors["traits"].float(), limits)

    def save(self, path: Path) -> None:
        write_tensors(path, {"indices": torch.tensor(self.indices), "traits": self.traits.half()}, self.limits)

    def unfamiliar(self, pictures: Pixels, traits: Tensor) -> NDArray[np.bool_]:
        unfamiliar = torch.ones(len(traits), dtype=torch.bool)
        # One near neighbour settles it, and most pictures find theirs in the first share of the sample.
        for first in range(SAMPLE_SHARES):
            if len(share := self.traits[first::SAMPLE_SHARES]):
                likeness = (traits[unfamiliar] @ share.T).amax(dim=1)
                unfamiliar[unfamiliar.clone()] = 1 - likeness > self.limits.distance
        return unfamiliar.numpy() if self.limits.blanks_are_familiar else unfamiliar.numpy() | are_blank(pictures)

    def similar(self, traits: Tensor) -> Indices:
        """The training pictures most like the one with these traits, nearest first."""
        return np.asarray(self.indices[(self.traits @ traits).argsort(descending=True)[:SIMILAR_PICTURES].numpy()])


@torch.no_grad()
def look(network: Network, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Scores and traits, in one pass. The product of two pictures' traits is their mean cosine over three depths.

    Those are what enters the layers, and the first and last activations. The last alone would not do: by then a
    small network has thrown away all that does not tell its classes apart.
    """
    network.eval()
    device = next(network.parameters()).device
    activations = [layer for layer in network.layers if isinstance(layer, nn.ReLU | nn.Sigmoid)]
    watched = activations[:1] + activations[-1:]
    scores, traits = [], []
    for batch in inputs.split(network.scoring_batch):
        flow = network.encoder(batch.to(device))
        entering = _summary(flow)
        # Without its mean, so that it does not matter how a recipe scales pixels.
        depths = [entering - entering.mean(dim=1, keepdim=True)]
        for layer in network.layers:
            flow = layer(flow)
            if layer in watched:
                depths.append(_summary(flow))
        scores.append(flow)
        # The nudge makes two pictures that both leave a layer silent alike there.
        directions = [functional.normalize(depth + 1e-8) for depth in depths]
        traits.append(torch.cat(directions, dim=1) / math.sqrt(len(depths)))
    return torch.cat(scores), torch.cat(traits)


def are_blank(pictures: Pixels) -> NDArray[np.bool_]:
    """Of one colour all over. The features of such a picture say little, and can lie near anything."""
    # Rows first: NumPy is slow over a short last axis.
    spread = pictures.max(axis=1).max(axis=1) - pictures.min(axis=1).min(axis=1)
    return np.asarray((spread < BLANK_RANGE).all(axis=1))


def _summary(flow: Tensor) -> Tensor:
    if flow.ndim == 4:
        side = max(2, math.isqrt(LAYER_FEATURES // flow.shape[1]))
        flow = functional.adaptive_avg_pool2d(flow, (min(side, flow.shape[2]), min(side, flow.shape[3])))
    flow = flow.flatten(1).cpu()
    return functional.adaptive_avg_pool1d(flow, LAYER_FEATURES) if flow.shape[1] > LAYER_FEATURES else flow
