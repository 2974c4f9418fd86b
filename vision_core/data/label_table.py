"""Labels from a CSV of file names, as a spreadsheet saves it. Every cell stays text."""

import csv
import io
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from vision_core.data.dataset import UNASSIGNED
from vision_core.data.layout import Place, Places, part_named
from vision_core.data.limits import MAX_TABLE_BYTES, MAX_TABLE_CELLS, MAX_TABLE_ROWS
from vision_core.data.names import plain
from vision_core.data.pictures import SUFFIXES as PICTURE_SUFFIXES
from vision_core.data.sources import Entry
from vision_core.errors import VisionLabError

SUFFIXES = (".csv", ".tsv")
DELIMITERS = ",;\t|"
LABEL_TITLE = re.compile(r"(labels?|class(es)?|category|target)([_ ]?names?)?", re.IGNORECASE)
FILE_TITLE = re.compile(r"(file|image|img|photo|picture|path)\w*( \w+)?", re.IGNORECASE)
PART_TITLE = re.compile(r"split|part|(sub)?set|usage", re.IGNORECASE)
TRIAL_ROWS = 200

Row = list[str]


@dataclass
class Table:
    titled: bool  # a column is headed as the labels, so the table is meant as such
    columns: str  # which were used, in words
    places: Places = field(default_factory=dict)
    refused: dict[Entry, str] = field(default_factory=dict)
    rows_without_file: list[str] = field(default_factory=list)


class Finder:
    """Finds pictures by the end of their path. The extension may be missing, or from before a conversion."""

    def __init__(self, pictures: list[Entry]) -> None:
        self.by_stem = defaultdict(list)
        self.by_folder: dict[tuple[str, ...], dict[str, list[Entry]]] = {}
        for entry in pictures:
            self.by_stem[_stem(plain(entry.path[-1]))].append(entry)

    def __call__(self, cell: str) -> list[Entry]:
        *folders, name = cell.replace("\\", "/").split("/")
        found = self.by_stem.get(_stem(name), [])
        # Frames of a thousand videos can share one name, and are not all compared with every row.
        key: tuple[str, ...] = (_stem(name),)
        for folder in map(str.casefold, reversed(folders)):
            if len(found) < 2 or not (closer := self._split(key, found).get(folder)):
                break
            found, key = closer, (*key, folder)
        if len(found) > 1:
            likeness = {entry: _likeness(entry, folders, name) for entry in found}
            best = max(likeness.values())
            found = [entry for entry in found if likeness[entry] == best]
        return found

    def _split(self, key: tuple[str, ...], found: list[Entry]) -> dict[str, list[Entry]]:
        """The pictures whose path ends as `key` does, by the next folder up."""
        if key not in self.by_folder:
            self.by_folder[key] = defaultdict(list)
            for entry in found:
                if len(entry.path) > len(key):
                    self.by_folder[key][entry.path[-1 - len(key)].casefold()].append(entry)
        return self.by_folder[key]


def read_table(table: Entry, find: Finder, encoding: str) -> Table:
    text = _text(table, encoding)
    delimiter, file_column = _file_column(table, text, find)
    header, body = _header_and_body(table, _rows(table, text, delimiter, strict=True), file_column, find)
    part_column = _part_column(body, len(header))
    label_column = _label_column(table, header, body, {file_column, part_column})

    columns = f"files in {_title(header, file_column)}, labels in {_title(header, label_column)}"
    for column, title in enumerate(header):
        if part_column is None and column != label_column and PART_TITLE.fullmatch(title):
            odd = next((row[column] for row in body if row[column] and part_named(row[column]) is None), "")
            columns += f"; {title!r} was not used, because {odd[:30]!r} is not train, val or test" if odd else ""
    result = Table(bool(LABEL_TITLE.fullmatch(header[label_column])), columns)
    table_part = part_named(PurePosixPath(table.name).stem.removesuffix("_labels"))
    for row in body:
        found, label = find(row[file_column]), row[label_column]
        if len(found) > 1:
            found = [entry for entry in found if _is_near(entry, table, table_part)] or found
        if not found:
            result.rows_without_file += filter(None, [row[file_column]])
        elif len(found) > 1:
            result.refused |= dict.fromkeys(found, f"one of several files that {table.name} calls by one name")
        elif not label:
            result.refused[found[0]] = f"without a label in {table.name}"
        else:
            hints = map(part_named, ["" if part_column is None else row[part_column], *found[0].path[-2::-1]])
            part = next((part for part in (*hints, table_part) if part is not None), UNASSIGNED)
            if result.places.setdefault(found[0], Place(label, part)).label != label:
                result.refused[found[0]] = f"given two labels in {table.name}"
    result.places = {entry: place for entry, place in result.places.items() if entry not in result.refused}
    return result


def _file_column(table: Entry, text: str, find: Finder) -> tuple[str, int]:
    """The delimiter and the column under which the cells most look like the pictures' names."""
    ranks = {}
    for delimiter in DELIMITERS:
        rows = _rows(table, text[:50_000], delimiter, strict=False)[:TRIAL_ROWS]
        for column in range(max(map(len, rows), default=0)):
            cells = [row[column] for row in rows if column < len(row)]
            if named := set(filter(find, cells)):
                # A column of row numbers also names 0.png, 1.png and so on, so the count comes last.
                whole = any(cell.lower().endswith(PICTURE_SUFFIXES) for cell in named)
                titled = bool(FILE_TITLE.fullmatch(cells[0])) or cells[0].lower() == "id"
                ranks[delimiter, column] = (whole, titled, len(named))
    if not ranks:
        raise VisionLabError(f"No column of {table.name} names any of the pictures.")
    delimiter, column = max(ranks, key=ranks.__getitem__)
    whole, titled, count = ranks[delimiter, column]
    rivals = [rank for key, rank in ranks.items() if key[0] == delimiter and rank[2] > 0.9 * count]
    if not whole and sum(rank[1] == titled for rank in rivals) > 1:
        raise VisionLabError(f"{table.name} has several columns that may be the file names. Head just one 'file'.")
    return delimiter, column


def _header_and_body(table: Entry, rows: list[Row], file_column: int, find: Finder) -> tuple[Row, list[Row]]:
    width = max(map(len, rows))
    lengths, rows = list(map(len, rows)), [row + [""] * (width - len(row)) for row in rows]
    first = next(number for number, row in enumerate(rows) if find(row[file_column]))
    # Above the first picture there may be titles, the header, and rows whose file is missing.
    above = [number for number in range(first) if rows[number][file_column] and sum(map(bool, rows[number])) > 1]
    headers = [number for number in above if any(map(LABEL_TITLE.fullmatch, rows[number]))]
    headers = headers or [number for number in above if not PurePosixPath(rows[number][file_column]).suffix][-1:]
    if not headers:
        return [""] * width, rows[(above or [first])[0] :]
    header = rows[headers[0]]
    for number in range(headers[0] + 1, len(rows)):
        if any(rows[number][lengths[headers[0]] :]):
            raise VisionLabError(
                f"Row {number + 1} of {table.name} has more cells than its header. Put quotes round such a label."
            )
    return header, [row for row in rows[headers[0] + 1 :] if row != header]


def _part_column(body: list[Row], width: int) -> int | None:
    for column in range(width):
        parts = {part_named(row[column]) for row in body if row[column]}
        if parts and None not in parts and width > 2:
            return column
    return None


def _label_column(table: Entry, header: Row, body: list[Row], taken: set[int | None]) -> int:
    filled = [column for column in range(len(header)) if column not in taken and any(row[column] for row in body)]
    titled = [column for column in filled if LABEL_TITLE.fullmatch(header[column])]
    # A column that never repeats itself, such as a row number, holds no classes.
    values = {column: [row[column] for row in body if row[column]] for column in filled}
    repeating = [column for column in filled if len(set(values[column])) < len(values[column])]
    choices = [column for column in titled if header[column].lower() == "label"] or titled or repeating or filled
    if not choices:
        raise VisionLabError(f"{table.name} names the pictures, but has no column with labels in it.")
    if len(choices) > 1:
        titles = ", ".join(_title(header, column) for column in choices[:6])
        raise VisionLabError(f"{table.name} has several columns that may be labels ({titles}). Head one 'label'.")
    return choices[0]


def _title(header: Row, column: int) -> str:
    return repr(header[column]) if header[column] else f"column {column + 1}"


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
    _require_modest(table, max(map(text.count, "\r\n")), max(map(text.count, DELIMITERS)))
    return text


def _rows(table: Entry, text: str, delimiter: str, *, strict: bool) -> list[Row]:
    """`strict` refuses a cell that runs over several rows, which is what a missing quote leaves."""
    rows: list[Row] = []
    width, runaway = 0, re.compile(f"[\r\n][^\r\n]*{re.escape(delimiter)}")
    try:
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True):
            # Short rows will be filled up to the widest.
            width = max(width, len(row))
            _require_modest(table, len(rows), (len(rows) + 1) * width)
            if strict and any(map(runaway.search, row)):
                raise csv.Error("a quote is not closed")
            rows.append([plain(cell) for cell in row])
    except csv.Error as error:
        raise VisionLabError(f"Row {len(rows) + 1} of {table.name} cannot be read: {error}.") from None
    return rows


def _require_modest(table: Entry, rows: int, cells: int) -> None:
    if rows > MAX_TABLE_ROWS or cells > MAX_TABLE_CELLS:
        raise VisionLabError(
            f"A table can have {MAX_TABLE_ROWS:,} rows and {MAX_TABLE_CELLS:,} cells, and {table.name} has more."
        )


def _stem(name: str) -> str:
    name = name.casefold()
    return name.rpartition(".")[0] if name.endswith(PICTURE_SUFFIXES) else name


def _likeness(entry: Entry, folders: list[str], name: str) -> tuple[int, bool, bool]:
    pairs = zip(reversed(folders), entry.path[-2::-1], strict=False)
    shared = sum(ours.casefold() == theirs.casefold() for ours, theirs in pairs)
    return shared, entry.path[-1].casefold() == name.casefold(), entry.path[-1] == name


def _is_near(entry: Entry, table: Entry, table_part: int | None) -> bool:
    """Whether the picture is in the table's own folder, or in that of its part: train.csv, train/."""
    in_its_part = table_part is not None and table_part in map(part_named, entry.path[:-1])
    return in_its_part or entry.path[:-1] == table.path[:-1]
