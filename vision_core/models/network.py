"""The torch module that a blueprint describes."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vision_core.models.blueprint import Blueprint
from vision_core.models.layers import Conv, Dense, Flatten, Layer, Norm, Pool, Relu, Shape, Whiten, shapes


class Network(nn.Module):
    """uint8 pictures (count × height × width × channels) in, one score a class out.

    Scaling happens inside, so that training, scoring and prediction cannot do it differently.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        preprocessing = blueprint.preprocessing
        self.register_buffer("mean", 255 * torch.tensor(preprocessing.mean), persistent=False)
        self.register_buffer("deviation", 255 * torch.tensor(preprocessing.deviation), persistent=False)
        flow = shapes(blueprint.layers, preprocessing.shape)
        self.layers = nn.Sequential(*map(_build, blueprint.layers, flow, flow[1:]))
        self.to(memory_format=torch.channels_last)

    def forward(self, pictures: Tensor) -> Tensor:
        scores: Tensor = self.layers(self.preprocess(pictures))
        return scores

    def preprocess(self, pictures: Tensor) -> Tensor:
        # The permuted view is already channels-last, which convolutions run fastest on.
        return ((pictures - self.mean) / self.deviation).permute(0, 3, 1, 2)

    def fit_whitening(self, pictures: Tensor) -> None:
        if isinstance(first := self.layers[0], Whitening):
            first.fit(self.preprocess(pictures))

    @torch.no_grad()
    def score(self, pictures: Tensor) -> Tensor:
        """Scores in evaluation mode, for any number of pictures."""
        self.eval()
        # Batches that fit the processor's cache are quicker than large ones.
        batch = max(1, 200_000 // (pictures.shape[1] * pictures.shape[2]))
        return torch.cat([self(part.to(self.mean.device)) for part in pictures.split(batch)]).float()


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
        self.weight.copy_(torch.stack([filters, -filters], dim=1).view(self.weight.shape))


def _build(layer: Layer, before: Shape, after: Shape) -> nn.Module:
    match layer:
        case Whiten():
            return Whitening(before[0], after[0], layer.size, layer.stride)
        case Conv():
            conv = nn.Conv2d(before[0], layer.filters, layer.size, padding=layer.padding, bias=layer.bias)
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
        case Relu():
            return nn.ReLU(inplace=True)
        case Flatten():
            return nn.Flatten()
        case Dense():
            dense = nn.Linear(before[0], layer.units)
            if layer.start == "zero":
                nn.init.zeros_(dense.weight)
                nn.init.zeros_(dense.bias)
            return dense
