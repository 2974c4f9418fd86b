"""A frozen backbone's features, kept beside the pictures so that each picture is looked at once.

They are filed by picture id, which edits leave alone, in small files, so that a stopped run loses little.
"""

import uuid
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import safe_open

from vision_core import workspace
from vision_core.data.dataset import Dataset, Indices, Part
from vision_core.errors import DamagedError
from vision_core.models.blueprint import Blueprint


class FeatureCache:
    def __init__(self, dataset: Dataset, blueprint: Blueprint, precision: str) -> None:
        assert blueprint.frozen_backbone
        self.backbone, size = blueprint.frozen_backbone, blueprint.preprocessing
        self.folder = dataset.folder / "features" / f"{self.backbone.name}-{size.height}x{size.width}-{precision}"

    def missing(self, ids: Indices) -> NDArray[np.bool_]:
        return ~np.isin(ids, np.concatenate([ids[:0], *self._ids_by_file().values()]))

    def add(self, ids: Indices, features: NDArray[np.float32]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        content = safetensors.numpy.save({"ids": ids, "features": features}, {"format": str(workspace.FORMAT)})
        workspace.write_file(self.folder / f"{uuid.uuid4().hex}.safetensors", content)

    def read(self, ids: Indices) -> NDArray[np.float32]:
        features = np.full((len(ids), self.backbone.features), np.nan, np.float32)
        order = np.argsort(ids)
        for path, stored in self._ids_by_file().items():
            places = order[np.searchsorted(ids, stored, sorter=order).clip(max=len(ids) - 1)]
            if (wanted := ids[places] == stored).any():
                features[places[wanted]] = safetensors.numpy.load_file(path)["features"][wanted]
        return features

    def _ids_by_file(self) -> dict[Path, Indices]:
        found = {}
        for path in sorted(self.folder.glob("*.safetensors")):
            # A damaged file counts as absent: its pictures are looked at again.
            with suppress(DamagedError), workspace.reading(path), safe_open(path, "numpy") as file:
                found[path] = file.get_tensor("ids")
        return found


def precisions(of_training: str) -> dict[Part, str]:
    """Test pictures get full precision, as any picture does that the finished model is shown."""
    return {"train": of_training, "validation": of_training, "test": "float32"}


def feature_needs(dataset: Dataset, blueprint: Blueprint, of_training: str) -> dict[str, Indices]:
    """The pictures that the backbone has yet to look at, by precision."""
    needs: dict[str, Indices] = {}
    for part, precision in precisions(of_training).items():
        indices = dataset.indices(part)
        if len(missing := indices[FeatureCache(dataset, blueprint, precision).missing(dataset.ids[indices])]):
            needs[precision] = np.concatenate([needs.get(precision, missing[:0]), missing])
    return needs
