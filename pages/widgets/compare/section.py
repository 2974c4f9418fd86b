"""The answer about the chosen runs, the table that chooses them, and then the details."""

import streamlit as st

from pages.widgets import selection, text, visitor
from pages.widgets.compare import details
from pages.widgets.compare.choice import chosen_runs, run_table
from pages.widgets.copied_run import change_one_thing
from pages.widgets.run_controls import first_model_button
from vision_core.figures.comparison import COLOURS
from vision_core.runs.comparison import Comparison, compare_runs
from vision_core.runs.ranking import Standing, require_same_data, standings


def compare_section() -> None:
    table = standings(visitor.runs())
    if not table:
        text.say("There is nothing to compare yet. Train a model, change one thing, and train another.", look="lead")
        first_model_button()
        return
    chosen = chosen_runs(table)
    records = {letter: record for letter, row in chosen.items() if (record := row.listing.record)}
    scored = {letter: row for letter, row in chosen.items() if row.rank}
    comparison, letters = None, _best_two(scored)

    with st.container(border=True, key="verdict"):
        if len(scored) < 2:
            text.say(_next_step(table, chosen), look="lead")
        else:
            with text.explained():
                require_same_data([records[letter] for letter in scored])
                comparison = compare_runs(*(scored[letter].listing.run for letter in letters))
                _verdict(comparison, letters, among=len(scored))
        grid = st.grid(2, min_column_width=440)
        for letter, row in chosen.items():
            with grid.container(border=True, gap="xsmall"):
                _tile(letter, row, alone=len(chosen) == 1)
    run_table(table, chosen)

    if len(records) > 1:
        details.settings_card(records)
    with text.explained():
        mixed = len({chosen[letter].data for letter in records}) > 1
        details.curves({letter: chosen[letter].listing for letter in records}, mixed=mixed)
    if comparison:
        with text.explained():
            details.classes_card({letter: row.listing.run for letter, row in scored.items()})
            details.disagreements(comparison, letters)


def _best_two(scored: dict[str, Standing]) -> list[str]:
    return sorted(sorted(scored, key=lambda letter: scored[letter].rank or 0)[:2])


def _next_step(table: list[Standing], chosen: dict[str, Standing]) -> str:
    if len(chosen) > 1:
        return "A verdict needs two runs that have a score."
    if not chosen:
        return "Tick two runs in the table to see which is better."
    if sum(row.data == chosen["A"].data and row.rank is not None for row in table) > 1:
        return "Tick a second run in the table to see which is better."
    return "A comparison takes two runs on the same pictures. Change one thing, train again, and come back."


def _verdict(comparison: Comparison, letters: list[str], among: int) -> None:
    if among > 2:
        text.say(
            "Of the {} runs with a score, {} and {} rank highest on validation. Between those two:", among, *letters
        )
    text.say("<b>{}</b>", comparison.paired.verdict(*letters), look="lead")
    st.markdown(" ".join([comparison.evidence(*letters), *comparison.cautions(*letters)]), help=text.GLOSSARY["paired"])


def _tile(letter: str, row: Standing, *, alone: bool) -> None:
    listing = row.listing
    badge = f'<b class="vl-letter" style="border-color: {COLOURS[letter]}">{letter}</b>'
    text.say(badge + " {}", selection.describe(listing))
    if listing.record is None:
        text.notice(listing.problem)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if outcome := listing.record.outcome:
            scores = f"{outcome.validation_accuracy:.1%}", f"{outcome.test_accuracy:.1%}"
            text.say("Validation <b>{}</b> · test <b>{}</b>", *scores)
        else:
            text.say("It has no score.")
        change_one_thing(listing.run, listing.record, primary=alone)
