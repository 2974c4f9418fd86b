"""Decode a survey's pictures on all cores, straight into one file, in memory that stays flat."""

import os
import shutil
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TypeVar

import numpy as np

from vision_core.activity import Report
from vision_core.data import access, pictures
from vision_core.data.copies import FINGERPRINT, Fingerprints, fingerprint
from vision_core.data.dataset import Frame, Pixels
from vision_core.data.items import FileNote, Item
from vision_core.data.pictures import UnreadableError
from vision_core.errors import VisionLabError

Content = TypeVar("Content", bound=bytes | Pixels)
Result = TypeVar("Result")

SAMPLE = 101
# A thread is handed this much at a time: tiny pictures one by one would cost more to pass than to decode.
TASK_PICTURES, TASK_BYTES = 64, 2**20
TINY_BYTES = 4096
SPARE_DISK_BYTES = 50 * 2**20
NOTHING_READABLE = "None of the pictures could be read: they are damaged, empty or not pictures."


@dataclass
class Chunk:
    frame: Frame
    items: list[Item]  # those that were read, in the file's order
    prints: Fingerprints
    repaired: list[FileNote]
    skipped: list[FileNote]


def sample_sizes(items: Sequence[Item]) -> dict[Item, tuple[int, int]]:
    """Height and width of an even spread of the pictures, whatever order they are packed in."""
    by_name = sorted(items, key=lambda item: item.file)
    step = -(-len(items) // SAMPLE)
    sizes: dict[Item, tuple[int, int]] = {}
    for start in range(step):
        for item in filter(set(by_name[start::step]).__contains__, items):
            with suppress(UnreadableError):
                content = item.load()
                if isinstance(content, bytes):
                    with pictures.opened(content) as image:
                        sizes[item] = pictures.upright_size(image)
                else:
                    sizes[item] = content.shape[:2]
        if sizes or start == 3:
            break
    if not sizes:
        raise VisionLabError(NOTHING_READABLE)
    return sizes


def decode(content: bytes | Pixels, frame: Frame) -> tuple[Pixels, list[str]]:
    if isinstance(content, bytes):
        return pictures.read_picture(content, frame)
    return pictures.fit_to_frame(pictures.as_image(content), frame), []


def decode_to_file(items: Sequence[Item], frame: Frame, path: Path, report: Report, *, may_be_grey: bool) -> Chunk:
    """With `may_be_grey`, pictures that all turn out grey are stored with one channel."""
    shape = (frame.height, frame.width, frame.channels)
    size = len(items) * int(np.prod(shape))
    access.require_room(size)
    require_disk(size, path.parent)
    chunk = Chunk(frame, [], np.empty(len(items), FINGERPRINT), [], [])
    all_grey = may_be_grey
    results = in_threads((item.load for item in items), partial(_decode_one, frame=frame))
    with path.open("wb") as file, closing(results):
        write_header(file, 0, shape)
        for done, (item, result) in enumerate(zip(items, results, strict=True)):
            if done % 16 == 0:
                report("Reading pictures", done, len(items))
            if isinstance(result, UnreadableError):
                chunk.skipped.append(FileNote(file=item.file, reason=str(result)))
                continue
            picture, repairs, chunk.prints[len(chunk.items)], grey = result
            file.write(picture.tobytes())
            all_grey &= grey
            chunk.items.append(item)
            if repairs:
                chunk.repaired.append(FileNote(file=item.file, reason=", ".join(repairs)))
        _finish(file, len(chunk.items), shape)
    if not chunk.items:
        raise VisionLabError(NOTHING_READABLE)
    chunk.prints = chunk.prints[: len(chunk.items)]
    if all_grey:
        _keep_one_channel(path, len(chunk.items), frame)
        chunk.frame = frame.model_copy(update={"channels": 1})
    return chunk


def require_disk(size: int, folder: Path) -> None:
    needed, free = size + SPARE_DISK_BYTES, shutil.disk_usage(folder).free
    if needed > free:
        raise VisionLabError(
            f"These pictures need {needed / 2**20:,.0f} MB of disk, and {free / 2**20:,.0f} MB is free. Make room."
        )


def in_threads(
    loads: Iterable[Callable[[], Content]], read: Callable[[Content], Result]
) -> Generator[Result | UnreadableError, None, None]:
    """What `read` makes of each file, or why it could not, in order. Only a few files are in memory at a time."""

    def attempt(content: Content | UnreadableError) -> Result | UnreadableError:
        try:
            return content if isinstance(content, UnreadableError) else read(content)
        except UnreadableError as error:
            return UnreadableError(str(error))  # without the traceback, which holds the file

    threads = os.cpu_count() or 1
    pending: deque[Future[list[Result | UnreadableError]]] = deque()
    # Pillow lets go of the interpreter while it decodes, so threads use every core.
    with ThreadPoolExecutor(threads) as pool:
        for task in _tasks(loads):
            # Tiny files are mostly work for the interpreter, which threads would only fight over.
            if not pending and all(isinstance(content, bytes) and len(content) < TINY_BYTES for content in task):
                yield from map(attempt, task)
                continue
            pending.append(pool.submit(lambda task: list(map(attempt, task)), task))
            # An outsized file is finished before the next is read.
            huge = any(isinstance(content, bytes) and len(content) > 32 * TASK_BYTES for content in task)
            while len(pending) > (0 if huge else 2 * threads):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _tasks(loads: Iterable[Callable[[], Content]]) -> Iterator[list[Content | UnreadableError]]:
    """Files are read by one thread, in order, because a compressed tar cannot be read any other way."""
    task: list[Content | UnreadableError] = []
    size = 0
    for load in loads:
        try:
            task.append(content := load())
            size += len(content)
        except UnreadableError as error:
            task.append(error)
        if len(task) == TASK_PICTURES or size >= TASK_BYTES:
            yield task
            task, size = [], 0
    yield task


def _decode_one(content: bytes | Pixels, frame: Frame) -> tuple[Pixels, list[str], tuple[int, Pixels], bool]:
    picture, repairs = decode(content, frame)
    raw = picture.tobytes()
    grey = frame.channels == 1 or raw[0::3] == raw[1::3] == raw[2::3]
    return picture, repairs, fingerprint(picture), grey


def _keep_one_channel(path: Path, count: int, frame: Frame) -> None:
    # In place: the writing never overtakes the reading.
    with path.open("rb") as colour, path.open("r+b") as grey:
        np.lib.format.read_magic(colour)
        np.lib.format.read_array_header_1_0(colour)
        write_header(grey, count, (frame.height, frame.width, 1))
        while block := colour.read(3 * 2**20):
            grey.write(block[::3])
        grey.truncate()
        _finish(grey, count, (frame.height, frame.width, 1))


def write_header(file: IO[bytes], count: int, shape: tuple[int, int, int]) -> None:
    # NumPy pads the header so that the count can grow without moving the data.
    np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": (count, *shape)})


def _finish(file: IO[bytes], count: int, shape: tuple[int, int, int]) -> None:
    file.seek(0)
    write_header(file, count, shape)
    file.flush()
    os.fsync(file.fileno())
