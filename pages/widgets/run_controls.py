"""Starting, resuming, naming and deleting runs, and what a page says about a run with no result."""

from typing import NoReturn

import streamlit as st

from pages.widgets import selection, text, visitor
from pages.widgets.navigation import go_to, link
from pages.widgets.server import worker
from pages.widgets.stale import refresh_on_tick
from vision_core import Run, open_dataset
from vision_core.analysis.remedies import Remedy, for_diverged
from vision_core.data.catalog import FIRST_DATASET
from vision_core.data.dataset import Dataset
from vision_core.data.limits import MAX_NAME_LENGTH
from vision_core.runs.insight import draft_remedy
from vision_core.runs.records import ACTIVE, RunRecord
from vision_core.runs.store import Listing, draft_follow_up, draft_repeat, draft_run
from vision_core.training.estimates import epoch_seconds
from vision_core.training.plan import Plan
from vision_core.training.recipe import MAX_EPOCHS, Recipe


def start(draft: RunRecord) -> NoReturn:
    # A double click must not queue the same run twice.
    same = [
        listing.run
        for listing in visitor.own_runs()
        if listing.record
        and listing.status in ACTIVE
        and (listing.record.dataset, listing.record.recipe) == (draft.dataset, draft.recipe)
    ]
    selection.select(dataset=draft.dataset)
    watch(same[0] if same else visitor.queue(draft))


def watch(run: Run) -> NoReturn:
    worker.wake()
    selection.select(run=run.id)
    st.session_state["watching"] = run.id  # it may be over before the page opens
    go_to("train")


def first_model_button() -> None:
    if st.button("Train a first model", type="primary", icon=":material/play_arrow:", size="large"):
        start(draft_run(FIRST_DATASET, Recipe()))


def pick_scored_run(title: str, *, with_menu: bool = False) -> tuple[Run, RunRecord]:
    """The top of a page about one run. It ends the page, with a way on, if there is no model to show."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(title, anchor=False, width="content")
        st.space("stretch")
        listing = selection.pick_run()
        if listing and with_menu:
            with st.container(horizontal=True, width="content"):
                _menu(listing)
    if listing is None:
        text.say("No model has been trained yet. The first takes about ten seconds.", look="lead")
        first_model_button()
        st.stop()
    explain_status(listing)
    if listing.record is None or listing.record.outcome is None:
        st.stop()
    return listing.run, listing.record


def explain_status(listing: Listing, *, on_train_page: bool = False) -> None:
    """Say why a run has not finished, beside the button that takes it further."""
    run, record = listing.run, listing.record
    if record is None:
        text.notice(listing.problem, "This run cannot be opened. Your other runs are not affected.")
        if on_train_page:
            link("results", "Delete it on Results")
    elif record.status in ACTIVE:
        text.notice("This run has not ended yet.")
        if st.button("Watch it learn", type="primary", icon=":material/monitoring:"):
            watch(run)
        _refresh_when_ended(run)
    elif record.failure:
        text.notice(record.failure.message, record.failure.next_step)
        with st.container(horizontal=True):
            if record.failure.resumable:
                _resume_button(run, on_train_page)
            if record.failure.cause == "diverged" and record.plan:
                remedy_button(run, for_diverged(record.recipe, record.plan), key="diverged")
            if record.failure.cause == "weights" and st.button("Train from scratch instead"):
                start(draft_run(record.dataset, Recipe(recipe="scratch")))
            if not on_train_page and st.button("Set up a new run", icon=":material/tune:"):
                selection.select(dataset=record.dataset)
                go_to("train")
    elif record.status == "interrupted":
        text.notice("This run was interrupted.", "It can go on from the last point it saved.")
        _resume_button(run, on_train_page)
    elif record.status == "stopped":
        kept = "The best model up to then was kept." if record.outcome else "It had not begun to train."
        capped = record.capped and record.time_cap
        text.notice(
            f"This run reached its time cap of {text.duration(capped)}." if capped else "This run was stopped.", kept
        )
        _resume_button(run, on_train_page)


@st.fragment(run_every=1)
def _refresh_when_ended(run: Run) -> None:
    if not run.folder.exists() or run.record().status not in ACTIVE:
        refresh_on_tick()


def fresh_start(run: Run) -> str | None:
    """A word beside any button that follows `run` with a new one."""
    plan = run.record().plan
    return "The new run starts from random weights, not the loaded ones." if plan and plan.loaded_from else None


def remedy_button(run: Run, remedy: Remedy, *, key: str, primary: bool = True) -> None:
    hint = fresh_start(run) if remedy.recipe else None
    icon = ":material/replay:" if not remedy.instead else ":material/photo_library:"
    if st.button(remedy.label, type="primary" if primary else "secondary", icon=icon, key=f"remedy-{key}", help=hint):
        if remedy.more_epochs:
            visitor.requeue(run, remedy.more_epochs)
            watch(run)
        elif remedy.recipe:
            with text.explained():
                start(draft_remedy(run, remedy))
        else:
            selection.select(dataset=run.record().dataset)
            go_to("data", **({"bring": "more"} if remedy.instead == "add pictures" else {}))


def offer_retraining(run: Run, record: RunRecord, dataset: Dataset) -> None:
    latest = open_dataset(record.dataset)
    if not latest.is_like(dataset):
        with st.container(horizontal=True, vertical_alignment="center"):
            text.notice("The dataset has been edited since this run.", "This page shows it as it was then.")
            if st.button("Train again", type="primary", icon=":material/replay:", help=fresh_start(run)):
                start(draft_follow_up(run, record.recipe))


def _resume_button(run: Run, on_train_page: bool) -> None:
    if not on_train_page:  # whose form says the same
        visitor.limits_note()
    if st.button("Resume", type="primary", icon=":material/play_arrow:"):
        visitor.requeue(run)
        watch(run)


def _menu(listing: Listing) -> None:
    run, record = listing.run, listing.record
    if record:
        # A new name makes a new popover, which starts closed.
        key = f"{run.id}-{record.name}"
        with st.popover("Rename", icon=":material/edit:", key=f"rename-{key}"), st.form(f"form-{key}", border=False):
            name = st.text_input("Name of this run", record.name, max_chars=MAX_NAME_LENGTH, key=f"name-{key}")
            if st.form_submit_button("Save name"):
                run.rename(name)
                st.rerun()
    if record and record.plan and record.status == "finished":
        with st.popover("Train more", icon=":material/fast_forward:"):
            _train_more(run, record.plan)
    if listing.status not in ACTIVE:
        with st.popover("Delete", icon=":material/delete:", key=f"delete-{run.id}"):
            st.write("Delete this run and its model? This cannot be undone.")
            st.button("Delete for good", type="primary", on_click=_delete, args=(run,), key=f"sure-{run.id}")


def _train_more(run: Run, plan: Plan) -> None:
    epochs = st.number_input("More epochs", 1, MAX_EPOCHS, 5, help=text.GLOSSARY["epoch"])
    seconds = epochs * epoch_seconds(plan, run.progress().checks)
    st.caption(f"About {text.duration(max(1, seconds))}. The better model is kept.")
    visitor.limits_note()
    if st.button("Train further", type="primary"):
        visitor.requeue(run, epochs)
        watch(run)
    if not plan.loaded_from and st.button("Repeat from the start", help="A new run that takes exactly the same steps."):
        start(draft_repeat(run))


def _delete(run: Run) -> None:
    run.delete()
    selection.select(run=None)
