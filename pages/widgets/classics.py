"""The full datasets of the tutorials, each one click away."""

from typing import NoReturn

import streamlit as st

from pages.widgets import selection, visitor
from pages.widgets.navigation import go_to
from vision_core import dataset_names
from vision_core.data.classics import CLASSICS, Classic, recognise
from vision_core.data.dataset import Dataset
from vision_core.data.downloads import download_classic
from vision_core.data.jobs import ImportJob
from vision_core.training.recipe import RecipeName
from vision_core.training.textbook import TEXTBOOK


def classics_row() -> None:
    """Buttons for those that are not here yet."""
    names = dataset_names()
    if visitor.is_host() and (missing := [classic for classic in CLASSICS.values() if classic.name not in names]):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Download a full classic set:", width="content")
            for classic in missing:
                label = f"{classic.title}, {classic.megabytes} MB"
                if st.button(label, icon=":material/download:", size="small", help=classic.about):
                    _download(classic, then="data")


def offer_classic(recipe: RecipeName, dataset: Dataset) -> None:
    """The dataset that a textbook recipe was written for, unless it is the chosen one."""
    classic = CLASSICS.get(TEXTBOOK[recipe].written_for or "") if recipe in TEXTBOOK else None
    if classic is None or dataset.name == classic.name or recognise(dataset) is classic:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{recipe} adapts to any pictures, but was written for the full {classic.title}.", width="content")
        if classic.name in dataset_names():
            st.button(f"Use {classic.title}", size="small", on_click=selection.select, kwargs={"dataset": classic.name})
        elif visitor.is_host() and st.button(
            f"Get {classic.title}, {classic.megabytes} MB", icon=":material/download:", size="small"
        ):
            _download(classic, then="train")


def _download(classic: Classic, *, then: str) -> NoReturn:
    selection.select(job=ImportJob(lambda report: download_classic(classic, report).name).id)
    go_to("data", then=then)
