"""The selected dataset and run. They live in the URL, and the session carries them between pages."""

from collections.abc import Container
from typing import Literal

import streamlit as st

from pages.widgets import text, visitor
from vision_core import dataset_names, open_dataset
from vision_core.data.catalog import FIRST_DATASET
from vision_core.data.dataset import Dataset
from vision_core.data.names import counted
from vision_core.runs.records import ACTIVE
from vision_core.runs.store import Listing

KEYS = ("dataset", "run", "job")  # a job is an import that is under way


def follow_url() -> None:
    """The URL wins. Streamlit empties it on a change of page, and then the session fills it again."""
    select(**{**in_url(), **{key: st.query_params[key] for key in KEYS if key in st.query_params}})


def in_url() -> dict[str, str]:
    return {key: st.session_state[key] for key in KEYS if key in st.session_state}


def select(**chosen: str | None) -> None:
    for key, value in chosen.items():
        if value is None:
            st.session_state.pop(key, None)
            st.query_params.pop(key, None)
        else:
            st.session_state[key] = value
            if st.query_params.get(key) != value:
                st.query_params[key] = value


def forget_if_gone(key: str, present: Container[str]) -> None:
    """Starts the page afresh, or a click that was meant for what is gone would act on what takes its place."""
    if key in st.session_state and st.session_state[key] not in present:
        select(**{key: None})
        st.session_state[f"{key}-gone"] = True
        st.rerun()
    if st.session_state.pop(f"{key}-gone", False):
        st.toast(f"That {key} is no longer here.", icon=":material/info:")


def pick_dataset(width: int | Literal["stretch"] = 280) -> Dataset:
    names = dataset_names()
    forget_if_gone("dataset", names)
    if "dataset" not in st.session_state:
        select(dataset=FIRST_DATASET)
    _picker("Dataset", "dataset", {name: name for name in names}, width)
    return open_dataset(st.session_state["dataset"])


def pick_run() -> Listing | None:
    """The selected run, or else one's own newest that has ended. None only when there are no runs."""
    listings = {listing.run.id: listing for listing in visitor.runs()}
    forget_if_gone("run", listings)
    if "run" not in st.session_state:
        # During a sweep the newest runs are still waiting.
        own = sorted(visitor.own_runs(), key=lambda listing: listing.status in ACTIVE)
        select(run=next(iter([listing.run.id for listing in own] or listings), None))
    if not listings:
        return None
    _picker("Run", "run", {run: describe(listing) for run, listing in listings.items()}, width=460)
    return listings[st.session_state["run"]]


def describe(listing: Listing) -> str:
    # The end of the id tells apart runs that are otherwise alike, as a select box needs.
    record, tag = listing.record, f"#{listing.run.id[-4:]}"
    if record is None:
        return f"Damaged run · {listing.run.id}"
    recipe = record.recipe
    length = counted(recipe.epochs, "epoch") if recipe.epochs else recipe.seconds and text.duration(recipe.seconds)
    how = length if recipe.recipe in ("auto", "scratch") else recipe.recipe
    if recipe.layers is not None:
        how = f"own layers from {recipe.recipe}"
    name = record.name or (f"{record.dataset}, {how}" if how else record.dataset)
    status = "" if record.status == "finished" else f" · {record.status}"
    if record.owner != visitor.me() and record.owner:
        name = f"{record.owner}: {name.replace(f' · {record.owner}', '')}"
    return f"{name}{status} · {record.created.astimezone():%d %b %H:%M} · {tag}"


def _picker(label: str, key: str, options: dict[str, str], width: int | Literal["stretch"]) -> None:
    widget = f"{key}-picker"
    st.session_state[widget] = st.session_state[key]
    st.selectbox(
        label,
        options,
        format_func=options.__getitem__,
        key=widget,
        on_change=lambda: select(**{key: st.session_state[widget]}),
        width=width,
    )
