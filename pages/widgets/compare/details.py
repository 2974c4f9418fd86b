"""Where the chosen runs differ: in settings, as they learned, class by class and picture by picture."""

import html

import streamlit as st

from pages.widgets import text
from pages.widgets.chart import CURVES, chart
from pages.widgets.gallery import Caption, gallery, one_page
from pages.widgets.stale import refresh_if_deleted
from vision_core import Run
from vision_core.data.names import counted
from vision_core.figures.comparison import MOST_CLASSES, class_gaps, overlaid_curves
from vision_core.runs.comparison import Comparison, side_of
from vision_core.runs.differences import differing_settings
from vision_core.runs.records import RunRecord
from vision_core.runs.store import Listing

PICTURES_A_PAGE = 8


def settings_card(records: dict[str, RunRecord]) -> None:
    with st.card("The settings that differ", help="What a recipe chose by itself counts too.", key="differences"):
        if not (rows := differing_settings(list(records.values()))):
            st.write("None. These runs have the same settings.")
            return
        # Not a data frame, which would cut a list of layers short.
        head = "".join(f'<th scope="col">{title}</th>' for title in ("Setting", *records))
        line = '<tr><th scope="row">{}</th>' + "<td>{}</td>" * len(records) + "</tr>"
        body = "".join(line.format(*map(html.escape, (name, *values))) for name, values in rows.items())
        st.html(f'<table class="vl-table"><tr>{head}</tr>{body}</table>')


@st.fragment
def curves(listings: dict[str, Listing], *, mixed: bool) -> None:
    refresh_if_deleted(*(listing.run for listing in listings.values()))
    progress = {
        letter: listing.run.scored_progress() if listing.record and listing.record.outcome else listing.run.progress()
        for letter, listing in listings.items()
    }
    if not (progress := {letter: each for letter, each in progress.items() if len(each.checks) > 1}):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("How they learned" if len(progress) > 1 else "How it learned", anchor=False)
        hint = f"**Step:** {text.GLOSSARY['step']}\n\nSeconds depend on the computer, and on what else it was doing."
        unit = st.segmented_control("Count in", ["Steps", "Seconds"], default="Steps", required=True, help=hint)
    if mixed:
        st.write("These curves were measured on different pictures, so their heights do not say which run is better.")
    grid = st.grid(2, min_column_width=320)
    for measure, caption in CURVES.items():
        with grid.card(f"Validation {measure}", caption=caption, help=text.GLOSSARY[measure]):
            figure = overlaid_curves(progress, measure, "step" if unit == "Steps" else "seconds")
            alt = f"Validation {measure} of runs {', '.join(progress)}, by {unit.lower()}"
            chart(figure, key=f"overlaid-{measure}", alt=alt)


def classes_card(runs: dict[str, Run]) -> None:
    scores = {letter: side_of(run).per_class for letter, run in runs.items()}
    many = sum(score.pictures > 0 for score in next(iter(scores.values()))) > MOST_CLASSES
    caption = f"The {MOST_CLASSES} widest gaps." if many else "Widest gap first."
    caption += " Each rests on a share of the test pictures, so it can be luck."
    with st.card("Class by class", caption=caption, help=text.GLOSSARY["recall"]):
        chart(class_gaps(scores), key="class-gaps", alt="Each run's test accuracy on each class, widest gap first")


@st.fragment
def disagreements(comparison: Comparison, letters: list[str]) -> None:
    refresh_if_deleted(*(side.run for side in comparison.sides))
    dataset, grid = comparison.sides[0].run.dataset(), st.grid(2, min_column_width=440)
    pair = "-".join(side.run.id for side in comparison.sides)
    for side, (right, wrong) in enumerate((letters, letters[::-1])):
        places, other = comparison.only_right(side), comparison.sides[1 - side]
        caption = f"{counted(len(places), 'test picture')}."
        caption += f" The true name, then {wrong}’s answer." * (len(places) > 0)
        with grid.card(f"{right} is right and {wrong} is wrong", caption=caption, key=f"only-{side}"):
            above = st.container()
            places = one_page(places, PICTURES_A_PAGE, key=f"only-{side}-{pair}")
            pictures, names = other.pictures[places], dataset.classes
            captions = [
                Caption(names[label], names[guess])
                for label, guess in zip(dataset.labels[pictures], other.guesses[places], strict=True)
            ]
            with above:
                gallery(dataset.pictures(pictures), captions, key=f"only-pictures-{side}", size=116)
