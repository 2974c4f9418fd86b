"""A look inside a trained model: its first filters, each layer's response, and what decided an answer."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vision_core.data.dataset import Pixels
from vision_core.models.classifier import Classifier
from vision_core.models.encoder import Features
from vision_core.models.layers import shapes
from vision_core.models.network import Whitening

Values = NDArray[np.float32]

# A cover is a quarter of the picture's height and width. It is tried in this many places along each.
COVER_PLACES = 13
COVER_PLACES_PRETRAINED = 7


@dataclass(frozen=True, eq=False)
class Filters:
    kind: Literal["convolution", "whitening", "patches", "units", "classes"]
    weights: Values  # filters × height × width × channels


@dataclass(frozen=True, eq=False)
class Sight:
    """What a model makes of one picture."""

    picture: Pixels  # at the size that the model sees
    probabilities: Values
    responses: list[Values]  # one for each of `structure.model_rows`, in its shape
    heat: Values  # height × width: how far the answer's odds fall, in logs, when that spot is covered


class Probe:
    def __init__(self, classifier: Classifier) -> None:
        self.classifier, self.blueprint = classifier, classifier.blueprint
        self.layers = classifier.network.eval().layers
        frozen = classifier.frozen_encoder  # the classifier's own, as a backbone takes up to 350 MB
        self.encoder = frozen.features if frozen else classifier.network.encoder

    @torch.no_grad()
    def filters(self) -> Filters:
        if isinstance(self.encoder, Features):
            weights = self.encoder.network.get_parameter("patch_embed.proj.weight")
            # Hundreds are too many to show, and most look like noise.
            roughness = sum(weights.diff(dim=side).square().sum((1, 2, 3)) for side in (2, 3))
            return Filters("patches", _as_pictures(weights[(roughness / weights.square().sum((1, 2, 3))).argsort()]))
        depth, first = next(pair for pair in enumerate(self.layers) if isinstance(pair[1], nn.Conv2d | nn.Linear))
        assert isinstance(first.weight, Tensor)
        if isinstance(first, Whitening):
            return Filters("whitening", _as_pictures(first.weight))
        if isinstance(first, nn.Conv2d):
            return Filters("convolution", _as_pictures(first.weight))
        flow = shapes(self.blueprint.layers[:depth], self.blueprint.layer_input)
        picture = [shape for shape in flow if len(shape) == 3][-1]
        kind: Literal["classes", "units"] = "classes" if first is self.layers[-1] else "units"
        return Filters(kind, _as_pictures(first.weight.view(-1, *picture)))

    @torch.no_grad()
    def look(self, picture: Pixels) -> Sight:
        """`picture` is height × width × channels, as the dataset holds it."""
        seen = torch.tensor(self.blueprint.preprocessing.resize(picture[None]))
        flow = self.encoder(seen)
        probabilities = self.classifier.answer(flow if self.blueprint.frozen_backbone else seen)[0]
        responses = [*_backbone_responses(self.encoder, seen), flow] if isinstance(self.encoder, Features) else []
        for layer in self.layers:
            responses.append(flow := layer(flow.clone()))  # a ReLU overwrites what it is given
        heat = self._heat(seen[0], int(probabilities.argmax()))
        return Sight(seen[0].numpy(), probabilities, [response[0].numpy() for response in responses], heat)

    def _heat(self, picture: Tensor, answer: int) -> Values:
        """Cover one part after another. That asks nothing of the layers, so it is the same for every model."""
        places = COVER_PLACES_PRETRAINED if self.blueprint.pretrained else COVER_PLACES
        rows, columns = (_spans(side, places) for side in picture.shape[:2])
        covers = (rows[:, None, :, None] & columns[None, :, None, :]).flatten(0, 1)
        # The colour of the edge is the best guess at a background. Grey would be a new stroke on a digit.
        edge = torch.cat([picture[0], picture[-1], picture[:, 0], picture[:, -1]]).median(dim=0).values
        pictures = torch.cat([picture[None], torch.where(covers[..., None], edge, picture)])
        batches = pictures.split(8 if self.blueprint.pretrained else self.classifier.network.scoring_batch)
        scores = torch.cat([self.layers(self.encoder(batch)) for batch in batches])
        # Odds keep moving where a probability is stuck near 100%.
        odds = scores[:, answer] - scores.index_fill(1, torch.tensor(answer), -torch.inf).logsumexp(1)
        falls = odds[0] - odds[1:]
        # Few covers reach the rim, and its plain average would be one cover's fall at full strength.
        times = covers.sum(0)
        return (torch.einsum("c,chw->hw", falls, covers.float()) / times.clamp(min=times.max() / 2)).numpy()


def _spans(side: int, places: int) -> Tensor:
    """Evenly spread stretches of a side, as masks: places × side."""
    length = max(1, round(side / 4))
    starts = torch.linspace(0, side - length, places).round().unique()[:, None]
    return torch.logical_and(starts <= torch.arange(side), torch.arange(side) < starts + length)


def _as_pictures(weights: Tensor) -> Values:
    return weights.detach().permute(0, 2, 3, 1).numpy()


def _backbone_responses(encoder: Features, seen: Tensor) -> list[Tensor]:
    network: Any = encoder.network  # timm's
    scaled = encoder.scale(seen)
    # Less the response to a plain picture, or the channels that only mark position would outshine the rest.
    plain = scaled.mean((2, 3), keepdim=True).expand_as(scaled)
    blocks = network.forward_intermediates(torch.cat([scaled, plain]), norm=True, intermediates_only=True)
    return [network.patch_embed.proj(scaled), *(block[:1] - block[1:] for block in blocks)]
