"""Loading weights that a tutorial saved."""

import streamlit as st

from pages.widgets import selection, text, uploads, visitor
from pages.widgets.run_controls import watch
from vision_core.data.dataset import Dataset
from vision_core.training.recipe import Recipe


def offer_loading(dataset: Dataset, recipe: Recipe) -> None:
    if not visitor.is_host():
        return
    with st.expander("Load saved weights", icon=":material/upload_file:"):
        text.say(
            "If a tutorial saved a <code>state_dict</code> for <b>{}</b>, it can be scored on <b>{}</b> and then "
            "trained further. Only its numbers are read: no code in the file is run.",
            recipe.recipe,
            dataset.name,
        )
        file = st.file_uploader("A .pt or .pth file", key=uploads.uploader_key("weights"))
        if st.button("Load and score", disabled=file is None) and file:
            with text.explained(), st.spinner("Reading the weights"):
                from vision_core.runs.loading import draft_loaded  # imports torch

                run = visitor.queue(*draft_loaded(dataset, recipe, file, file.name))
                uploads.release([file])
                selection.select(dataset=dataset.name)
                watch(run)
