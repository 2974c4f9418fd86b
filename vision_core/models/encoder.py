"""From uint8 pictures to what a network's layers take: scaled pixels, or a pretrained network's features."""

import torch
from torch import Tensor, nn

from vision_core import workspace
from vision_core.data.dataset import Pixels
from vision_core.models.backbones import Backbone, fetch_weights
from vision_core.models.blueprint import Preprocessing

# Larger batches outgrow the allocator's reused memory, and are slower on a CPU.
FEATURE_BATCH = 8


class Scale(nn.Module):
    """count × height × width × channels in, count × channels × height × width out."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, preprocessing: Preprocessing) -> None:
        super().__init__()
        # Three means turn a grey picture into the colour one that a pretrained network expects.
        self.register_buffer("mean", 255 * torch.tensor(preprocessing.mean), persistent=False)
        self.register_buffer("deviation", 255 * torch.tensor(preprocessing.deviation), persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        # The permuted view is already channels-last, which convolutions run fastest on.
        return ((pictures - self.mean) / self.deviation).permute(0, 3, 1, 2)


class Features(nn.Module):
    def __init__(self, backbone: Backbone, preprocessing: Preprocessing, *, pretrained: bool) -> None:
        import timm  # takes a second, which a run from scratch or from cached features is spared

        super().__init__()
        self.scale = Scale(preprocessing)
        if pretrained:
            fetch_weights(backbone, lambda *_: None)
        with workspace.reading(backbone.weights_path):
            self.network = timm.create_model(
                backbone.name,
                pretrained=pretrained,
                pretrained_cfg_overlay={"file": str(backbone.weights_path)},
                img_size=(preprocessing.height, preprocessing.width),
                num_classes=0,
                global_pool="",
                weight_init="skip",
            )

    def forward(self, pictures: Tensor) -> Tensor:
        tokens = self.network(self.scale(pictures).to(next(self.parameters()).dtype))
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1).float()


class FrozenEncoder:
    def __init__(
        self, backbone: Backbone, preprocessing: Preprocessing, device: str, precision: str = "float32"
    ) -> None:
        self.preprocessing, self.device = preprocessing, device
        self.features = Features(backbone, preprocessing, pretrained=True).eval()
        self.features.network.to(getattr(torch, precision))
        self.features.to(device)

    @torch.no_grad()
    def __call__(self, pictures: Pixels) -> Tensor:
        resized = torch.from_numpy(self.preprocessing.resize(pictures))
        return torch.cat([self.features(batch.to(self.device)) for batch in resized.split(FEATURE_BATCH)])
