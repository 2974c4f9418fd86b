"""Parquet files as Hugging Face publishes picture datasets: a column of picture files and one of labels."""

import json
import math
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from vision_core.data import limits
from vision_core.data.dataset import UNASSIGNED
from vision_core.data.items import Item, Survey
from vision_core.data.layout import part_named
from vision_core.data.names import in_order, plain
from vision_core.data.pictures import SUFFIXES, UnreadableError
from vision_core.data.sources import Entry
from vision_core.errors import VisionLabError

FILE_NAME = re.compile(r"(?P<part>[a-z]*).*\.parquet", re.IGNORECASE)
MOST_STRAY_PICTURES = 3


def survey_parquet(entries: list[Entry], survey: Survey) -> bool:
    """Add the pictures of any such files to `survey`, and say whether there were some."""
    tables = {entry: match["part"] for entry in entries if (match := FILE_NAME.fullmatch(entry.path[-1]))}
    # Beside picture files, a Parquet file is more likely notes about them.
    if not tables or sum(entry.name.lower().endswith(SUFFIXES) for entry in entries) > MOST_STRAY_PICTURES:
        return False
    import pyarrow.parquet

    # One group of rows is in memory at a time.
    @lru_cache(maxsize=1)
    def read_group(file: Any, column: str, group: int) -> Any:
        return file.read_row_group(group, [column]).column(0)

    for entry, part in tables.items():
        try:
            file = pyarrow.parquet.ParquetFile(survey.open_files.enter_context(entry.opener()))  # type: ignore[arg-type]
            limits.require_picture_count(len(survey.items) + file.metadata.num_rows)
            _survey_table(file, entry.name.removesuffix(".parquet"), part_named(part), survey, read_group)
        except VisionLabError:
            raise
        except Exception as error:  # Arrow has a dozen kinds
            raise VisionLabError(f"{entry.name} is damaged or cut off. Fetch it again.") from error
    if not survey.items:
        raise VisionLabError("None of the pictures in these Parquet files has a label.")
    unnamed = in_order({item.label for item in survey.items})
    survey.class_order = tuple(dict.fromkeys([*survey.class_order, *unnamed]))
    survey.never_mirror = all(len(name) == 1 for name in survey.classes)  # digits or letters
    survey.notes.append("Read from Parquet files.")
    return True


def _survey_table(file: Any, name: str, part: int | None, survey: Survey, read_group: Callable[..., Any]) -> None:
    schema = file.schema_arrow
    column = next((column for column in ("image", "img") if column in schema.names), None)
    if column is None or "label" not in schema.names:
        raise VisionLabError(f"{name}.parquet needs a column called image or img, and one called label.")
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    names: dict[object, str] = dict(enumerate(map(plain, features.get("label", {}).get("names", []))))
    survey.class_order = tuple(dict.fromkeys([*survey.class_order, *names.values()]))
    labels = file.read(["label"]).column(0).to_pylist()
    places = [
        (group, row) for group in range(file.num_row_groups) for row in range(file.metadata.row_group(group).num_rows)
    ]
    for number, (label, (group, row)) in enumerate(zip(labels, places, strict=True)):
        if not isinstance(label, int | float | str | None):
            raise VisionLabError(f"{name}.parquet needs one label a picture: a name or a number.")
        if (
            label in (None, -1, "")
            or (isinstance(label, float) and math.isnan(label))
            or (names and label not in names)
        ):
            survey.skip(f"{name}/{number:06}", "has no label")
            continue
        load = partial(_picture, partial(read_group, file, column, group), row)
        survey.items.append(
            Item(
                f"{name}/{number:06}", names.get(label) or plain(str(label)), UNASSIGNED if part is None else part, load
            )
        )


def _picture(read_group: Callable[[], Any], row: int) -> bytes:
    try:
        return bytes(read_group()[row]["bytes"].as_py())
    except Exception as error:
        raise UnreadableError("damaged or cut off") from error
