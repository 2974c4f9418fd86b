"""Settings that reach the Train page from elsewhere: from a run, by "Change one thing", or from the URL."""

from contextlib import suppress

import streamlit as st

from pages.widgets import selection, text, visitor
from pages.widgets.layer_editor import fill_layers
from pages.widgets.navigation import go_to
from pages.widgets.recipe_choice import fill_time, fill_way, way_for
from pages.widgets.run_controls import fresh_start
from pages.widgets.settings import ADVANCED, fill_advanced
from vision_core import Run, VisionLabError
from vision_core.data.dataset import Dataset
from vision_core.runs.differences import differing_settings
from vision_core.runs.records import RunRecord
from vision_core.training.recipe import Recipe, make_recipe


def change_one_thing(run: Run, record: RunRecord, *, primary: bool = False) -> None:
    if st.button(
        "Change one thing",
        type="primary" if primary else "secondary",
        icon=":material/tune:",
        size="small",
        help="Opens Train with all of this run's settings.",
        key=f"copy-{run.id}",
    ):
        selection.select(dataset=record.dataset)
        # In the session, to outlast the live view of a run that is still training.
        st.session_state["to-copy"] = run.id, record.recipe
        go_to("train")


def take_settings(dataset: Dataset) -> None:
    """Call this before the form. It reads the URL once a session, which is to say after a refresh."""
    if copied := st.session_state.pop("to-copy", None):
        st.query_params["like"], recipe = copied
        fill_layers(way_for(recipe.recipe, dataset), recipe.layers)
    elif "recipe-key" not in st.session_state:
        recipe = _recipe_in_url()
    else:
        return
    name = way_for(recipe.recipe, dataset)
    fill_way(name, dataset)
    fill_time(name, recipe.seconds)
    fill_advanced(recipe)


def following_copied(draft: RunRecord, dataset: Dataset) -> RunRecord:
    """Say what has changed since the settings were copied, and have Results set the two runs side by side."""
    like = st.query_params.get("like")
    listing = like and next((listing for listing in visitor.runs() if listing.run.id == like), None)
    if not listing or not listing.record or listing.record.dataset != draft.dataset:
        return draft
    record = listing.record
    same_version = record.model_copy(update={"dataset_version": draft.dataset_version})
    changes = [
        f"{name.lower()} {old} → {new}" for name, (old, new) in differing_settings([same_version, draft]).items()
    ]
    notes = [f"Changed: {'; '.join(changes)}." if changes else "Nothing is changed yet.", fresh_start(listing.run)]
    if record.plan and len(record.plan.stages) > 1:
        notes.append("That run was also trained further, which is not copied.")
    if not dataset.is_like(listing.run.dataset()):
        notes.append("The dataset has been edited since, so Compare will not rank the two.")
    text.remark(f"Settings copied from {selection.describe(listing)}", " ".join(filter(None, notes)), fault=False)
    return draft.model_copy(update={"follows": like})


def _recipe_in_url() -> Recipe:
    """A value that makes no sense is left out, and the others stay."""
    recipe = Recipe()
    for name in filter(st.query_params.__contains__, ("recipe", "seconds", *ADVANCED)):
        with suppress(VisionLabError):
            recipe = make_recipe(**dict(recipe) | {name: st.query_params[name]})
    return recipe
