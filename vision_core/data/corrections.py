"""Many labels put right in one edit, which one Undo takes back."""

from collections.abc import Mapping

import numpy as np

from vision_core.data.dataset import Dataset
from vision_core.data.edits import editing, save_edit
from vision_core.data.names import counted
from vision_core.errors import VisionLabError


def correct_labels(name: str, labels: Mapping[int, str]) -> Dataset:
    """`labels` gives a class, which must exist, for each picture's id."""
    with editing(name) as dataset:
        places = {label: place for place, label in enumerate(dataset.classes)}
        if unknown := set(labels.values()) - places.keys():
            raise VisionLabError(f"{dataset.name!r} has no class called {min(unknown)!r}.")
        chosen, rows = np.isin(dataset.ids, list(labels)), dataset.rows.copy()
        rows["label"][chosen] = [places[labels[picture]] for picture in dataset.ids[chosen].tolist()]
        return save_edit(dataset, f"Corrected {counted(chosen.sum(), 'label')}", rows, dataset.classes)
