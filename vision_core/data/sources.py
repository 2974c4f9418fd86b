"""Folders, archives and uploads as one thing: a list of files that can be opened. Nothing is unpacked."""

import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Self

from vision_core.data import access, limits
from vision_core.data.names import decode_name
from vision_core.data.pictures import UnreadableError
from vision_core.errors import VisionLabError

JUNK = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "__pycache__", "$recycle.bin"}
ARCHIVE_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
ARCHIVE_ERRORS = (
    *(OSError, EOFError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(ValueError, OverflowError, LookupError, RuntimeError),  # a header that is nonsense, or a link that leads nowhere
)
MOST_HEADER_BYTES = 2**24
ZIP_ENCRYPTED, ZIP_UTF8 = 0x1, 0x800
UNUSUAL_ARCHIVE = "open this kind of archive. Bring an ordinary zip, or the pictures themselves"

Upload = tuple[str, IO[bytes]]


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    path: tuple[str, ...]
    size: int
    opener: Callable[[], IO[bytes] | None]

    @property
    def name(self) -> str:
        return "/".join(self.path)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.size > limits.MAX_FILE_BYTES:
            raise UnreadableError(f"larger than {limits.MAX_FILE_BYTES // 2**30} GB")
        try:
            with self.opener() or io.BytesIO() as file:
                yield file
        except PermissionError:
            raise UnreadableError("not open to you for reading") from None
        except NotImplementedError:
            raise UnreadableError("packed in an unusual way; unpack the archive first") from None
        except ARCHIVE_ERRORS as error:
            raise UnreadableError("damaged or cut off") from error

    def read(self) -> bytes:
        with self.open() as file:
            # A link in a tar has no size of its own.
            return file.read(self.size or limits.MAX_FILE_BYTES // 16)


class _Member(tarfile.TarInfo):
    """tarfile reads a member's long name into memory, however long it claims to be."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        member = super().frombuf(buf, encoding, errors)
        if not member.isfile() and member.size > MOST_HEADER_BYTES:
            raise tarfile.ReadError
        return member


def entries_at(path: Path, encoding: str, stack: ExitStack) -> list[Entry]:
    """In the order in which they are quickest to read. `stack` keeps an archive open."""
    access.require_host("name a path on this computer")
    if path.is_dir():
        return _kept(_walk(path, encoding))
    if not path.is_file():
        raise VisionLabError(f"There is no folder or file at {path}.")
    return _kept(_unpack(path.name, stack.enter_context(path.open("rb")), (), encoding, stack))


def entries_of(uploads: Sequence[Upload], encoding: str, stack: ExitStack) -> list[Entry]:
    def each() -> Iterator[Entry]:
        for name, file in uploads:
            if ARCHIVE_SUFFIX.search(name):
                # Several archives stand side by side like folders: cats.zip, dogs.zip.
                prefix = _components(ARCHIVE_SUFFIX.sub("", name).encode(), "utf-8") if len(uploads) > 1 else ()
                yield from _unpack(name, file, prefix, encoding, stack)
            else:
                yield Entry(_components(name.encode(), "utf-8"), file.seek(0, os.SEEK_END), partial(_copy, file))

    return _kept(each() if access.is_host() else _modest(each()))


def entries_among(paths: Iterable[Path], stack: ExitStack) -> list[Entry]:
    """Single files, and what is in folders and archives. Each name begins with its path as it was given."""
    access.require_host("name a path on this computer")
    entries = []
    for path in paths:
        given = (decode_name(os.fsencode(path), "utf-8"),)
        if path.is_file() and not ARCHIVE_SUFFIX.search(path.name):
            entries.append(Entry(given, path.stat().st_size, partial(_open_file, os.fspath(path))))
        else:
            entries += [replace(entry, path=given + entry.path) for entry in entries_at(path, "utf-8", stack)]
    return entries


def _modest(entries: Iterable[Entry]) -> Iterator[Entry]:
    """A small archive can unpack to any size."""
    count = total = 0
    for entry in entries:
        count, total = count + (not any(map(_is_junk, entry.path))), total + entry.size
        if entry.size > access.FILE_MEGABYTES * 2**20:
            raise VisionLabError(f"A visitor's file can be {access.FILE_MEGABYTES} MB, and {entry.name} is larger.")
        if count > access.MOST_FILES or total > access.STORED_MEGABYTES * 2**20:
            raise VisionLabError(
                f"A visitor can bring {access.MOST_FILES:,} files at a time, of {access.STORED_MEGABYTES} MB in all."
            )
        yield entry


def _copy(file: IO[bytes]) -> IO[bytes]:
    file.seek(0)
    return io.BytesIO(file.read())


def _kept(entries: Iterable[Entry]) -> list[Entry]:
    kept = []
    for entry in entries:
        if entry.path and not any(map(_is_junk, entry.path)):
            kept.append(entry)
            if len(kept) > limits.MAX_FILES:
                raise VisionLabError(
                    f"A folder or archive can hold {limits.MAX_FILES:,} files, and a dataset "
                    f"{limits.MAX_PICTURES:,} pictures. This has more, so bring a part of it."
                )
    return kept


def _is_junk(name: str) -> bool:
    # A class may well be called .22, but no program hides its files under such a name.
    return (name.startswith(".") and not name[1:2].isdigit()) or name.lower() in JUNK


def _components(raw: bytes, encoding: str) -> tuple[str, ...]:
    # Some Windows tools write backslashes, but in Japanese names that byte is half of a letter.
    if b"/" not in raw:
        raw = raw.decode(encoding, "surrogateescape").replace("\\", "/").encode(encoding, "surrogateescape")
    return tuple(decode_name(piece, encoding) for piece in raw.split(b"/") if piece not in (b"", b".", b".."))


def _walk(
    folder: Path, encoding: str, above: tuple[str, ...] = (), seen: frozenset[Path] = frozenset()
) -> Iterator[Entry]:
    real = folder.resolve()
    if real in seen:  # a link back to a folder above
        return
    with os.scandir(folder) as listing:
        children = sorted(listing, key=lambda child: child.name)
    for child in children:
        path = (*above, decode_name(os.fsencode(child.name), "utf-8" if _is_text(child.name) else encoding))
        if child.is_dir() and not _is_junk(child.name):
            yield from _walk(Path(child.path), encoding, path, seen | {real})
        elif child.is_file():
            yield Entry(path, child.stat().st_size, partial(_open_file, child.path))
        elif child.is_symlink():
            yield Entry(path, 0, io.BytesIO)


def _open_file(path: str) -> IO[bytes]:
    return open(path, "rb")  # noqa: PTH123


def _is_text(name: str) -> bool:
    """Python keeps the bytes of a file name that is not UTF-8 as lone surrogates."""
    return not re.search("[\udc80-\udcff]", name)


def _unpack(name: str, file: IO[bytes], prefix: tuple[str, ...], encoding: str, stack: ExitStack) -> Iterator[Entry]:
    try:
        file.seek(0)
        is_zip = file.read(2) == b"PK"
        file.seek(0)
        if is_zip:
            zipped = stack.enter_context(zipfile.ZipFile(file))
            for info in zipped.infolist():
                if info.flag_bits & ZIP_ENCRYPTED:
                    raise VisionLabError(f"{name} has a password. Unpack it, and import the folder.")
                # The other methods, like tar, unpack without looking at the size that was stated.
                if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    access.require_host(UNUSUAL_ARCHIVE)
                # Without the flag, zipfile reads the name as code page 437, which gives its bytes back.
                flagged = info.flag_bits & ZIP_UTF8 or info.filename != info.orig_filename.replace(os.sep, "/")
                raw = info.filename.encode("utf-8" if flagged else "cp437")
                if not raw.endswith((b"/", b"\\")):
                    path = _components(raw, "utf-8" if flagged else encoding)
                    yield Entry(prefix + path, info.file_size, partial(zipped.open, info))
            return
        access.require_host(UNUSUAL_ARCHIVE)
        tar = stack.enter_context(tarfile.open(fileobj=file, encoding="utf-8", tarinfo=_Member))  # noqa: SIM115
        for member in tar:
            if member.isfile() or member.islnk() or member.issym():
                raw = member.name.encode("utf-8", "surrogateescape")
                path = _components(raw, "utf-8" if _is_text(member.name) else encoding)
                yield Entry(prefix + path, member.size, partial(tar.extractfile, member))
    except ARCHIVE_ERRORS as error:
        raise VisionLabError(
            f"{name} is not a zip or tar archive, or it is cut off. Give a folder of pictures, or an archive of one."
        ) from error
