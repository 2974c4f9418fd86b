"""Which runs are compared: the table of all runs, and the choice that it keeps in the URL."""

from collections.abc import Iterable, Sequence

import streamlit as st

from pages.widgets import selection, text
from pages.widgets.navigation import go_to
from vision_core.figures.comparison import LETTERS
from vision_core.runs.ranking import Standing, first_choice

ROW_PIXELS = 35
ROWS_IN_VIEW = 6


def compare_button(*runs: str) -> None:
    if st.button("Compare the two", icon=":material/compare_arrows:"):
        go_to("compare", runs=",".join(runs))


def chosen_runs(table: Sequence[Standing]) -> dict[str, Standing]:
    """By letter. An id counts only if it is in the table, which holds what this person may see."""
    rows = {row.listing.run.id: row for row in table}
    asked = list(dict.fromkeys(filter(None, st.query_params.get("runs", "").split(","))))
    ids = [run for run in asked if run in rows]
    if len(ids) < len(asked):
        st.toast("A run that was chosen is no longer here.", icon=":material/info:")
    if not ids and (asked or "runs" not in st.query_params):
        ids = first_choice(table, st.session_state.get("run"))
    if len(ids) > len(LETTERS):
        st.toast(f"Up to {len(LETTERS)} runs can be compared at once.", icon=":material/info:")
    chosen = {letter: rows[run] for letter, run in zip(LETTERS, ids, strict=False)}
    if ids:
        _choose(ids[: len(LETTERS)])
    return chosen


def run_table(table: Sequence[Standing], chosen: dict[str, Standing]) -> None:
    # The table opens on the chosen runs' ranking, and then keeps still under the pointer.
    if "run-table" not in st.session_state:
        st.session_state["ranking-in-view"] = chosen["A"].data if chosen else None
    table = sorted(table, key=lambda row: row.data != st.session_state["ranking-in-view"])
    names = {row.listing.run.id: selection.describe(row.listing) for row in table}
    ids, letters = list(names), {row.listing.run.id: letter for letter, row in chosen.items()}

    def ticked() -> None:
        now = [ids[place] for place in st.session_state["run-table"]["selection"]["rows"]]
        _choose([run for run in dict.fromkeys([*letters, *now]) if run in now])

    caption = "Tick runs to compare them, or click a heading to sort. Only runs on the same pictures share a ranking."
    hint = "Test scores are left out: picking the best of many runs by its test score would flatter that score."
    with st.card("All runs", caption=caption, help=hint):
        st.session_state["run-table"] = {"selection": {"rows": [ids.index(run) for run in letters]}}
        st.dataframe(
            _columns(table, names, letters),
            column_config={
                "Chosen": st.column_config.TextColumn("", width=32),
                "Run": st.column_config.TextColumn(width=310),  # so that every column fits on a tablet
                "Rank": st.column_config.NumberColumn(help="By validation accuracy, among runs on the same pictures."),
                "Validation": st.column_config.NumberColumn(format="%.1f%%", help=text.GLOSSARY["validation"]),
                "Seconds": st.column_config.NumberColumn(format="%.1f"),
                "Parameters": st.column_config.NumberColumn(format="localized", help=text.GLOSSARY["parameters"]),
            },
            height=ROW_PIXELS * (min(len(table), ROWS_IN_VIEW) + 1) + 3,
            hide_index=True,
            placeholder="–",
            key="run-table",
            on_select=ticked,
            alt="All runs, ranked by validation accuracy within each dataset",
        )
        st.session_state["run-search"] = list(letters)
        st.multiselect(
            "Or choose by name",
            names,
            format_func=names.__getitem__,
            key="run-search",
            on_change=lambda: _choose(st.session_state["run-search"]),
            max_selections=len(LETTERS),
        )


def _choose(ids: Iterable[str]) -> None:
    if st.query_params.get("runs") != (joined := ",".join(ids)):
        st.query_params["runs"] = joined


def _columns(table: Sequence[Standing], names: dict[str, str], letters: dict[str, str]) -> dict[str, list[object]]:
    records = [row.listing.record for row in table]
    outcomes = [record and record.outcome for record in records]
    # Versions that are alike share a ranking, so they go by one number.
    versions: dict[object, int] = {}
    for row, record in zip(table, records, strict=True):
        if record:
            versions[row.data] = max(versions.get(row.data, 1), record.dataset_version)
    return {
        "Chosen": [letters.get(run, "") for run in names],
        "Run": list(names.values()),
        "Pictures": [
            record and record.dataset + f", version {versions[row.data]}" * (versions[row.data] > 1)
            for row, record in zip(table, records, strict=True)
        ],
        "Rank": [row.rank for row in table],
        "Validation": [outcome and 100 * outcome.validation_accuracy for outcome in outcomes],
        "Seconds": [outcome and outcome.seconds for outcome in outcomes],
        "Parameters": [outcome and outcome.parameters for outcome in outcomes],
    }
