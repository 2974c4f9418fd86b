"""The training pictures, or their features, as one tensor, served a batch at a time."""

import math

import numpy as np
import torch
from torch import Tensor

from vision_core.training.augment import line_orders
from vision_core.training.focus import Focus
from vision_core.training.plan import Plan

FOCUSED_ROUNDS_PER_EPOCH = 3


class Batches:
    """A step's batch depends on the seed, the step and any focus alone, so resuming needs no random state.

    Pictures are drawn a round at a time. A round is an epoch, or with a focus, after the first, part of one.
    """

    def __init__(self, inputs: Tensor, labels: Tensor, plan: Plan) -> None:
        self.plan, self.inputs, self.labels = plan, inputs, labels
        height, width = plan.blueprint.preprocessing.height, plan.blueprint.preprocessing.width
        self.rows = torch.from_numpy(line_orders(height, plan.shift, mirror=False)).to(inputs.device)
        self.columns = torch.from_numpy(line_orders(width, plan.shift, plan.mirror)).to(inputs.device)
        self.focus = Focus(len(labels), inputs.device) if plan.focus else None
        self.round_steps = math.ceil(plan.steps_per_epoch / (FOCUSED_ROUNDS_PER_EPOCH if plan.focus else 1))
        self.round, self.shifting = 0, True
        self.draws = self._draw()

    def choice(self, step: int) -> Tensor:
        """A step's pictures and the way to read their rows and columns: 3 × batch."""
        later = step - self.plan.steps_per_epoch
        round_, number = (0, step) if later < 0 else divmod(later + self.round_steps, self.round_steps)
        if round_ != self.round:
            # A run that resumes in the middle of a round has its weights from the checkpoint.
            if self.focus and number == 0:
                self.focus.adjust()
            self.round = round_
            self.draws = self._draw()
        choice = self.draws[:, number]
        if self.shifting:
            return choice
        # The middle one of the shifts is none, mirrored or not.
        ways = choice[1:] - choice[1:] % (2 * self.plan.shift + 1) + self.plan.shift
        return torch.cat([choice[:1], ways])

    def batch(self, choice: Tensor) -> tuple[Tensor, Tensor]:
        """On the device that trains, also if the pictures as a whole are too many for it."""
        pictures, rows, columns = choice
        inputs = self.inputs.index_select(0, pictures)
        if self.plan.shift or self.plan.mirror:
            inputs = reordered(inputs, self.rows[rows], self.columns[columns])
        return inputs.to(self.plan.hardware.device), self.labels[pictures].to(self.plan.hardware.device)

    def _draw(self) -> Tensor:
        """The choices of one round: 3 × steps × batch."""
        random = np.random.default_rng([self.plan.seed, self.round])
        shape = (self.round_steps if self.round else self.plan.steps_per_epoch, self.plan.batch_size)
        if self.focus and self.round:
            order = self.focus.draw(random, math.prod(shape)).reshape(shape)
        else:
            # The last batch is filled up from the first, so that all have one shape and none is a lone picture.
            order = np.resize(random.permutation(len(self.labels)), shape)
        ways = [random.integers(len(orders), size=shape) for orders in (self.rows, self.columns)]
        return torch.from_numpy(np.stack([order, *ways])).to(self.inputs.device)


def reordered(pixels: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Each picture in its own order of rows (batch × height) and of columns (batch × width).

    Whole rows first: indexing every pixel of colour pictures takes five times as long.
    """
    tops = torch.arange(0, rows.numel(), rows.shape[1], device=rows.device)
    lines = pixels.flatten(0, 1).index_select(0, (tops[:, None] + rows).flatten()).view(pixels.shape)
    return lines.gather(2, columns[:, None, :, None].expand(pixels.shape))
