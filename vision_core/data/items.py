"""What an import is about to read, and its account of what it did."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from vision_core import workspace
from vision_core.data.dataset import Pixels
from vision_core.data.names import in_order


class FileNote(workspace.Frozen):
    file: str
    reason: str


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    file: str
    label: str
    part: int
    load: Callable[[], bytes | Pixels]  # a picture file, or one picture of a packed set


@dataclass
class Survey:
    """Labelled pictures, found but not yet decoded. Close it to close the archive that they are in."""

    items: list[Item] = field(default_factory=list)  # in the order in which they are quickest to read
    skipped: list[FileNote] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    class_order: tuple[str, ...] = ()
    never_mirror: bool = False
    description: str = ""
    credit: str = ""
    open_files: ExitStack = field(default_factory=ExitStack)

    @property
    def classes(self) -> tuple[str, ...]:
        found = {item.label for item in self.items}
        return tuple(name for name in self.class_order or in_order(found) if name in found)

    def skip(self, file: str, reason: str) -> None:
        self.skipped.append(FileNote(file=file, reason=reason))

    def close(self) -> None:
        self.open_files.close()


class Receipt(workspace.Stored):
    """Stored with each chunk of pictures."""

    files: tuple[str, ...]  # in the chunk's order
    repaired: tuple[FileNote, ...]
    skipped: tuple[FileNote, ...]
    notes: tuple[str, ...]


def receipt_path(folder: Path, chunk: int) -> Path:
    return folder / f"receipt-{chunk}.json"
