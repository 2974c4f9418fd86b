"""What a run's numbers mean, what to do next, and whether the last thing done has helped."""

from contextlib import suppress

import streamlit as st

from pages.widgets import text
from pages.widgets.compare.choice import compare_button
from pages.widgets.run_controls import remedy_button
from vision_core import Run, VisionLabError
from vision_core.analysis.reading import Remark
from vision_core.runs.insight import before_and_after, read_run, validation_guesses


def remarks_on(run: Run) -> list[Remark]:
    # A run that was stored without these gets them now. Most of the reading can do without.
    with suppress(VisionLabError, OSError), text.working() as report:
        validation_guesses(run, report)
    return read_run(run)


def reading_card(run: Run, remarks: list[Remark]) -> None:
    if not remarks:
        return
    hint = "Read from the training and validation numbers. The test score steers nothing."
    with st.card("What the numbers say", help=hint, key="reading"):
        for number, remark in enumerate(remarks):
            with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
                text.remark(remark.headline, remark.detail, fault=remark.remedy is not None)
                if remark.remedy:
                    remedy_button(run, remark.remedy, key=remark.kind, primary=number == 0)


def before_and_after_card(run: Run) -> None:
    with text.explained(), text.working() as report:
        if (change := before_and_after(run, report)) is None:
            return
        with st.card("Before and after", key="before-after"):
            text.say("{}", change.verdict, look="lead")
            grid = st.grid(2, min_column_width=280)
            for part, pair in (("validation", change.validation), ("test", change.test)):
                if pair.pictures:
                    scores = f"{pair.right_before / pair.pictures:.1%} → {pair.right_after / pair.pictures:.1%}"
                    grid.metric(f"On the same {pair.pictures:,} {part} pictures", scores, help=text.GLOSSARY[part])
            text.say("{}", change.fairness)
            if (earlier := Run(run.record().follows).record().plan) and earlier.loaded_from:
                st.write("The run before began with loaded weights, and this one with random weights.")
            compare_button(run.record().follows, run.id)
