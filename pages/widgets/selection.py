"""The selected dataset and run. They live in the URL, and the session carries them between pages."""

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


def pick_dataset() -> Dataset:
    names = dataset_names()
    if st.session_state.get("dataset") not in names:
        if "dataset" in st.session_state:
            st.toast("That dataset is no longer here.", icon=":material/info:")
        select(dataset=FIRST_DATASET)
    _picker("Dataset", "dataset", {name: name for name in names}, width=280)
    return open_dataset(st.session_state["dataset"])


def pick_run() -> Listing | None:
    """The selected run, or else one's own newest that has ended. None only when there are no runs."""
    listings = {listing.run.id: listing for listing in visitor.runs()}
    if st.session_state.get("run") not in listings:
        if "run" in st.session_state:
            st.toast("That run is no longer here.", icon=":material/info:")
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


def _picker(label: str, key: str, options: dict[str, str], width: int) -> None:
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
