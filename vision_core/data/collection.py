"""Pictures gathered class by class, from uploads and the webcam, before they become a dataset."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from vision_core import workspace
from vision_core.data import access
from vision_core.data.dataset import UNASSIGNED
from vision_core.data.items import Item, Survey
from vision_core.data.names import folder_name, tidy_name
from vision_core.errors import VisionLabError


class ClassRecord(workspace.Stored):
    name: str


@dataclass(frozen=True)
class Collection:
    """It is kept on disk, so that a refresh loses no recording."""

    purpose: str  # one collection for each dataset being added to, and one for a new dataset

    @property
    def folder(self) -> Path:
        return access.collections_folder() / folder_name(self.purpose)

    def classes(self) -> dict[str, list[Path]]:
        """Each class's files, oldest first."""
        found = {
            workspace.read_record(record, ClassRecord).name: sorted(record.parent.glob("[0-9]*"))
            for record in self.folder.glob("*/class.json")
        }
        return dict(sorted(((name, files) for name, files in found.items() if files), key=lambda item: item[1][0].name))

    def add(self, label: str, files: Iterable[tuple[str, bytes]]) -> None:
        label = tidy_name(label, needed_by="class")
        files = list(files)
        access.require_room(sum(len(content) for _, content in files))
        if not access.is_host() and len(files) + sum(map(len, self.classes().values())) > access.MOST_FILES:
            raise VisionLabError(f"A visitor can collect {access.MOST_FILES:,} pictures at a time.")
        folder = self.folder / folder_name(label)
        folder.mkdir(parents=True, exist_ok=True)
        workspace.write_record(folder / "class.json", ClassRecord(name=label))
        moment = time.time_ns()
        for number, (name, content) in enumerate(files):
            workspace.write_file(folder / f"{moment}-{number:05}-{folder_name(name)}", content, durable=False)

    def drop(self, label: str) -> None:
        if (folder := self.folder / folder_name(label)).exists():
            workspace.remove_folder(folder)

    def clear(self) -> None:
        if self.folder.exists():
            workspace.remove_folder(self.folder)

    def survey(self) -> Survey:
        return Survey(
            [
                Item(f"{label}/{number:04} {_readable(path)}", label, UNASSIGNED, path.read_bytes)
                for label, files in self.classes().items()
                for number, path in enumerate(files, 1)
            ]
        )


def _readable(path: Path) -> str:
    return path.name.split("-", 2)[2].rpartition("-")[0]
