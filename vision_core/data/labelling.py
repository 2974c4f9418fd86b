"""Decide between folders and tables as the source of labels, and account for every file."""

import re
from collections import Counter

from vision_core.data.dataset import UNASSIGNED
from vision_core.data.items import Item, Survey
from vision_core.data.label_table import Finder, Table, read_table
from vision_core.data.layout import Place, Places, part_named, places_by_folder
from vision_core.data.names import counted
from vision_core.data.sources import Entry
from vision_core.errors import VisionLabError

# A competition's sample submission has every test picture under a made-up label.
SUBMISSION = re.compile(r"(sample.?)?submission", re.IGNORECASE)


def label_pictures(
    pictures: list[Entry], tables: list[Entry], survey: Survey, encoding: str, chosen: str | None, lone_class: str
) -> None:
    """`chosen` is a table that the user pointed at. `lone_class` names pictures that nothing else does."""
    places = places_by_folder(pictures)
    by_folders = chosen is None and len({place.label for place in places.values()}) > 1
    wanted = [table for table in tables if table.name == chosen or not (chosen or SUBMISSION.match(table.path[-1]))]
    used = _read_tables(wanted, pictures, encoding, by_folders)
    listed, refused = _merge(used)

    unlabelled = "unlabelled: not in the folder of a class"
    if used and by_folders and _about_the_same_classes(listed, places):
        places = _with_parts(places, listed)
        _note_disagreement(survey, used, listed, places)
        used, refused = {}, {}
    elif used:
        places, unlabelled = listed, f"unlabelled: no row in {', '.join(table.name for table in used)}"
    elif not places and lone_class:
        places = dict.fromkeys(pictures, Place(lone_class))
    elif named_as_part := {place.label for place in places.values() if part_named(place.label) is not None}:
        survey.notes.append(f"The folder {min(named_as_part)} was read as a class, because no other part is beside it.")

    for entry in tables:
        if entry not in used:
            survey.skip(entry.name, "a table that was not used for labels")
            continue
        survey.notes.append(f"Labels were read from {entry.name}: {used[entry].columns}.")
        for file in used[entry].rows_without_file:
            survey.skip(file, f"named in {entry.name}, but not found")
    for entry in pictures:
        if entry in refused or entry not in places:
            survey.skip(entry.name, refused.get(entry, unlabelled))
        else:
            survey.items.append(Item(entry.name, places[entry].label, places[entry].part, entry.read))
    if survey.items:
        return
    if refused:
        raise VisionLabError(f"No picture could be labelled: most are {Counter(refused.values()).most_common()[0][0]}.")
    raise VisionLabError(
        f"Found {counted(len(pictures), 'picture')}, but no labels. Put them in one folder for each class, "
        "or add a CSV with a column of their file names and a column of labels."
    )


def _read_tables(tables: list[Entry], pictures: list[Entry], encoding: str, by_folders: bool) -> dict[Entry, Table]:
    """A table with no column headed as labels counts only when nothing better is there."""
    find = Finder(pictures if tables else [])
    read, errors = {}, []
    for entry in tables:
        try:
            read[entry] = read_table(entry, find, encoding)
        except VisionLabError as error:
            errors.append(error)
    titled = {entry: table for entry, table in read.items() if table.titled}
    if titled or by_folders:
        return titled
    if errors and not read:
        raise errors[0]
    return read


def _merge(tables: dict[Entry, Table]) -> tuple[Places, dict[Entry, str]]:
    places: Places = {}
    refused: dict[Entry, str] = {}
    for table in tables.values():
        refused |= table.refused
        for entry, place in table.places.items():
            if places.setdefault(entry, place).label != place.label:
                refused[entry] = "given different labels in two tables"
    return places, refused


def _about_the_same_classes(listed: Places, foldered: Places) -> bool:
    """Whether a table uses the folders' names, or numbers that stand for them one to one."""
    pairs = {(place.label, foldered[entry].label if entry in foldered else None) for entry, place in listed.items()}
    ours, theirs = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
    return None not in theirs and (ours <= theirs or len(pairs) == len(ours) == len(theirs))


def _with_parts(foldered: Places, listed: Places) -> Places:
    return {
        entry: Place(place.label, listed[entry].part) if place.part == UNASSIGNED and entry in listed else place
        for entry, place in foldered.items()
    }


def _note_disagreement(survey: Survey, tables: dict[Entry, Table], listed: Places, foldered: Places) -> None:
    classes = {place.label for place in foldered.values()}
    if differing := sum(
        place.label in classes and place.label != foldered[entry].label for entry, place in listed.items()
    ):
        survey.notes.append(
            f"The folders gave the labels, though {next(iter(tables)).name} says otherwise for "
            f"{counted(differing, 'picture')}. To use the table instead, import it by its own path."
        )
