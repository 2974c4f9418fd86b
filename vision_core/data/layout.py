"""Read classes and parts from the folders that pictures are in."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from vision_core.data.dataset import TEST, TRAIN, UNASSIGNED, VALIDATION
from vision_core.data.names import plain
from vision_core.data.sources import Entry

PART_NAMES = {TRAIN: "train(ing)?", VALIDATION: "val|valid|validation|dev|eval", TEST: "test(ing)?"}
UNLABELLED = re.compile(r"unlabell?ed|unknown|(seg_)?pred(ict(ions?)?)?|samples?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Place:
    label: str
    part: int = UNASSIGNED


Places = dict[Entry, Place]
Folders = dict[str, list[Entry]]


@lru_cache(maxsize=4096)
def part_named(name: str, *, prefixed: bool = False) -> int | None:
    """With `prefixed`, a name such as cats_train counts too."""
    prefix = r"(.+[_ -])?" if prefixed else ""
    for part, names in PART_NAMES.items():
        if re.fullmatch(rf"{prefix}({names})([_ -]?(\d+|set|data|images))?", name, re.IGNORECASE):
            return part
    return None


def places_by_folder(pictures: list[Entry]) -> Places:
    """Pictures that no folder labels are left out."""
    depth, inside = _below_wrappers(pictures, 0)
    folders = _subfolders(inside, depth)
    inner = {name: set(_subfolders(entries, depth + 1)) for name, entries in folders.items()}
    parts = {name: part for name in folders if (part := part_named(name, prefixed=bool(inner[name]))) is not None}
    others = folders.keys() - parts.keys()
    training = set().union(*(inner[name] for name in parts if parts[name] == TRAIN))

    # A folder of trains beside one of cars is a class. Parts come with other parts, or with their like.
    with_other_parts = len(set(parts.values())) > 1 and (not others or bool(training))
    with_its_like = len(training) > 1 and all(inner[name] & training or UNLABELLED.fullmatch(name) for name in others)
    if with_other_parts or with_its_like:
        ordered = sorted(parts, key=parts.__getitem__)
        return _by_part([(parts[name], folders[name], depth + 1) for name in ordered])
    # cat, dog and test: the classes lie beside the parts that were taken from them.
    held_out = [name for name, part in parts.items() if part == TEST or (part == VALIDATION and inner[name] & others)]
    if held_out and len(others) > 1:
        rest = [entry for name, entries in folders.items() if name not in held_out for entry in entries]
        return _by_part([(TRAIN, rest, depth), *((parts[name], folders[name], depth + 1) for name in held_out)])
    wrappers = (part_named(name) for name in reversed(inside[0].path[:depth]))
    return _by_class(pictures, 0, next((part for part in wrappers if part is not None), UNASSIGNED))


def _by_part(sections: list[tuple[int, list[Entry], int]]) -> Places:
    """Each section is a part, its pictures and the depth below its folder. Training comes first."""
    places: Places = {}
    spellings: dict[str, str] = {}
    for part, entries, depth in sections:
        found = _by_class(entries, depth, part)
        if part != TRAIN:
            # A lone new folder, such as test/images, holds pictures that nobody has labelled.
            if len({place.label for place in found.values()}) < 2:
                found = {}
            for entry in entries:
                if label := _known_class(entry.path[depth:-1], spellings):
                    found[entry] = Place(label, part)
        places |= found
        for label in {place.label for place in found.values()}:
            spellings[label] = label
            spellings.setdefault(label.casefold(), label)
    return places


def _known_class(folders: tuple[str, ...], spellings: dict[str, str]) -> str | None:
    labels = (spellings.get(name) or spellings.get(name.casefold()) for name in map(plain, folders))
    return next(filter(None, labels), None)


def _by_class(pictures: list[Entry], start: int, part: int) -> Places:
    depth, inside = _below_wrappers(pictures, start)
    folders = _subfolders(inside, depth)
    if len(folders) < 2:
        # One class at most, named by the last folder, unless that names a part.
        name = inside[0].path[depth - 1] if depth > start else None
        return dict.fromkeys(inside, Place(plain(name), part)) if name and part_named(name) is None else {}
    places: Places = {}
    for name, entries in folders.items():
        label = plain(name) or name
        places |= dict.fromkeys(entries, Place(label, part))
        # Parts may also sit inside a class: cat/train, cat/test.
        for folder, held in _subfolders(entries, depth + 1).items():
            if part == UNASSIGNED and (inner_part := part_named(folder)) is not None:
                places |= dict.fromkeys(held, Place(label, inner_part))
    return places


def _below_wrappers(pictures: list[Entry], depth: int) -> tuple[int, list[Entry]]:
    """Go down through lone folders. A cover picture beside one does not make it a class."""
    while len(folders := _subfolders(pictures, depth)) == 1:
        (inside,) = folders.values()
        if 2 * len(inside) <= len(pictures):
            break
        depth, pictures = depth + 1, inside
    return depth, pictures


def _subfolders(pictures: Iterable[Entry], depth: int) -> Folders:
    folders = defaultdict(list)
    for entry in pictures:
        if len(entry.path) > depth + 1:
            folders[entry.path[depth]].append(entry)
    return dict(folders)
