"""Read classes and parts from the folders that pictures are in."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from vision_core.data.dataset import TEST, TRAIN, UNASSIGNED, VALIDATION
from vision_core.data.names import plain
from vision_core.data.sources import Entry

PART_NAMES = {
    TRAIN: "train(ing)?",
    VALIDATION: "val|valid|validation",
    TEST: "test(ing)?",
}
PART_PATTERNS = {
    part: re.compile(rf"(seg_)?({names})([_ -]?(\d+|set|data|images))?", re.IGNORECASE)
    for part, names in PART_NAMES.items()
}


@dataclass(frozen=True, slots=True)
class Place:
    label: str
    part: int = UNASSIGNED


Places = dict[Entry, Place]


def part_named(name: str) -> int | None:
    return next((part for part, pattern in PART_PATTERNS.items() if pattern.fullmatch(name)), None)


def places_by_folder(pictures: list[Entry]) -> Places:
    """Pictures that no folder labels are left out."""
    depth, inside = _below_wrappers(pictures, 0)
    folders = _subfolders(inside, depth)
    parts = {name: part for name in folders if (part := part_named(name)) is not None}
    # A folder of trains beside one of cars is a class. Parts come in twos and threes.
    if len(parts) >= 2 and (len(parts) == len(folders) or any(_subfolders(folders[name], depth + 1) for name in parts)):
        return _by_part(folders, parts, depth + 1)
    return _by_class(pictures, 0)


def _by_part(folders: dict[str, list[Entry]], parts: dict[str, int], depth: int) -> Places:
    places: Places = {}
    known: dict[str, str] = {}
    for name, part in sorted(parts.items(), key=lambda item: item[1]):
        guessed = _by_class(folders[name], depth)
        # test/unknown and test/images hold pictures that nobody has labelled.
        if part != TRAIN and len({place.label for place in guessed.values()}) < 2:
            guessed = {}
        exact = set(known.values())
        for entry in folders[name]:
            inner = map(plain, entry.path[depth:-1]) if part != TRAIN else ()
            label = next(
                (name if name in exact else known[name.casefold()] for name in inner if name.casefold() in known),
                None,
            )
            if label is None and entry in guessed:
                label = guessed[entry].label
            if label is not None:
                places[entry] = Place(label, part)
        known |= {
            place.label.casefold(): place.label for place in guessed.values() if place.label.casefold() not in known
        }
    return places


def _by_class(pictures: list[Entry], start: int) -> Places:
    depth, inside = _below_wrappers(pictures, start)
    folders = _subfolders(inside, depth)
    if len(folders) < 2:
        # One class at most, named by the last folder, unless that names a part.
        name = inside[0].path[depth - 1] if depth > start else None
        return dict.fromkeys(inside, Place(plain(name))) if name and part_named(name) is None else {}
    # Parts may also sit inside the classes: cat/train, cat/test.
    inner = {name: _subfolders(entries, depth + 1) for name, entries in folders.items()}
    has_parts = all(names and None not in map(part_named, names) for names in inner.values())
    places = {}
    for name, entries in folders.items():
        label = plain(name) or name
        for entry in entries:
            part = part_named(entry.path[depth + 1]) if has_parts else None
            places[entry] = Place(label, UNASSIGNED if part is None else part)
    return places


def _below_wrappers(pictures: list[Entry], depth: int) -> tuple[int, list[Entry]]:
    """Go down through lone folders. A cover picture beside one does not make it a class."""
    while len(folders := _subfolders(pictures, depth)) == 1:
        (inside,) = folders.values()
        if 2 * len(inside) <= len(pictures):
            break
        depth, pictures = depth + 1, inside
    return depth, pictures


def _subfolders(pictures: Iterable[Entry], depth: int) -> dict[str, list[Entry]]:
    folders = defaultdict(list)
    for entry in pictures:
        if len(entry.path) > depth + 1:
            folders[entry.path[depth]].append(entry)
    return dict(folders)
