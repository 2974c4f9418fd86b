"""Names that users type, and names that come with their files."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import SupportsFloat, SupportsInt
from urllib.parse import quote_from_bytes, unquote

from vision_core.data.limits import MAX_NAME_LENGTH
from vision_core.errors import VisionLabError

ESCAPED_BYTE = re.compile("%[89A-F][0-9A-F]")
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """One spelling of text that looks the same: macOS, for one, stores é as e and an accent."""
    return " ".join(unicodedata.normalize("NFC", text.encode(errors="replace").decode()).split())


def in_order(names: Iterable[str]) -> list[str]:
    """By their letters, but whole numbers by size."""

    def place(name: str) -> tuple[str, int, str, str]:
        digits = name.lstrip("0")
        return ("0", len(digits), digits, name) if name.isdecimal() else (name, 0, "", "")

    return sorted(names, key=place)


def tidy_name(name: str, *, needed_by: str = "") -> str:
    name = plain(CONTROL.sub(" ", name))
    if len(name) > MAX_NAME_LENGTH:
        raise VisionLabError(f"A name can have at most {MAX_NAME_LENGTH} characters; got {len(name)}.")
    if needed_by and not name:
        raise VisionLabError(f"Give the {needed_by} a name.")
    return name


def folder_name(name: str) -> str:
    # The digest keeps apart names that a file system would confuse; the rest is for people.
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40]
    return f"{readable}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"


def decode_name(raw: bytes, encoding: str) -> str:
    """A name in another encoding comes out as %-escapes, so it stays distinct and can be mended later."""
    try:
        return unicodedata.normalize("NFC", raw.decode(encoding))
    except UnicodeDecodeError:
        return quote_from_bytes(raw, safe=" ")


def is_garbled(name: str) -> bool:
    return ESCAPED_BYTE.search(name) is not None


def mend(name: str, encoding: str) -> str:
    return unquote(name, encoding) if is_garbled(name) else name


def counted(number: SupportsInt, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{int(number):,} {noun}{'' if number == 1 else plural}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def how_sure(confidence: SupportsFloat) -> str:
    """Nothing is certain, and rounding must not say so."""
    return "over 99%" if float(confidence) >= 0.995 else f"{confidence:.0%}"
