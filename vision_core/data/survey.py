"""Find the pictures in what a user brings, and their labels, before any is decoded."""

import codecs
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from vision_core.data import label_table, limits, pictures, sources
from vision_core.data.cifar import BATCH_NAME, survey_cifar
from vision_core.data.dataset import UNASSIGNED
from vision_core.data.idx import FILE_NAME, survey_idx
from vision_core.data.items import Item, Survey
from vision_core.data.label_table import Finder, Table, read_table
from vision_core.data.layout import Places, places_by_folder
from vision_core.data.names import is_garbled
from vision_core.data.sources import Entry, Upload
from vision_core.errors import VisionLabError

GARBLED = "Some class names may be garbled, because they are in an old encoding. Choose it, or rename them."


def survey_source(source: Path | Sequence[Upload], encoding: str = "utf-8") -> Survey:
    """`encoding` is that of a CSV, and of file names that do not state their own."""
    try:
        encoding = codecs.lookup(encoding).name
        "".encode(encoding)
    except LookupError:
        raise VisionLabError(f"encoding should be a name such as cp1252 or shift_jis; got {encoding!r}.") from None
    # File names are never in UTF-16, though a spreadsheet may be.
    of_names = "utf-8" if encoding.startswith("utf") else encoding
    survey, table = Survey(), None
    try:
        if isinstance(source, Path):
            if source.is_file() and source.suffix.lower() in label_table.SUFFIXES:
                source, table = source.parent, source.name
            elif source.is_file() and (FILE_NAME.fullmatch(source.name) or BATCH_NAME.fullmatch(source.name)):
                source = source.parent
            entries = sources.entries_at(source, of_names, survey.open_files)
        else:
            entries = sources.entries_of(source, of_names, survey.open_files)
        if not (survey_idx(entries, survey) or survey_cifar(entries, survey)):
            _survey_files(entries, survey, encoding, table)
        limits.require_picture_count(len(survey.items))
        limits.require_class_count(len(survey.classes))
    except BaseException:
        survey.close()
        raise
    # Parts mean nothing when there is only one.
    if len({item.part for item in survey.items}) == 1:
        survey.items = [replace(item, part=UNASSIGNED) for item in survey.items]
    if any(map(is_garbled, survey.classes)):
        survey.notes.append(GARBLED)
    return survey


def _survey_files(entries: list[Entry], survey: Survey, encoding: str, chosen_table: str | None) -> None:
    tables = [entry for entry in entries if entry.name.lower().endswith(label_table.SUFFIXES)]
    others = filterfalse(set(tables).__contains__, entries)
    found = [entry for entry in others if _is_picture(entry, survey)]
    if not found:
        raise VisionLabError(
            "No pictures were found. Bring JPEG, PNG, HEIC or other picture files, in one folder for each class."
        )
    limits.require_picture_count(len(found))
    places = places_by_folder(found)
    foldered = len({place.label for place in places.values()}) > 1 and chosen_table is None
    wanted = [table for table in tables if chosen_table in (None, table.name)]
    used = _read_tables(wanted, found, encoding, foldered)
    if used and foldered and _only_restates(used, places):
        used = {}

    unlabelled = "unlabelled: not inside a class folder"
    refused: dict[Entry, str] = {}
    if used:
        names = ", ".join(table.name for table in used)
        places, unlabelled = {}, f"unlabelled: no row in {names}"
        survey.notes.append(f"Labels were read from {names}.")
    for table in used.values():
        refused |= table.refused
        for entry, place in table.places.items():
            if places.setdefault(entry, place).label != place.label:
                refused[entry] = "given different labels in two tables"
        for file, reason in table.rows_without_file:
            survey.skip(file, reason)
    for entry in tables:
        if entry not in used:
            survey.skip(entry.name, "a table that was not used for labels")
    for entry in found:
        if entry in refused or entry not in places:
            survey.skip(entry.name, refused.get(entry, unlabelled))
        else:
            survey.items.append(Item(entry.name, places[entry].label, places[entry].part, entry.read))
    if not survey.items:
        raise VisionLabError(
            f"{len(found):,} pictures were found, but no labels. Put them in one folder for each class, "
            "or add a CSV with a column of their file names and a column of labels."
        )


def _read_tables(tables: list[Entry], found: list[Entry], encoding: str, foldered: bool) -> dict[Entry, Table]:
    """Where folders already give classes, only a table with a column headed as labels counts."""
    used = {}
    find = Finder(found if tables else [])
    # A competition's sample submission has every test picture under a made-up label.
    for entry in (table for table in tables if "submission" not in table.path[-1].lower()):
        try:
            table = read_table(entry, find, encoding)
        except VisionLabError:
            if foldered:
                continue
            raise
        if table and (table.titled or not foldered):
            used[entry] = table
    return used


def _only_restates(tables: dict[Entry, Table], folders: Places) -> bool:
    """Whether the tables give the folders' classes again, perhaps as numbers."""
    pairs = {
        (place.label, folders[entry].label if entry in folders else None)
        for table in tables.values()
        for entry, place in table.places.items()
    }
    ours, theirs = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
    return None not in theirs and len(pairs) == len(ours) == len(theirs)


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
