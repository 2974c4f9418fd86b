"""Labels from a CSV of file names, as a spreadsheet saves it. Every cell stays text."""

import csv
import io
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from vision_core.data.dataset import UNASSIGNED
from vision_core.data.layout import Place, Places, part_named
from vision_core.data.limits import MAX_TABLE_BYTES
from vision_core.data.names import plain
from vision_core.data.sources import Entry
from vision_core.errors import VisionLabError

SUFFIXES = (".csv", ".tsv")
DELIMITERS = ",;\t|"
LABEL_TITLE = re.compile(r"(labels?|class(es)?|category|target)([_ ]?names?)?", re.IGNORECASE)
PART_TITLE = re.compile("split|part|set|subset", re.IGNORECASE)
TRIAL_ROWS = 200

Row = list[str]


@dataclass
class Table:
    titled: bool  # a column is headed as the labels, so the table is meant as such
    places: Places = field(default_factory=dict)
    refused: dict[Entry, str] = field(default_factory=dict)
    rows_without_file: list[tuple[str, str]] = field(default_factory=list)


class Finder:
    """Finds pictures by the end of their path, with or without the extension."""

    def __init__(self, pictures: list[Entry]) -> None:
        self.by_name = defaultdict(list)
        for entry in pictures:
            name = plain(entry.path[-1]).casefold()
            for key in {name, name.rpartition(".")[0] or name}:
                self.by_name[key].append(entry)

    def __call__(self, cell: str) -> list[Entry]:
        *folders, name = cell.replace("\\", "/").split("/")
        found = self.by_name.get(name.casefold(), [])
        if len(found) > 1:
            likeness = {entry: _likeness(entry, folders, name) for entry in found}
            best = max(likeness.values())
            found = [entry for entry in found if likeness[entry] == best]
        return found


def read_table(table: Entry, find: Finder, encoding: str) -> Table | None:
    """None if it names none of the pictures."""
    text = _text(table, encoding)
    trials = {delimiter: _rows(table, text[:50_000], delimiter)[:TRIAL_ROWS] for delimiter in DELIMITERS}
    # The delimiter and the column are the ones under which the cells name the most pictures.
    named = {
        (delimiter, column): len({row[column] for row in rows if column < len(row) and find(row[column])})
        for delimiter, rows in trials.items()
        for column in range(max(map(len, rows), default=0))
    }
    if not any(named.values()):
        return None
    delimiter, file_column = max(named, key=named.__getitem__)
    rows = _rows(table, text, delimiter)
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]

    first = next(number for number, row in enumerate(rows) if find(row[file_column]))
    # Above the first picture there may be titles, the header, and rows whose file is missing.
    above = [number for number in range(first) if rows[number][file_column] and sum(map(bool, rows[number])) > 1]
    headers = [number for number in above if any(map(LABEL_TITLE.fullmatch, rows[number]))]
    headers = headers or [number for number in above if not PurePosixPath(rows[number][file_column]).suffix][-1:]
    header = rows[headers[0]] if headers else [""] * width
    body = [row for row in rows[headers[0] + 1 if headers else (above or [first])[0] :] if row != header]

    part_column = next((column for column, title in enumerate(header) if PART_TITLE.fullmatch(title)), None)
    label_column = _label_column(table, header, body, {file_column, part_column})
    if label_column is None:
        return None
    result = Table(titled=bool(LABEL_TITLE.fullmatch(header[label_column])))
    part_of_table = PurePosixPath(table.name).stem.removesuffix("_labels")
    for row in body:
        found, label = find(row[file_column]), row[label_column]
        if len(found) > 1:
            found = [entry for entry in found if _is_near(entry, table, part_of_table)] or found
        if not found:
            if row[file_column]:
                result.rows_without_file.append((row[file_column], f"named in {table.name}, but not found"))
        elif len(found) > 1:
            result.refused |= dict.fromkeys(found, f"one of several files that {table.name} calls by one name")
        elif not label:
            result.refused[found[0]] = f"without a label in {table.name}"
        else:
            hints = ["" if part_column is None else row[part_column], *found[0].path[-2::-1], part_of_table]
            part = next((part for part in map(part_named, hints) if part is not None), UNASSIGNED)
            if result.places.setdefault(found[0], Place(label, part)).label != label:
                result.refused[found[0]] = f"given two labels in {table.name}"
    result.places = {entry: place for entry, place in result.places.items() if entry not in result.refused}
    return result


def _label_column(table: Entry, header: Row, body: list[Row], taken: set[int | None]) -> int | None:
    filled = [column for column in range(len(header)) if column not in taken and any(row[column] for row in body)]
    titled = [column for column in filled if LABEL_TITLE.fullmatch(header[column])]
    # A column that never repeats itself, such as a row number, holds no classes.
    repeating = [column for column in filled if len({row[column] for row in body}) < len(body)]
    choices = [column for column in titled if header[column].lower() == "label"] or titled or repeating or filled
    if len(choices) > 1:
        titles = ", ".join(repr(header[column] or f"column {column + 1}") for column in choices[:6])
        raise VisionLabError(f"{table.name} has several columns that may be labels ({titles}). Head one 'label'.")
    return choices[0] if choices else None


def _text(table: Entry, encoding: str) -> str:
    if table.size > MAX_TABLE_BYTES:
        raise VisionLabError(f"{table.name} is larger than {MAX_TABLE_BYTES // 2**20} MB, the limit for labels.")
    advice = f"{table.name} is not {encoding} text. Save it as 'CSV UTF-8', or choose its encoding."
    try:
        text = table.read().decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise VisionLabError(advice) from None
    if "\0" in text:
        raise VisionLabError(advice)
    return text


def _rows(table: Entry, text: str, delimiter: str) -> list[Row]:
    try:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        return [[plain(cell) for cell in row] for row in reader]
    except csv.Error as error:
        raise VisionLabError(f"{table.name} cannot be read as a table: {error}.") from None


def _likeness(entry: Entry, folders: list[str], name: str) -> tuple[int, bool]:
    pairs = zip(reversed(folders), entry.path[-2::-1], strict=False)
    return sum(ours.casefold() == theirs.casefold() for ours, theirs in pairs), entry.path[-1] == name


def _is_near(entry: Entry, table: Entry, stem: str) -> bool:
    """Whether the picture is in the table's own folder, or in the folder named like it: train.csv, train/."""
    return entry.path[:-1] == table.path[:-1] or stem in entry.path[:-1]
