"""The pretrained networks, and their weights: fetched once from Hugging Face and kept in the workspace."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from vision_core import workspace
from vision_core.activity import Report
from vision_core.data.fetching import FetchError, fetch_from_hub
from vision_core.errors import VisionLabError

WEIGHTS_FILE = "model.safetensors"
PATCH = 14  # these networks read a picture in squares of this many pixels
LAYERS = 12
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Backbone:
    name: str  # timm's
    title: str
    width: int
    megabytes: int

    @property
    def features(self) -> int:
        """The summary token, then the mean of the patches."""
        return 2 * self.width

    @property
    def weights_path(self) -> Path:
        return workspace.home() / "backbones" / self.name / WEIGHTS_FILE

    def multiplications(self, height: int, width: int) -> int:
        tokens = 1 + (height // PATCH) * (width // PATCH)
        return LAYERS * tokens * self.width * (12 * self.width + 2 * tokens)


SMALL = Backbone("vit_small_patch14_dinov2.lvd142m", "DINOv2 Small", 384, 88)
BASE = Backbone("vit_base_patch14_dinov2.lvd142m", "DINOv2 Base", 768, 346)
BACKBONES = {backbone.name: backbone for backbone in (SMALL, BASE)}


class WeightsError(VisionLabError):
    """The weights are not on this computer and cannot be fetched."""


def fetch_weights(backbone: Backbone, report: Report) -> None:
    """Once they are here, nobody is contacted again."""
    with workspace.lock(backbone.name):
        if not backbone.weights_path.exists():
            activity = f"Downloading {backbone.title}, {backbone.megabytes} MB, once"
            report(activity, 0, 1)
            _download(backbone, partial(report, activity))


def _download(backbone: Backbone, report: Callable[[int, int], None]) -> None:
    repository = f"timm/{backbone.name}"
    with workspace.scratch_folder() as scratch:
        try:
            path = fetch_from_hub(repository, WEIGHTS_FILE, scratch, report)
        except FetchError as error:
            raise WeightsError(
                f"The pretrained network {backbone.title} could not be downloaded. Without a network, fetch "
                f"{WEIGHTS_FILE} from huggingface.co/{repository} and save it as {backbone.weights_path}."
            ) from error
        backbone.weights_path.parent.mkdir(parents=True, exist_ok=True)
        path.replace(backbone.weights_path)
