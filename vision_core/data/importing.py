"""Turn a survey into a new dataset, or add it to one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vision_core import workspace
from vision_core.activity import Report
from vision_core.data import access, limits
from vision_core.data.catalog import STARTERS, open_dataset
from vision_core.data.copies import Fingerprints, copy_groups, fingerprints
from vision_core.data.dataset import (
    CHUNK,
    ROW,
    Dataset,
    DatasetInfo,
    Fit,
    Rows,
    blocks,
    dataset_folder,
    make_rows,
    pixels_path,
    require_new_name,
    write_version,
)
from vision_core.data.decoding import Chunk, decode_to_file, sample_sizes
from vision_core.data.edits import editing, save_edit
from vision_core.data.items import Receipt, Survey, receipt_path
from vision_core.data.names import counted, some_of, tidy_name
from vision_core.data.pictures import frame_for
from vision_core.data.splits import assign_parts
from vision_core.errors import VisionLabError


def free_name(name: str) -> str:
    name = tidy_name(name, needed_by="dataset")
    name = tidy_name(name.removesuffix(access.name_ending()) + access.name_ending())
    if name in STARTERS:
        raise VisionLabError(f"{name!r} is the name of a built-in dataset. Choose another name.")
    require_new_name(name)
    return name


def import_survey(survey: Survey, name: str, fit: Fit, report: Report) -> Dataset:
    name = free_name(name)
    frame = frame_for(list(sample_sizes(survey.items).values()), fit)
    with workspace.new_folder(dataset_folder(name)) as folder:
        chunk = decode_to_file(survey.items, frame, pixels_path(folder, 1), report, may_be_grey=True)
        classes = _classes(survey, chunk)
        rows = _with_chunk(np.empty(0, ROW), chunk.prints[:0], chunk, range(len(chunk.items)), 1, classes, report)
        info = DatasetInfo(
            name=name,
            classes=classes,
            frame=chunk.frame,
            description=survey.description,
            credit=survey.credit,
            never_mirror=survey.never_mirror,
        )
        access.claim(folder)
        _write_receipt(folder, 1, survey, chunk)
        write_version(folder, 1, info, rows)
        report("Saving", 1, 1)
        require_new_name(name)
    return open_dataset(name)


def add_survey(survey: Survey, name: str, report: Report) -> Dataset:
    """A new version with more pictures. No picture that was there changes its part."""
    with editing(name) as dataset, workspace.scratch_folder() as scratch:
        # Cat joins cat.
        spelled = {known.casefold(): known for known in dataset.classes} | {known: known for known in dataset.classes}
        respelled = {new: spelled.get(new) or spelled.get(new.casefold(), new) for new in survey.classes}
        survey.items = [replace(item, label=respelled[item.label]) for item in survey.items]
        survey.class_order = tuple(dict.fromkeys(respelled.values()))
        limits.require_picture_count(len(dataset.rows) + len(survey.items))
        limits.require_class_count(len({*dataset.classes, *survey.classes}))
        number = dataset.version + 1
        chunk = decode_to_file(
            survey.items, dataset.info.frame, pixels_path(scratch, number), report, may_be_grey=False
        )
        old_prints = []
        for block in blocks(dataset.indices()):
            report("Comparing with the pictures already there", int(block[0]), len(dataset.rows))
            old_prints.append(fingerprints(dataset.pictures(block)))
        prints = np.concatenate(old_prints)
        there = set(zip(prints["digest"].tolist(), (dataset.classes[label] for label in dataset.labels), strict=True))
        places = []
        for place, (item, digest) in enumerate(zip(chunk.items, chunk.prints["digest"].tolist(), strict=True)):
            if (digest, item.label) in there:
                survey.skip(item.file, "already in the dataset")
            else:
                places.append(place)
        if not places:
            raise VisionLabError(f"All of these pictures are already in {dataset.name!r}.")
        classes = tuple(dict.fromkeys((*dataset.classes, *_classes(survey, chunk))))
        if new := classes[len(dataset.classes) :]:
            survey.notes.append(f"New classes: {some_of(new)}.")
        rows = _with_chunk(dataset.rows, prints, chunk, places, number, classes, report)
        report("Saving", 1, 1)
        pixels_path(scratch, number).replace(pixels_path(dataset.folder, number))
        _write_receipt(dataset.folder, number, survey, chunk)
        return save_edit(dataset, f"Added {counted(len(places), 'picture')}", rows, classes)


def _classes(survey: Survey, chunk: Chunk) -> tuple[str, ...]:
    readable = {item.label for item in chunk.items}
    return tuple(name for name in survey.classes if name in readable)


def _with_chunk(
    old: Rows,
    old_prints: Fingerprints,
    chunk: Chunk,
    places: Sequence[int],
    number: int,
    classes: Sequence[str],
    report: Report,
) -> Rows:
    report("Looking for copies", 1, 1)
    # In order of name, so that a folder, a zip and a tar of the same files are split alike.
    order = np.array(sorted(places, key=lambda place: chunk.items[place].file))
    label_of = {name: label for label, name in enumerate(classes)}
    labels = np.concatenate([old["label"], [label_of[chunk.items[place].label] for place in order]])
    given = np.concatenate([old["part"], [chunk.items[place].part for place in order]])
    prints = np.concatenate([old_prints, chunk.prints[order]]) if len(old) else chunk.prints[order]
    groups = copy_groups(prints, labels, chunk.frame.height * chunk.frame.width)
    parts = assign_parts(labels, groups, given, settled=len(old))
    return make_rows(np.concatenate([old["id"], number * CHUNK + order]), labels, parts, groups)


def _write_receipt(folder: Path, number: int, survey: Survey, chunk: Chunk) -> None:
    receipt = Receipt(
        files=tuple(item.file for item in chunk.items),
        repaired=tuple(sorted(chunk.repaired, key=lambda note: note.file)),
        skipped=tuple(sorted(survey.skipped + chunk.skipped, key=lambda note: note.file)),
        notes=tuple(survey.notes),
    )
    workspace.write_record(receipt_path(folder, number), receipt)
