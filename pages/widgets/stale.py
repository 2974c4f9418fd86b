"""A part of a page that runs by itself may find that another tab has deleted its run."""

import streamlit as st

from vision_core import Run


def refresh_if_deleted(*runs: Run) -> None:
    """The whole page then says so, and goes on to a run that is there."""
    if not all(run.folder.exists() for run in runs):
        st.rerun()
