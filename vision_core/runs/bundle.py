"""One file that holds a run with its dataset, and opens in another Vision Lab."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

import numpy as np
from safetensors import safe_open

from vision_core import workspace
from vision_core.data import access, limits
from vision_core.data.catalog import STARTERS, open_dataset
from vision_core.data.classics import CLASSICS, recognise
from vision_core.data.dataset import (
    CHUNK,
    PARTS,
    Dataset,
    blocks,
    dataset_folder,
    latest_version,
    pixels_path,
    read_dataset,
    write_version,
)
from vision_core.data.decoding import require_disk, write_header
from vision_core.data.items import Receipt, receipt_path
from vision_core.data.names import tidy_name
from vision_core.data.receipts import file_names
from vision_core.data.sources import ARCHIVE_ERRORS
from vision_core.errors import DamagedError, TooNewError, VisionLabError
from vision_core.models.blueprint import Blueprint
from vision_core.models.layer_checks import first_fault
from vision_core.models.layers import parameter_counts
from vision_core.runs.export import Export
from vision_core.runs.insight import finding_path
from vision_core.runs.records import ACTIVE, Progress, RunRecord
from vision_core.runs.run import Run, read_answers
from vision_core.runs.store import adopt_run, list_runs
from vision_core.workspace import require

DATASET_FILES = ("version-1.json", "version-1.npy", "receipt-1.json", "pixels-1.npy")
# A run that was stopped early has no checkpoint, and the other two can be worked out again.
OPTIONAL = ("checkpoint.safetensors", "calibration.json", "validation.npy")
MAX_RECORD_BYTES = 256 * 2**20
# These mean something only in the workspace that the run was trained in.
UNTIED = {"follows": "", "owner": "", "time_cap": None, "sweep": "", "varied": (), "started": None}


def export_bundle(run: Run, out: Path) -> Export:
    """It holds the run's version of the dataset alone, so a picture that was removed is not passed on."""
    record, dataset = run.record(), run.dataset()
    if record.status in ACTIVE:
        raise VisionLabError(f"Run {run.id} has not ended. Export it when it has.")
    step, rows = run.outcome().step, dataset.rows.copy()
    rows["id"] = CHUNK + np.arange(len(rows))
    with workspace.scratch_folder() as scratch, workspace.drafting(out) as file:
        # Neither an edit's words nor a file's folders go along: they can hold a name that was changed on purpose.
        past = {"undo_to": None, "change": dataset.info.change and "Edited"}
        write_version(scratch, 1, dataset.info.model_copy(update=past), rows)
        files = tuple(name.rpartition("/")[2] for name in file_names(dataset, dataset.indices()))
        receipt = Receipt(files=files, repaired=(), skipped=(), notes=())
        workspace.write_record(receipt_path(scratch, 1), receipt)
        workspace.write_record(scratch / "run.json", record.model_copy(update={"dataset_version": 1, **UNTIED}))
        sources = {path.name: path for path in scratch.iterdir()} | _run_files(run, step)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, path in sources.items():
                if name not in OPTIONAL or path.exists():
                    # Weights hardly shrink.
                    archive.write(path, name, zipfile.ZIP_STORED if name.endswith("safetensors") else None)
            with archive.open("pixels-1.npy", "w", force_zip64=True) as pixels:
                write_header(pixels, len(rows), dataset.shape)
                for block in _pictures(dataset):
                    pixels.write(block.tobytes())
    return Export(out)


def open_bundle(file: Path | IO[bytes]) -> Run:
    """Nothing here is replaced. What is already here is used again, and another dataset of one name gets a number."""
    access.require_host("open a shared run")
    with workspace.scratch_folder() as scratch, workspace.lock("bundles"):
        with _explained():
            _unpack(file, scratch)
            dataset = read_dataset(scratch / "dataset", 1)
            record = workspace.read_record(scratch / "run.json", RunRecord).model_copy(update=UNTIED)
            _check_dataset(dataset)
            _check_run(record, dataset, scratch)
        for listing in list_runs():
            if (here := listing.record) and (here.created, here.outcome) == (record.created, record.outcome):
                return listing.run
        title = tidy_name(record.name)
        dataset_name, version = _adopt(dataset)
        record = record.model_copy(update={"dataset": dataset_name, "dataset_version": version, "name": title})
        step = record.outcome.step if record.outcome else 0
        return adopt_run(
            record,
            lambda run: {
                scratch / name: path for name, path in _run_files(run, step).items() if (scratch / name).exists()
            },
        )


def _run_files(run: Run, step: int) -> dict[str, Path]:
    """By their names in a bundle."""
    return {
        "progress.json": run.folder / "progress.json",
        "model.safetensors": run.model_path(step),
        "test.npy": run.test_path(step),
        "checkpoint.safetensors": run.checkpoint_path,
        "calibration.json": run.calibration_path(step),
        "validation.npy": finding_path(run, step, "validation"),
    }


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (*ARCHIVE_ERRORS, DamagedError) as error:
        if workspace.is_disk_full(error) or isinstance(error, TooNewError):
            raise
        raise VisionLabError("That is not a run that Vision Lab exported, or it is damaged or cut off.") from error


def _unpack(file: Path | IO[bytes], folder: Path) -> None:
    """Only members with our own names are read, and they are written under those."""
    (folder / "dataset").mkdir()
    with zipfile.ZipFile(file) as archive:
        names = (*DATASET_FILES, "run.json", *_run_files(Run(""), 0))
        members = [archive.getinfo(name) for name in names if name in archive.namelist()]
        require_disk(sum(member.file_size for member in members), folder)
        for member in members:
            require(member.file_size <= MAX_RECORD_BYTES or not member.filename.endswith(("json", "version-1.npy")))
            archive.extract(member, folder / "dataset" if member.filename in DATASET_FILES else folder)


def _check_dataset(dataset: Dataset) -> None:
    rows, pixels = dataset.rows, workspace.read_array(pixels_path(dataset.folder, 1), mapped=True)
    limits.require_picture_count(len(rows))
    limits.require_class_count(len(dataset.classes))
    receipt = workspace.read_record(receipt_path(dataset.folder, 1), Receipt)
    require(
        pixels.dtype == np.uint8 and pixels.shape == (len(rows), *dataset.shape) and len(receipt.files) == len(rows)
    )
    require(np.array_equal(dataset.ids, CHUNK + np.arange(len(rows))))
    require(np.array_equal(np.unique(dataset.labels), np.arange(len(dataset.classes))))


def _check_run(record: RunRecord, dataset: Dataset, folder: Path) -> None:
    plan, model = record.plan, folder / "model.safetensors"
    if not (plan and record.outcome and record.status not in ACTIVE):
        raise ValueError
    blueprint = plan.blueprint
    require((blueprint.classes, blueprint.preprocessing.frame) == (dataset.classes, dataset.info.frame))
    seen = dataset.with_train_share(record.recipe.train_share, record.recipe.seed)
    counts = [len(seen.indices(part)) for part in PARTS]
    require(counts == [plan.train_pictures, plan.validation_pictures, plan.test_pictures] and min(counts) > 0)
    require(len(workspace.read_record(folder / "progress.json", Progress).checks) > 0)
    read_answers(folder / "test.npy", seen)
    with workspace.reading(model), safe_open(model, "numpy") as tensors:
        require(workspace.parse_record(tensors.metadata()["vision-lab"], Blueprint) == blueprint)
        stored = 0
        for weights in map(tensors.get_tensor, tensors.keys()):
            require(np.isfinite(weights).all())
            stored += weights.size
    # Or a small file could ask for a network that fills the memory.
    require(bool(blueprint.pretrained) or first_fault(blueprint.layers, blueprint.layer_input) is None)
    require(sum(parameter_counts(blueprint.layers, blueprint.layer_input)) <= stored)


def _adopt(dataset: Dataset) -> tuple[str, int]:
    """The name and the version under which the workspace now has these pictures."""
    stem = tidy_name(dataset.name, needed_by="dataset")
    for number in count(1):
        name = stem if number == 1 else f"{stem[: limits.MAX_NAME_LENGTH - 8].strip()} ({number})"
        if name in STARTERS or dataset_folder(name).exists():
            for version in range(latest_version(open_dataset(name).folder), 0, -1):
                if _are_same(open_dataset(name, version), dataset):
                    return name, version
        elif name not in CLASSICS or recognise(dataset) is CLASSICS[name]:
            break
    write_version(dataset.folder, 1, dataset.info.model_copy(update={"name": name, "undo_to": None}), dataset.rows)
    with workspace.new_folder(dataset_folder(name)) as folder:
        for path in dataset.folder.iterdir():
            shutil.move(path, folder)
    return name, 1


def _are_same(ours: Dataset, theirs: Dataset) -> bool:
    return (
        (ours.classes, ours.info.frame) == (theirs.classes, theirs.info.frame)
        and all(np.array_equal(ours.rows[column], theirs.rows[column]) for column in ("label", "part"))
        and all(map(np.array_equal, _pictures(ours), _pictures(theirs)))
    )


def _pictures(dataset: Dataset) -> Iterator[np.ndarray]:
    return map(dataset.pictures, blocks(dataset.indices()))
