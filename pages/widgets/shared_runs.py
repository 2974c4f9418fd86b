"""Opening a run that another Vision Lab exported."""

import streamlit as st

from pages.widgets import selection, text, uploads
from pages.widgets.navigation import go_to
from vision_core.runs.bundle import open_bundle


def shared_run_opener() -> None:
    with st.popover("Open a shared run", icon=":material/folder_open:", size="large"):
        hint = "To make one, choose **Run and pictures** at the foot of Try it."
        if file := st.file_uploader("A .visionlab file", help=hint, key=uploads.uploader_key("bundle")):
            with text.explained(), st.spinner("Opening"):
                run = open_bundle(file)
                uploads.release([file])
                selection.select(run=run.id, dataset=run.record().dataset)
                go_to("results")
