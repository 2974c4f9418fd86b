"""Words on the page. Streamlit reads most text as Markdown, so users' text goes through here."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from vision_core import VisionLabError
from vision_core.activity import Activity, Pace, Report
from vision_core.data import access

GLOSSARY = {
    "accuracy": "The share of pictures that the model names correctly.",
    "loss": "How wrong the model's answers are. A confident mistake counts most. Lower is better.",
    "train": "The model learns from these pictures.",
    "validation": "Pictures the model never learns from. They show its progress and pick its best moment.",
    "test": "Pictures kept aside until the very end, for one honest score.",
    "epoch": "As many pictures as the training part holds: usually one look at each.",
    "step": "One small change to the model, made after one batch of pictures.",
    "parameters": "The numbers that training adjusts. More of them can learn more, and memorise more.",
    "shape": "How many numbers come out for one picture: channels × height × width, or one row.",
    "interval": "Other test pictures would give a slightly different score. This range holds the true "
    "accuracy 95 times in 100.",
    "baseline": "What always naming the biggest class would score. A useful model does much better.",
    "confusion": "A confusion matrix: each row is what pictures really are, each column what the model said.",
    "recall": "Of the pictures in this class, the share that the model got right. Also called recall.",
    "precision": "Of the pictures that the model gave this name, the share that deserved it.",
    "paired": "McNemar's exact test counts the pictures that just one run gets right. p is how often two equally "
    "good models would split them so unevenly. Below 0.05 counts as more than luck.",
    "spread": "How much the score changes with the seed alone: the standard deviation, in points.",
    "f1": "Accuracy and precision in one number. It is high only when both are.",
}
ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European spreadsheet",
    "cp850": "Western European zip",
    "cp1250": "Central European spreadsheet",
    "cp852": "Central European zip",
    "cp1251": "Cyrillic spreadsheet",
    "cp866": "Cyrillic zip",
    "cp932": "Japanese",
    "gbk": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
}
PART_NAMES = {"train": "Training", "validation": "Validation", "test": "Test"}

Look = Literal["body", "lead", "figure", "reading"]


def say(sentence: str, *values: object, look: Look = "body") -> None:
    st.html(paragraph(sentence, *values, look=look))


def paragraph(sentence: str, *values: object, look: Look = "body") -> str:
    """`sentence` is ours, and may hold tags. `values` fill its braces as plain text."""
    return f'<p class="vl-{look}">{sentence.format(*(html.escape(str(value)) for value in values))}</p>'


def notice(message: str, next_step: str = "") -> None:
    st.html(alert(message, next_step))


def alert(message: str, next_step: str = "") -> str:
    return f'<p class="vl-notice" role="alert"><b>{html.escape(message)}</b> {html.escape(next_step)}</p>'


def remark(headline: str, detail: str, *, fault: bool) -> None:
    look = "vl-remark vl-fault" if fault else "vl-remark"
    st.html(f'<p class="{look}"><b>{html.escape(headline)}</b> {html.escape(detail)}</p>')


@contextmanager
def explained() -> Iterator[None]:
    """Show a mistake where it was made, and carry on with the rest of the page."""
    try:
        yield
    except VisionLabError as error:
        notice(str(error))
    except OSError as error:
        notice(access.explain_os_error(error))


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return f"{rest} s"
    return f"{minutes} min {rest} s" if rest else f"{minutes} min"


def activity(work: Activity) -> None:
    st.html(under_way(work))


def under_way(work: Activity) -> str:
    left = "" if work.seconds_left is None else f" About {duration(max(work.seconds_left, 1))} left."
    return paragraph("{}.{}", work.what, left, look="lead") + bar(work.done)


def bar(done: float) -> str:
    return f'<progress class="vl-bar" aria-label="Progress" value="{done:.3f}"></progress>'


@contextmanager
def working() -> Iterator[Report]:
    """Shows the progress of work that the page itself does, if there turns out to be any."""
    place = st.empty()

    def show(work: Activity) -> None:
        with place.container():
            activity(work)

    try:
        yield Pace(show)
    finally:
        place.empty()
