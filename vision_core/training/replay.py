"""A training step as a CUDA graph, which a card takes in one launch where it would otherwise wait for hundreds."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.optim import Optimizer

# Before the capture, so that the optimizers' state and cuDNN's choices exist. They are steps like any other.
EAGER_STEPS = 3

Learn = Callable[[Tensor], tuple[Tensor, ...]]


class Replay:
    def __init__(self, optimizers: Sequence[Optimizer]) -> None:
        self.steps = 0
        self.graph, self.stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                # A plain number would be frozen into the graph, without a word.
                group.update(lr=torch.tensor(float(group["lr"]), device="cuda"), capturable=True)

    def __call__(self, learn: Learn, choice: Tensor) -> tuple[Tensor, ...]:
        """`learn` is the same each time. It keeps to one shape, and reads nothing back from the card."""
        self.steps += 1
        if self.steps <= EAGER_STEPS:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                result = learn(choice)
            self.stream.synchronize()
            return result
        if self.steps == EAGER_STEPS + 1:
            self.choice = choice.clone()
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.result = learn(self.choice)
        self.choice.copy_(choice)
        self.graph.replay()
        return tuple(tensor.clone() for tensor in self.result)
