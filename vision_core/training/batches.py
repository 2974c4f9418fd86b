"""The training pictures, or their features, as one tensor, served a batch at a time."""

import numpy as np
import torch
from torch import Tensor

from vision_core.training.augment import gather, line_orders
from vision_core.training.plan import Plan


class Batches:
    """A step's batch depends on the seed and the step alone, so resuming needs no random state."""

    def __init__(self, inputs: Tensor, labels: Tensor, plan: Plan) -> None:
        self.plan = plan
        device = inputs.device
        self.inputs, self.labels = inputs, labels
        height, width = plan.blueprint.preprocessing.height, plan.blueprint.preprocessing.width
        self.rows = torch.from_numpy(line_orders(height, plan.shift, mirror=False)).to(device)
        self.columns = torch.from_numpy(line_orders(width, plan.shift, plan.mirror)).to(device)
        self.epoch = 0
        self.draws = self._draw()

    def choice(self, step: int) -> Tensor:
        """A step's pictures and the way to read their rows and columns: 3 × batch."""
        epoch, number = divmod(step, self.plan.steps_per_epoch)
        if epoch != self.epoch:
            self.epoch = epoch
            self.draws = self._draw()
        return self.draws[:, number]

    def batch(self, choice: Tensor) -> tuple[Tensor, Tensor]:
        """On the device that trains, also if the pictures as a whole are too many for it."""
        pictures, rows, columns = choice
        if self.plan.shift or self.plan.mirror:
            inputs = gather(self.inputs, pictures, self.rows[rows], self.columns[columns])
        else:
            inputs = self.inputs.index_select(0, pictures)
        return inputs.to(self.plan.hardware.device), self.labels[pictures].to(self.plan.hardware.device)

    def _draw(self) -> Tensor:
        """The choices of one epoch: 3 × steps × batch."""
        random = np.random.default_rng([self.plan.seed, self.epoch])
        shape = (self.plan.steps_per_epoch, self.plan.batch_size)
        # The last batch is filled up from the first, so that all have one shape and none is a lone picture.
        order = np.resize(random.permutation(len(self.labels)), shape)
        ways = [random.integers(len(orders), size=shape) for orders in (self.rows, self.columns)]
        return torch.from_numpy(np.stack([order, *ways])).to(self.inputs.device)
