"""What every lesson has: settings, a headline, two live charts, what to notice, and more to explore."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from pages.widgets import text
from pages.widgets.gallery import Caption, gallery
from pages.widgets.server import tutor
from vision_core.lessons.pictures import Pictures
from vision_core.lessons.records import SEEDS, SHOWN_PICTURES, Marks, Result
from vision_core.lessons.tutor import Job

POLL_SECONDS = 0.25
RATE_HELP = "How far each step of training moves the weights."
STEP_HELP = "One step learns from one batch of pictures, and moves every weight a little."
SQUARED_LOSS_HELP = "How wrong the answers are: the mean of the squared errors. The scale goes up in tens."
# The lesson and its settings are in the URL, so a refresh or a bookmark brings the same result.
REMEMBERED: dict[str, Any] = {"bind": "query-params", "persist_state": "session"}

Option = TypeVar("Option")


@dataclass(frozen=True)
class Lesson:
    name: str
    question: str
    introduction: str
    choose: Callable[[], Result]  # draws the settings, and returns a result that holds only them
    charts: Callable[[Any], None]  # at any stage of the result
    explore: Callable[[Any], None]  # once it has finished


def present(lesson: Lesson) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        blank = lesson.choose()
        again = st.button("Train again", icon=":material/replay:", help="The same settings give the same result.")

    job: Job[Result] | None = st.session_state.get("lesson-job")
    if job is None or job.result.settings != blank.settings or again:
        if job:
            tutor.call_off(job)
        job = st.session_state["lesson-job"] = tutor.ask(blank, afresh=again)
    polling = job.active

    @st.fragment(run_every=POLL_SECONDS if polling else None)
    def follow() -> None:
        tutor.end_if_hung()
        if polling and not job.active:
            st.rerun()
        _show(lesson, job, polling)

    follow()


def _show(lesson: Lesson, job: Job[Result], polling: bool) -> None:
    result = job.result
    notes = result.notes() if result.finished and not polling else []
    with st.container(key="headline"):
        if notes:
            text.say(notes[0], look="lead")
        elif not polling:
            text.notice("This lesson stopped before it had finished.", "Press Train again.")
        elif result.done:
            text.say("Training… {}", f"{result.done:.0%}", look="lead")
        else:
            text.say("Starting…" if tutor.warm else "Warming up. This takes a few seconds, once.", look="lead")
    with st.grid(2, min_column_width=320):
        lesson.charts(result)
    if notes:
        with st.card("What to notice", icon=":material/lightbulb:", key="notes"):
            for note in notes[1:]:
                text.say(note)
        lesson.explore(result)


def slider(label: str, options: Sequence[Option], default: Option, *, key: str, help: str, **more: Any) -> Option:
    chosen: Option = st.select_slider(label, options, default, key=key, help=help, width=170, **REMEMBERED, **more)
    return chosen


def menu(label: str, options: Sequence[Option], *, key: str, **more: Any) -> Option:
    chosen: Option = st.selectbox(label, options, key=key, width=190, **REMEMBERED, **more)
    return chosen


def switch(label: str, default: bool, *, key: str, help: str) -> bool:
    return st.toggle(label, default, key=key, help=help, **REMEMBERED)


def seed(default: int, *, key: str) -> int:
    return slider("Seed", range(SEEDS), default, key=key, help="Chooses the random numbers that training starts from.")


def guesses(heading: str, pictures: Pictures, marks: Marks, *, key: str) -> None:
    shown, names = pictures[:SHOWN_PICTURES], pictures.classes
    captions = [Caption(names[label], names[guess]) for label, guess in zip(shown.labels, marks.guesses, strict=True)]
    text.say("<b>{}</b>: {} of {} right (likely range {})", heading, marks, f"{marks.count:,}", marks.likely)
    gallery(shown.pixels, captions, key=key, size=96, fill=True)
