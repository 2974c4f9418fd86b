"""The torch module that a blueprint describes."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from vision_core.models.blueprint import Blueprint
from vision_core.models.encoder import FEATURE_BATCH, Features, Scale
from vision_core.models.layers import (
    Conv,
    Dense,
    Dropout,
    Flatten,
    Layer,
    Norm,
    Pool,
    Relu,
    Shape,
    Sigmoid,
    Standardise,
    Whiten,
    shapes,
)

MOST_RESPONSES = 2_000_000  # of one layer to one batch


class Network(nn.Module):
    """Resized uint8 pictures in, or a frozen backbone's features; one score a class out.

    Scaling happens inside, so that training, scoring and prediction cannot do it differently.
    """

    def __init__(self, blueprint: Blueprint, *, untrained: bool = False) -> None:
        """`untrained` starts a backbone from its published weights; otherwise weights are loaded next."""
        super().__init__()
        size, pretrained = blueprint.preprocessing, blueprint.pretrained
        self.encoder: nn.Module
        # Batches that fit the processor's cache are quicker to score than large ones.
        if pretrained is None:
            self.encoder, self.scoring_batch = Scale(size), max(1, 200_000 // (size.height * size.width))
        elif pretrained.frozen:
            self.encoder, self.scoring_batch = nn.Identity(), 1024
        else:
            self.encoder, self.scoring_batch = (
                Features(pretrained.backbone, size, pretrained=untrained),
                FEATURE_BATCH,
            )
        flow = shapes(blueprint.layers, blueprint.layer_input)
        self.layers = nn.Sequential(*map(_build, blueprint.layers, flow, flow[1:]))
        self.scoring_batch = max(1, min(self.scoring_batch, MOST_RESPONSES // max(map(math.prod, flow))))
        for earlier, module in pairwise(self.layers):
            # Only where the layer before has no use for its own output on the way back.
            if isinstance(module, nn.ReLU):
                module.inplace = isinstance(earlier, nn.Conv2d | nn.Linear | nn.BatchNorm2d)
        # Pooling before a ReLU gives the same numbers, and leaves the ReLU a quarter of the work.
        self.order = list(self.layers)
        for place in range(len(self.order) - 1):
            if isinstance(self.order[place], nn.ReLU) and isinstance(self.order[place + 1], nn.MaxPool2d):
                self.order[place : place + 2] = self.order[place + 1], self.order[place]
        self.to(memory_format=torch.channels_last)

    def forward(self, inputs: Tensor) -> Tensor:
        flow: Tensor = self.encoder(inputs)
        for module in self.order:
            flow = module(flow)
        return flow

    @torch.no_grad()
    def fit_first_layer(self, inputs: Tensor) -> None:
        if isinstance(first := self.layers[0], Whitening | Standardising):
            first.fit(torch.cat([self.encoder(batch) for batch in inputs.split(self.scoring_batch)]).cpu())

    @torch.no_grad()
    def score(self, inputs: Tensor) -> Tensor:
        """Scores in evaluation mode, for any number of pictures."""
        self.eval()
        device = next(self.parameters()).device
        return torch.cat([self(batch.to(device)) for batch in inputs.split(self.scoring_batch)]).float()


class Standardising(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("deviation", torch.ones(features))

    def fit(self, features: Tensor) -> None:
        variance, mean = torch.var_mean(features, dim=0)
        self.mean.copy_(mean)
        # With few pictures a feature can seem constant by chance, so none is magnified without limit.
        self.deviation.copy_((variance + 0.1 * variance.mean() + 1e-8).sqrt())

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.deviation


class Flattening(nn.Flatten):
    def forward(self, input: Tensor) -> Tensor:
        if input.requires_grad and input.ndim == 4:
            # Or the gradient goes back in the other layout, and every layer above has to copy it.
            input.register_hook(lambda gradient: gradient.contiguous(memory_format=torch.channels_last))
        return input.flatten(1)


class Whitening(nn.Conv2d):
    def __init__(self, channels: int, filters: int, size: int, stride: int) -> None:
        super().__init__(channels, filters, size, stride, bias=False)
        self.requires_grad_(False)

    def fit(self, pictures: Tensor) -> None:
        """Make the filters the principal components of the pictures' patches, scaled to unit variance."""
        patches = functional.unfold(pictures, self.kernel_size, stride=self.stride)
        patches = patches.transpose(1, 2).flatten(0, 1)
        variances, components = torch.linalg.eigh(patches.T @ patches / len(patches))
        filters = (components / (variances.clamp(min=0) + 5e-4).sqrt()).T.flip(0)  # strongest first
        pairs = torch.stack([filters, -filters], dim=1).flatten(0, 1)
        self.weight.copy_(pairs[: self.out_channels].view(self.weight.shape))


def _build(layer: Layer, before: Shape, after: Shape) -> nn.Module:
    match layer:
        case Whiten():
            return Whitening(before[0], after[0], layer.size, layer.stride)
        case Conv():
            conv = nn.Conv2d(before[0], layer.filters, layer.size, layer.stride, layer.padding, bias=layer.bias)
            if layer.start == "identity":
                nn.init.dirac_(conv.weight.data[: before[0]])
            return conv
        case Pool():
            return nn.MaxPool2d(layer.size, layer.stride)
        case Norm():
            # Short runs change the weights quickly, and the running statistics have to keep up.
            norm = nn.BatchNorm2d(before[0], momentum=0.4)
            norm.weight.requires_grad_(False)
            return norm
        case Standardise():
            return Standardising(before[0])
        case Dropout():
            return nn.Dropout(layer.share)
        case Relu():
            return nn.ReLU()
        case Sigmoid():
            return nn.Sigmoid()
        case Flatten():
            return Flattening()
        case Dense():
            dense = nn.Linear(before[0], layer.units)
            if layer.start == "zero":
                nn.init.zeros_(dense.weight)
                nn.init.zeros_(dense.bias)
            return dense
