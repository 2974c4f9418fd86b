"""The folder that holds datasets and runs, and how files get in and out of it whole."""

import errno
import io
import os
import shutil
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, TypeVar

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout
from numpy.typing import NDArray
from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json
from safetensors import SafetensorError

from vision_core.errors import DamagedError, TooNewError, VisionLabError

FORMAT = 1
# NumPy reads a header as Python source.
READING_ERRORS = (OSError, ValueError, LookupError, TypeError, OverflowError, SyntaxError, TokenError, SafetensorError)


class Frozen(BaseModel):
    """Validated data that never changes once made."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Stored(Frozen):
    """Data that is kept in the workspace, and so carries the format's version."""

    format: int = FORMAT


Result = TypeVar("Result")
Record = TypeVar("Record", bound=Stored)


def home() -> Path:
    chosen = os.environ.get("VISION_LAB_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("vision-lab", appauthor=False)


def given_path(path: str | Path) -> Path:
    """A path that a user typed. A ~ that is nobody's home is part of a name, as in a shell."""
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            (path := Path(os.path.expanduser(path))).stat()  # noqa: PTH111
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else "It is not a file's name"
        raise VisionLabError(f"The path {os.fspath(path)!r} cannot be used. {reason}.") from None
    return Path(path)


def lock(name: str, timeout: float = -1) -> BaseFileLock:
    """A lock between processes and threads, which the system frees if its holder dies."""
    return FileLock(home() / "locks" / f"{name}.lock", timeout=timeout)


def write_file(path: Path, content: bytes, *, durable: bool = True) -> None:
    with drafting(path, durable=durable) as file:
        file.write(content)


@contextmanager
def drafting(path: Path, *, durable: bool = True) -> Iterator[IO[bytes]]:
    """Replace `path` in one step, once it is all written. `durable` also waits for the disk, to outlast a power cut."""
    # Always the same, so that what a killed process left is written over; and short enough for any file system.
    name = os.fsencode(path.name)
    draft = path.with_name(f".{path.name if len(name) < 200 else zlib.crc32(name)}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _patiently(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def write_record(path: Path, record: Stored, *, durable: bool = True) -> None:
    write_file(path, record.model_dump_json(indent=1).encode(), durable=durable)


def write_array(path: Path, array: NDArray[Any]) -> None:
    # Given a file, NumPy would not say that the disk is full.
    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
    write_file(path, buffer.getvalue())


def read_record(path: Path, kind: type[Record]) -> Record:
    with reading(path):
        return parse_record(_patiently(path.read_bytes), kind)


def parse_record(text: str | bytes, kind: type[Record]) -> Record:
    fields = from_json(text)
    if fields["format"] > FORMAT:
        raise TooNewError("This was saved by a newer Vision Lab. Upgrade to open it.")
    return kind.model_validate(fields)


def read_array(path: Path, *, mapped: bool = False) -> NDArray[Any]:
    with reading(path):
        # Mapping takes no pickle, and believes no header that promises more than the file holds.
        array: NDArray[Any] = np.lib.format.open_memmap(path, "r")
        return array if mapped else np.load(path, allow_pickle=False)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while reading `path` into a message that names it."""
    try:
        yield
    except READING_ERRORS as error:
        raise DamagedError(f"The file {path.name} in {path.parent.name} is missing or damaged.") from error


def require(sound: bool | np.bool_) -> None:
    """While `reading`: the file parses, but is damaged unless this holds."""
    if not sound:
        raise ValueError


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder out of sight that goes when the work ends or, if the process is killed, on the next use."""
    scratch = home() / "scratch"
    own = scratch / uuid.uuid4().hex
    with ExitStack() as stack:
        with lock("scratch"):
            for folder in scratch.glob("*/"):
                with suppress(Timeout, OSError):
                    with FileLock(folder / "in-use", timeout=0):
                        pass
                    shutil.rmtree(folder)
            (own / "files").mkdir(parents=True)
            stack.callback(shutil.rmtree, own, ignore_errors=True)
            stack.enter_context(FileLock(own / "in-use"))
        yield own / "files"


@contextmanager
def new_folder(destination: Path) -> Iterator[Path]:
    """Fill a folder out of sight. It appears at `destination` whole, or not at all."""
    with scratch_folder() as draft:
        yield draft
        destination.parent.mkdir(exist_ok=True)
        _patiently(lambda: draft.rename(destination))


def remove_folder(folder: Path) -> None:
    """Make a folder vanish in one step, so that nobody sees half of it. This works on a full disk too."""
    _patiently(lambda: folder.rename(folder.with_name(f".{uuid.uuid4().hex}")))
    # With any that a killed process left.
    for hidden in folder.parent.glob("." + "[0-9a-f]" * 32):
        shutil.rmtree(hidden, ignore_errors=True)


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def explain_os_error(error: OSError) -> str:
    if is_disk_full(error):
        return "The disk is full. Free some space, for instance by deleting old runs, and try again."
    return f"A file could not be used ({error}). Vision Lab keeps its files in {home()}."


def _patiently(action: Callable[[], Result]) -> Result:
    # Windows refuses to replace a file during the moment that another process reads it.
    for _ in range(20):
        try:
            return action()
        except PermissionError:
            time.sleep(0.01)
    return action()
