"""A look at an import before it starts."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import get_args

from vision_core.data.dataset import Fit, Pixels
from vision_core.data.decoding import decode, sample_sizes
from vision_core.data.items import Survey
from vision_core.data.names import plain
from vision_core.data.pictures import SUFFIXES, UnreadableError, frame_for
from vision_core.data.sources import ARCHIVE_SUFFIX

PREVIEWS = 6


def fit_previews(survey: Survey) -> tuple[dict[Fit, list[Pixels]], list[str]]:
    """Some pictures under each fit, or under one if the fit makes no difference; and their labels."""
    sizes = sample_sizes(survey.items)
    frame = frame_for(list(sizes.values()))
    misfit = {
        item: abs(math.log(width / height * frame.height / frame.width)) for item, (height, width) in sizes.items()
    }
    oddest = [item for item in sorted(sizes, key=misfit.__getitem__)[-PREVIEWS // 2 :] if misfit[item] > 0.02]
    one_a_class = {item.label: item for item in sizes}.values()
    chosen = list(dict.fromkeys([*oddest, *one_a_class, *sizes]))[:PREVIEWS]

    previews: dict[Fit, list[Pixels]] = {fit: [] for fit in get_args(Fit)[: None if oddest else 1]}
    labels = []
    for item in filter(chosen.__contains__, sizes):
        with suppress(UnreadableError):
            content = item.load()
            for fit, pictures in previews.items():
                pictures.append(decode(content, frame.model_copy(update={"fit": fit}))[0])
            labels.append(item.label)
    return previews, labels


def suggest_name(source: str, taken: Sequence[str]) -> str:
    """From a path, an archive's name, or the first file of an uploaded folder."""
    pieces = [piece for piece in re.split(r"[/\\]", source.strip(" \"'")) if piece]
    if pieces and pieces[-1].lower().endswith((*SUFFIXES, ".csv")):
        pieces = pieces[:-1][:1] if not re.match(r"[/~]|\w:", source) else pieces[:-1]
    stem = plain(ARCHIVE_SUFFIX.sub("", pieces[-1]))[:60] if pieces else ""
    names = (f"{stem or 'My pictures'} {number}".removesuffix(" 1") for number in count(1))
    return next(name for name in names if name not in taken)
