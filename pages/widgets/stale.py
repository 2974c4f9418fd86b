"""A part of a page that runs by itself may find that the rest is out of date."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from vision_core import Run


def refresh_on_tick() -> None:
    """While the whole page is drawn, a rerun would lose a click on a button further down. The next tick does it."""
    if (context := get_script_run_ctx()) and context.fragment_ids_this_run:
        st.rerun()


def refresh_if_deleted(*runs: Run) -> None:
    """The whole page then says so, and goes on to a run that is there."""
    if not all(run.folder.exists() for run in runs):
        st.rerun()
