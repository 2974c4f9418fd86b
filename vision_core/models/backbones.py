"""The pretrained networks, and their weights: fetched once from Hugging Face and kept in the workspace."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vision_core import workspace
from vision_core.activity import Report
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
            _download(backbone, lambda done, total: report(activity, done, total))


def _download(backbone: Backbone, report: Callable[[int, int], None]) -> None:
    import huggingface_hub as hub
    from huggingface_hub.utils.tqdm import tqdm

    class Progress(tqdm):
        received = 0

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.received += int(n or 0)
            report(min(self.received, size), size)

    repository = f"timm/{backbone.name}"
    with workspace.scratch_folder() as scratch:
        try:
            # Asked first, with a short wait, so that a computer with no network hears so within seconds.
            published = hub.get_hf_file_metadata(hub.hf_hub_url(repository, WEIGHTS_FILE), timeout=8, token=False)
            size = published.size or backbone.megabytes * 10**6
            path = Path(
                hub.hf_hub_download(repository, WEIGHTS_FILE, local_dir=scratch, token=False, tqdm_class=Progress)
            )
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != published.etag:
                    raise ValueError("the checksum is not the published one")
        except Exception as error:  # the hub's client has changed its HTTP library, and its exceptions, twice
            if workspace.is_disk_full(error):
                raise
            logging.getLogger(__name__).info("The download failed: %s", error)
            raise WeightsError(
                f"The pretrained network {backbone.title} could not be downloaded. Without a network, fetch "
                f"{WEIGHTS_FILE} from huggingface.co/{repository} and save it as {backbone.weights_path}."
            ) from error
        backbone.weights_path.parent.mkdir(parents=True, exist_ok=True)
        path.replace(backbone.weights_path)
