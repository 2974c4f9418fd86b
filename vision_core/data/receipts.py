"""Where a dataset's pictures came from."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from vision_core import workspace
from vision_core.data.checks import copy_sets, findings
from vision_core.data.dataset import ASIDE, CHUNK, PARTS, Dataset, Indices
from vision_core.data.items import Receipt, receipt_path


def latest_receipt(dataset: Dataset) -> Receipt | None:
    """Of the last import whose pictures are in this version. A built-in dataset has none."""
    return _receipt(dataset.folder, int(dataset.ids.max()) // CHUNK)


def file_names(dataset: Dataset, indices: Indices) -> list[str]:
    places = [divmod(picture, CHUNK) for picture in dataset.ids[indices].tolist()]
    receipts = {chunk: _receipt(dataset.folder, chunk) for chunk in {chunk for chunk, _ in places}}
    files = {chunk: receipt.files if receipt else () for chunk, receipt in receipts.items()}
    return [files[chunk][place] if place < len(files[chunk]) else f"picture {place + 1}" for chunk, place in places]


def summarise_dataset(dataset: Dataset) -> dict[str, Any]:
    """The dataset and its last import, as plain JSON values."""
    receipt = latest_receipt(dataset)
    account = receipt.model_dump(mode="json", exclude={"files"}) if receipt else {}
    names = file_names(dataset, dataset.indices())
    return {
        "name": dataset.name,
        "classes": list(dataset.classes),
        "counts": {part: len(dataset.indices(part)) for part in PARTS},
        "set_aside": int((dataset.rows["part"] == ASIDE).sum()),
        **{key: account.get(key, []) for key in ("skipped", "repaired", "notes")},
        "duplicates": [[names[index] for index in copies] for copies in copy_sets(dataset)],
        "checks": [f"{finding.message} {finding.advice}" for finding in findings(dataset)],
    }


def _receipt(folder: Path, chunk: int) -> Receipt | None:
    path = receipt_path(folder, chunk)
    return _read(path, path.stat().st_mtime_ns) if path.exists() else None


@lru_cache(maxsize=4)
def _read(path: Path, _modified: int) -> Receipt:
    return workspace.read_record(path, Receipt)
