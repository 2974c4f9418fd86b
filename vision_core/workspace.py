"""The folder that holds datasets and runs, and how files get in and out of it whole."""

import errno
import io
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout
from numpy.typing import NDArray
from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json
from safetensors import SafetensorError

from vision_core.errors import DamagedError, TooNewError

FORMAT = 1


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


def lock(name: str, timeout: float = -1) -> BaseFileLock:
    """A lock between processes and threads, which the system frees if its holder dies."""
    return FileLock(home() / "locks" / f"{name}.lock", timeout=timeout)


def write_file(path: Path, content: bytes, *, durable: bool = True) -> None:
    with drafting(path, durable=durable) as file:
        file.write(content)


@contextmanager
def drafting(path: Path, *, durable: bool = True) -> Iterator[IO[bytes]]:
    """Replace `path` in one step, once it is all written. `durable` also waits for the disk, to outlast a power cut."""
    draft = path.with_name(f".{path.name}.draft")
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
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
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
        array: NDArray[Any] = np.load(path, mmap_mode="r" if mapped else None, allow_pickle=False)
        return array


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while reading `path` into a message that names it."""
    try:
        yield
    except (OSError, EOFError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise DamagedError(f"The file {path.name} in {path.parent.name} is missing or damaged.") from error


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
    hidden = folder.with_name(f".{uuid.uuid4().hex}")
    _patiently(lambda: folder.rename(hidden))
    shutil.rmtree(hidden)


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
