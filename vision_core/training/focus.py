"""In a short run, time is better spent on the pictures that the network still gets wrong.

Easy pictures are drawn less often and count for more when they are, so the gradient, and the training curve, are on
average those of all the pictures.
"""

import numpy as np
import torch
from torch import Tensor

from vision_core.data.dataset import Indices

LEAST_CHANCE = 0.15  # of an easy picture, against a hard one
HARD_FROM_DOUBT = 0.2
SHARPENING = 1.5  # which undoes the label smoothing


class Focus:
    def __init__(self, pictures: int, device: torch.device) -> None:
        # How far the network was from sure of each picture's label, when it last saw it.
        self.doubts = torch.ones(pictures, device=device)
        self.weights = torch.ones(pictures, device=device)

    def note(self, pictures: Tensor, scores: Tensor, labels: Tensor) -> None:
        sure = (SHARPENING * scores).softmax(1).gather(1, labels[:, None])[:, 0]
        self.doubts[pictures] = 1 - sure.to(self.doubts.device)

    def adjust(self) -> None:
        # A run that has diverged leaves NaN here, and is ended at its next tick.
        chances = (self.doubts.nan_to_num(1) / HARD_FROM_DOUBT).clamp(LEAST_CHANCE, 1)
        self.weights.copy_(chances.mean() / chances)

    def draw(self, random: np.random.Generator, count: int) -> Indices:
        """At even steps along the summed chances, so that no picture comes up more often than its chance says."""
        ends = np.cumsum(1 / self.weights.cpu().numpy(), dtype=np.float64)
        return random.permutation(ends.searchsorted((np.arange(count) + random.random()) * (ends[-1] / count)))

    def tensors(self) -> dict[str, Tensor]:
        return {"doubts": self.doubts, "weights": self.weights}
