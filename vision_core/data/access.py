"""Whom the core is working for, and what a visitor to a shared dashboard may do with pictures.

Opening, listing, editing and importing datasets all ask here, so a page cannot forget to. docs/classroom.md states
the same limits.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import ParamSpec, TypeVar

from vision_core import workspace
from vision_core.data.names import folder_name
from vision_core.errors import DamagedError, VisionLabError

HOST = ""
NOBODY = "nobody"  # owns nothing: every visitor's name ends in a number

MOST_FILES = 2_000
FILE_MEGABYTES = 50
UPLOAD_MEGABYTES = 100
STORED_MEGABYTES = 500

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Access(workspace.Stored):
    """A dataset without this record is the host's, and private."""

    owner: str = HOST
    shared: bool = False


_carried: ContextVar[str | None] = ContextVar("actor", default=None)
_identify: Callable[[], str] = lambda: HOST  # noqa: E731


def identify_by(identify: Callable[[], str]) -> None:
    global _identify
    _identify = identify


def actor() -> str:
    carried = _carried.get()
    return _identify() if carried is None else carried


def is_host() -> bool:
    return actor() == HOST


def on_behalf(work: Callable[Arguments, Result], of: str | None = None) -> Callable[Arguments, Result]:
    """For another thread, which would not know whom it works for."""
    who = actor() if of is None else of

    def carried(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        token = _carried.set(who)
        try:
            return work(*arguments, **options)
        finally:
            _carried.reset(token)

    return carried


def require_host(to: str) -> None:
    if not is_host():
        raise VisionLabError(f"Only the host can {to}.")


def explain_os_error(error: OSError) -> str:
    """The host's paths are not for visitors."""
    return (
        workspace.explain_os_error(error) if is_host() else "The host's computer could not use a file. Tell the host."
    )


def name_ending() -> str:
    """Each visitor's datasets end in their own name, so that no two people's can clash."""
    return "" if is_host() else f" · {actor()}"


def access_to(folder: Path) -> Access:
    with suppress(DamagedError):
        return workspace.read_record(folder / "access.json", Access)
    return Access()


def may_edit(folder: Path) -> bool:
    return is_host() or access_to(folder).owner == actor()


def may_see(folder: Path) -> bool:
    return is_host() or (access := access_to(folder)).shared or access.owner == actor()


def claim(folder: Path) -> None:
    if not is_host():
        workspace.write_record(folder / "access.json", Access(owner=actor()))


def share(folder: Path, shared: bool) -> None:
    require_host("share a dataset")
    if access_to(folder).owner != HOST:
        raise VisionLabError("A visitor's pictures cannot be shared with the class.")
    workspace.write_record(folder / "access.json", Access(shared=shared))


def collections_folder() -> Path:
    return workspace.home() / "collections" / ("" if is_host() else f"visitors/{folder_name(actor())}")


def require_room(size: int) -> None:
    """For this many more bytes of pictures."""
    if not is_host():
        own = filter(may_edit, (workspace.home() / "datasets").glob("[!.]*"))
        if size + bytes_in([*own, collections_folder()]) > STORED_MEGABYTES * 2**20:
            raise VisionLabError(f"A visitor can keep {STORED_MEGABYTES} MB of pictures. Delete a dataset first.")


def bytes_in(folders: Iterable[Path]) -> int:
    total = 0
    for path in (path for folder in folders for path in folder.rglob("*")):
        with suppress(FileNotFoundError):  # a draft that has just been renamed
            total += path.stat().st_size
    return total
