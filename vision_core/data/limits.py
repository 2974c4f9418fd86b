"""How much an import takes. docs/pictures.md states the same figures."""

from vision_core.errors import VisionLabError

MAX_PICTURES = 250_000
MAX_CLASSES = 1_000
MAX_PIXELS = 150_000_000
MAX_FILE_BYTES = 2**30
MAX_TABLE_BYTES = 64 * 2**20
MAX_TABLE_ROWS, MAX_TABLE_CELLS = 2_000_000, 20_000_000
MAX_FILES = 2 * MAX_PICTURES  # each picture may have a text file beside it
MAX_NAME_LENGTH = 80
MAX_LABEL_LENGTH = 255  # of a class that comes with the files, so that any folder's name fits


def require_picture_count(count: int) -> None:
    if count > MAX_PICTURES:
        raise VisionLabError(f"A dataset can hold {MAX_PICTURES:,} pictures, and this has more. Import a part of it.")


def require_class_count(count: int) -> None:
    if count > MAX_CLASSES:
        raise VisionLabError(
            f"A dataset can have {MAX_CLASSES:,} classes, and this has {count:,}. "
            "Check that the folders or labels name kinds of thing, not single pictures."
        )
