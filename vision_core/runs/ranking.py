"""Which runs may be set against each other, and their order. A ranking never looks at a test score."""

import hashlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from vision_core.data.dataset import dataset_folder, read_dataset
from vision_core.errors import VisionLabError
from vision_core.runs.records import RunRecord
from vision_core.runs.store import Listing


@dataclass(frozen=True)
class Standing:
    listing: Listing
    data: tuple[str, str]  # the same for runs that may be ranked together
    rank: int | None  # among those, by validation accuracy; ties share one


def standings(listings: Sequence[Listing]) -> list[Standing]:
    """Runs on the same data together, best first. The groups, and ties, keep the order of `listings`."""
    groups: dict[tuple[str, str], list[Listing]] = defaultdict(list)
    key = cache(_data_key)
    for listing in listings:
        record = listing.record
        groups[key(record.dataset, record.dataset_version) if record else ("", "")].append(listing)
    table = []
    for data, group in groups.items():
        scores = sorted(map(_score, group))
        for listing in sorted(group, key=_score, reverse=True):
            better = len(scores) - bisect_right(scores, _score(listing))
            table.append(Standing(listing, data, better + 1 if _score(listing) >= 0 else None))
    return table


def first_choice(table: Sequence[Standing], selected: str | None) -> list[str]:
    """The ids to open on, older first: the selected run with the one it follows, or the newest two that compare."""
    scored = {row.listing.run.id: row for row in table if row.rank}
    records = {run: record for run, row in scored.items() if (record := row.listing.record)}
    earlier = records[selected].follows if selected in records else ""
    if selected and earlier in scored and scored[earlier].data == scored[selected].data:
        return [earlier, selected]
    newest = sorted(records, key=lambda run: records[run].created, reverse=True)
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for run in newest:
        groups[scored[run].data].append(run)
    alone = newest or [row.listing.run.id for row in table]
    return next((group[1::-1] for group in groups.values() if len(group) > 1), alone[:1])


def require_same_data(records: Sequence[RunRecord]) -> None:
    first = records[0]
    for other in records[1:]:
        if other.dataset != first.dataset:
            raise VisionLabError(
                f"These runs used different datasets, {first.dataset!r} and {other.dataset!r}, so they were tested on "
                "different pictures and are not ranked against each other. Choose runs on one dataset."
            )
        if _data_key(first.dataset, first.dataset_version) != _data_key(other.dataset, other.dataset_version):
            raise VisionLabError(
                f"These runs used different versions of {first.dataset!r}, {first.dataset_version} and "
                f"{other.dataset_version}, whose pictures or labels differ, so they are not ranked against each other. "
                "Train both on the dataset as it is now."
            )


def _score(listing: Listing) -> float:
    return listing.record.outcome.validation_accuracy if listing.record and listing.record.outcome else -1


def _data_key(name: str, version: int) -> tuple[str, str]:
    """Shared by versions that are alike, as after an undo. Two datasets can have like rows over other pictures."""
    folder = dataset_folder(name)
    with suppress(VisionLabError, OSError):
        return name, _digest(folder, version, (folder / f"version-{version}.npy").stat().st_mtime_ns)
    return name, str(version)


@lru_cache(maxsize=4096)
def _digest(folder: Path, version: int, _written: int) -> str:
    """What `Dataset.is_like` compares, in a form that sorts many versions into groups at one reading each."""
    dataset = read_dataset(folder, version)
    return hashlib.sha256(repr(dataset.classes).encode() + dataset.rows.tobytes()).hexdigest()
