"""Try many settings: a sweep's answer, the queue, and the form for the next one."""

import streamlit as st

from pages.widgets import text, visitor
from pages.widgets.chart import chart, preload_charts
from pages.widgets.queue import queue_panel, sweep_title
from pages.widgets.server import worker
from pages.widgets.stale import refresh_on_tick
from pages.widgets.sweep_form import sweep_form
from vision_core.analysis.spread import Group
from vision_core.data.names import counted
from vision_core.figures.sweeps import setting_title, sweep_chart
from vision_core.runs.sweep_results import sweep_groups, sweep_verdict
from vision_core.runs.sweeps import Sweep, sweeps_among

POLL_SECONDS = 1.0


def sweeps_section() -> None:
    sweeps = _sweeps()
    if sweeps:
        sweep = _pick(sweeps)
        if sweep.pending:
            _follow(sweep.id)
        else:
            _result(sweep)
    else:
        text.say("A sweep trains several models that differ in one setting, and says which did best.", look="lead")
        preload_charts()
    queue_panel()
    with st.card("A new sweep"):
        if started := sweep_form():
            st.query_params["sweep"] = started
            st.rerun()


def _sweeps() -> dict[str, Sweep]:
    return {sweep.id: sweep for sweep in sweeps_among(visitor.runs())}


def _pick(sweeps: dict[str, Sweep]) -> Sweep:
    """The one in the URL, or else the newest."""
    linked = st.query_params.get("sweep", "")
    st.session_state["sweep-picker"] = chosen = linked if linked in sweeps else next(iter(sweeps))
    titles = {
        key: f"{sweep_title(sweep)} · {sweep.first.created.astimezone():%d %b %H:%M} · #{key[-4:]}"
        for key, sweep in sweeps.items()
    }
    st.selectbox(
        "Sweep",
        titles,
        format_func=titles.__getitem__,
        key="sweep-picker",
        on_change=lambda: st.query_params.update(sweep=st.session_state["sweep-picker"]),
        width=560,
    )
    return sweeps[chosen]


@st.fragment(run_every=POLL_SECONDS)
def _follow(sweep_id: str) -> None:
    if (sweep := _sweeps().get(sweep_id)) is None or not sweep.pending:
        refresh_on_tick()
    else:
        _result(sweep)


def _result(sweep: Sweep) -> None:
    groups = sweep_groups(sweep)
    with st.container(border=True):
        verdict = sweep_verdict(sweep, groups)
        text.say("{}", verdict, look="lead")
        if any(group.accuracies for group in groups):
            grid = st.grid(2, min_column_width=420)
            with grid.container():
                alt = f"Mean and spread of validation accuracy for each value. {verdict}"
                chart(sweep_chart(groups), key="sweep-chart", alt=alt)
            with grid.container():
                _table(groups)
        if not sweep.pending and sweep.resumable and visitor.may_change(sweep.first):
            label = f"Resume {counted(len(sweep.resumable), 'run')}"
            if st.button(label, icon=":material/play_arrow:", key="resume-sweep"):
                with text.explained():
                    _resume(sweep)


def _resume(sweep: Sweep) -> None:
    try:
        sweep.resume(allow=visitor.signed)
    finally:
        worker.wake()
    st.rerun()


def _table(groups: list[Group]) -> None:
    rows = [
        {setting_title(name): value for name, value in group.values.items()}
        | {
            "Mean": 100 * group.mean if group.accuracies else None,
            "Spread": None if group.spread is None else 100 * group.spread,
            "Runs": f"{len(group.accuracies)}" + f" ({group.note})" * bool(group.note),
        }
        for group in groups
    ]
    st.dataframe(
        rows,
        column_config={
            "Mean": st.column_config.NumberColumn(format="%.1f%%", help=text.GLOSSARY["validation"]),
            "Spread": st.column_config.NumberColumn(format="± %.1f", help=text.GLOSSARY["spread"]),
        },
        placeholder="–",
        alt="Mean and spread of validation accuracy for each value",
    )
