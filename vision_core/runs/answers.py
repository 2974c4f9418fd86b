"""What a model said about a picture, and many such answers as a spreadsheet."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vision_core.data.items import FileNote

if TYPE_CHECKING:
    from _typeshed import SupportsWrite

# With the mark by which Excel knows UTF-8.
CSV_ENCODING = "utf-8-sig"
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # noqa: RUF001


@dataclass(frozen=True, slots=True, eq=False)
class Answer:
    classes: tuple[str, ...]
    probabilities: NDArray[np.float32]
    unfamiliar: bool
    file: str = ""

    @property
    def label(self) -> str:
        """The likeliest class, also for an unfamiliar picture."""
        return self.classes[self.probabilities.argmax()]

    @property
    def confidence(self) -> float:
        return float(self.probabilities.max())

    def as_json(self) -> dict[str, Any]:
        probabilities = dict(zip(self.classes, self.probabilities.tolist(), strict=True))
        return {"file": self.file, "label": self.label, "probabilities": probabilities, "unfamiliar": self.unfamiliar}


class AnswerSheet:
    """A CSV with a row for each file, written as the answers come."""

    def __init__(self, file: "SupportsWrite[str]", classes: Sequence[str]) -> None:
        # Text is always quoted, so that a spreadsheet that splits at semicolons finds no cell inside a name.
        self._writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        self._width = len(classes)
        self._write(["file", "label", "confidence", "unfamiliar", "problem", *(f"p({name})" for name in classes)])

    def add(self, result: Answer | FileNote) -> None:
        if isinstance(result, FileNote):
            self._write([result.file, "", "", "", result.reason, *[""] * self._width])
        else:
            shares = result.probabilities.astype(float).round(4).tolist()
            self._write([result.file, result.label, max(shares), "yes" if result.unfamiliar else "no", "", *shares])

    def _write(self, cells: Iterable[str | float]) -> None:
        self._writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell for cell in cells
        )


@dataclass(frozen=True)
class Tally:
    first: list[Answer]
    labels: Counter[str]  # of familiar pictures
    unfamiliar: int
    skipped: list[FileNote]
    csv: bytes

    @property
    def count(self) -> int:
        return self.labels.total() + self.unfamiliar


def tally(results: Iterable[Answer | FileNote], classes: Sequence[str], *, keep: int) -> Tally:
    """Only the first `keep` answers stay in memory as they are."""
    first: list[Answer] = []
    labels, unfamiliar, skipped = Counter[str](), 0, []
    with io.TextIOWrapper(content := io.BytesIO(), CSV_ENCODING, newline="", write_through=True) as file:
        sheet = AnswerSheet(file, classes)
        for result in results:
            sheet.add(result)
            if isinstance(result, FileNote):
                skipped.append(result)
                continue
            unfamiliar += result.unfamiliar
            labels[result.label] += not result.unfamiliar
            if len(first) < keep:
                first.append(result)
        return Tally(first, +labels, unfamiliar, skipped, content.getvalue())
