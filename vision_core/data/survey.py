"""Find the pictures in what a user brings, and their labels, before any is decoded."""

import codecs
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from vision_core.data import access, label_table, limits, pictures, sources
from vision_core.data.cifar import BATCH_NAME, survey_cifar
from vision_core.data.dataset import UNASSIGNED
from vision_core.data.idx import FILE_NAME, survey_idx
from vision_core.data.items import Survey
from vision_core.data.labelling import label_pictures
from vision_core.data.names import is_garbled, plain
from vision_core.data.parquet import FILE_NAME as PARQUET_NAME
from vision_core.data.parquet import survey_parquet
from vision_core.data.sources import Entry, Upload
from vision_core.errors import VisionLabError

GARBLED = "Some class names may be garbled, because they are in an old encoding. Choose it, or rename them."


def survey_source(source: Path | Sequence[Upload], encoding: str = "utf-8", *, adding: bool = False) -> Survey:
    """`encoding` is that of a CSV, and of file names that do not state their own.

    When `adding` to a dataset, one class folder or one part is enough.
    """
    try:
        encoding = codecs.lookup(encoding).name
        "".encode(encoding)
    except (LookupError, ValueError):
        raise VisionLabError(f"encoding should be a name such as cp1252 or shift_jis; got {encoding!r}.") from None
    # File names are never in UTF-16, though a spreadsheet may be.
    of_names = "utf-8" if encoding.startswith("utf") else encoding
    survey, table = Survey(), None
    try:
        if isinstance(source, Path):
            if source.is_file() and source.suffix.lower() in label_table.SUFFIXES:
                source, table = source.parent, source.name
            elif source.is_file() and any(
                name.fullmatch(source.name) for name in (FILE_NAME, BATCH_NAME, PARQUET_NAME)
            ):
                source = source.parent
            entries = sources.entries_at(source, of_names, survey.open_files)
        else:
            entries = sources.entries_of(source, of_names, survey.open_files)
        # A packed set says only inside how much it unpacks to.
        if access.is_host() and any(read(entries, survey) for read in (survey_idx, survey_cifar, survey_parquet)):
            for entry in entries:
                if entry.name.lower().endswith(pictures.SUFFIXES):
                    survey.skip(entry.name, "beside a packed set, which was read instead")
        else:
            lone_class = plain(source.resolve().name) if adding and isinstance(source, Path) and source.is_dir() else ""
            _survey_files(entries, survey, encoding, table, lone_class)
        limits.require_picture_count(len(survey.items))
        limits.require_class_count(len(survey.classes))
        if len(longest := max(survey.classes, key=len, default="")) > limits.MAX_LABEL_LENGTH:
            raise VisionLabError(
                f"A label can have {limits.MAX_LABEL_LENGTH} characters, and {longest[:30]!r}… has {len(longest):,}."
            )
    except BaseException:
        survey.close()
        raise
    if not adding and len({item.part for item in survey.items}) == 1:
        survey.items = [replace(item, part=UNASSIGNED) for item in survey.items]
    if any(map(is_garbled, survey.classes)):
        survey.notes.append(GARBLED)
    return survey


def _survey_files(entries: list[Entry], survey: Survey, encoding: str, table: str | None, lone_class: str) -> None:
    tables = [entry for entry in entries if entry.name.lower().endswith(label_table.SUFFIXES)]
    found = [entry for entry in filterfalse(set(tables).__contains__, entries) if _is_picture(entry, survey)]
    if not found:
        raise VisionLabError(
            f"No pictures were found in or below the folder of {table}. Move it up to them."
            if table
            else "No pictures were found. Bring JPEG, PNG, HEIC or other picture files, in one folder for each class."
        )
    limits.require_picture_count(len(found))
    label_pictures(found, tables, survey, encoding, table, lone_class)


def _is_picture(entry: Entry, survey: Survey) -> bool:
    """Files named as pictures are believed for now. Others are looked into, in case the name is wrong."""
    if entry.path[-1].lower().endswith(pictures.SUFFIXES):
        return True
    try:
        with entry.open() as file, pictures.opened(file):
            return True
    except pictures.UnreadableError as error:
        nested = sources.ARCHIVE_SUFFIX.search(entry.name)
        survey.skip(entry.name, "an archive; import it by itself" if nested else str(error))
        return False
