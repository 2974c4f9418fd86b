"""Bringing pictures in: choose a source, see what was found, and watch the import."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import streamlit as st

from pages.widgets import selection, text, uploads, visitor
from pages.widgets.collector import collector
from pages.widgets.gallery import Caption, gallery
from vision_core import VisionLabError, dataset_names
from vision_core.activity import Report
from vision_core.data.access import name_ending
from vision_core.data.collection import Collection
from vision_core.data.dataset import Dataset, Fit, Pixels
from vision_core.data.importing import add_survey, free_name, import_survey
from vision_core.data.items import Survey
from vision_core.data.jobs import ImportJob
from vision_core.data.limits import MAX_NAME_LENGTH
from vision_core.data.names import counted, some_of
from vision_core.data.preview import fit_previews, suggest_name
from vision_core.data.survey import survey_source
from vision_core.figures.style import shortened
from vision_core.workspace import given_path

FILES, FOLDER, PATH, CAMERA = WAYS = (
    "Zip or files",
    "Upload a folder",
    "Folder on this computer",
    "Webcam, class by class",
)
FITS: dict[Fit, str] = {"stretch": "Stretch", "pad": "Pad", "crop": "Crop"}
ONE_FOLDER_A_CLASS = (
    "Put each class in a folder of its own, such as “cats” and “dogs”, or add a CSV of file names and labels."
)


@dataclass
class Found:
    source: object  # what it was found in, to tell when that changes
    survey: Survey
    previews: dict[Fit, list[Pixels]]
    labels: list[str]


def open_importer(purpose: str) -> None:
    # In the URL alone, so that the browser's Back button and any other page close it.
    st.query_params["bring"] = purpose


def close_importer() -> None:
    st.query_params.pop("bring", None)
    _forget_found()


def _forget_found() -> None:
    if found := st.session_state.pop("found", None):
        found.survey.close()


def importer(target: Dataset | None) -> None:
    """Makes a new dataset or, given a `target`, adds to it."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Add pictures" if target else "Bring your own pictures", anchor=False)
        st.button("Back", icon=":material/arrow_back:", on_click=close_importer)
    if target:
        text.say("They will join <b>{}</b>.", target.name)
    ways = [way for way in WAYS if way != PATH or visitor.is_host()]
    way = st.segmented_control("Where are they?", ways, default=FILES, required=True, key="way", bind="query-params")
    collection = Collection(target.name if target else "")
    with st.container(border=True):
        source, files, find = _choose_source(way, collection, target)
    if not source:
        return
    source = (source, target and target.name)

    found: Found | None = st.session_state.get("found")
    if found is None or found.source != source:
        _forget_found()
        try:
            with st.spinner("Looking through the files"):
                survey = find()
                found = st.session_state["found"] = Found(source, survey, *fit_previews(survey))
        except VisionLabError as error:
            text.notice(str(error), "To try other files, first take these away with their ✕." if files else "")
            return

    with st.card("What was found"):
        fit = _describe(found, target)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            hint = files[0].name if files else st.session_state.get("path", "") if way == PATH else ""
            name = target.name if target else _ask_name(hint)
            if not st.button("Add them" if target else "Import", type="primary", icon=":material/download:"):
                return
    name = name if target else free_name(name)
    if way == PATH:  # the folder may have changed while the user looked
        found.survey.close()
        found.survey = find()
    survey = st.session_state.pop("found").survey

    def work(report: Report) -> str:
        with closing(survey):
            dataset = add_survey(survey, name, report) if target else import_survey(survey, name, fit, report)
        if way == CAMERA:
            collection.clear()
        return dataset.name

    selection.select(job=ImportJob(work).id)
    uploads.release(files)
    st.rerun()


def _ask_name(hint: str) -> str:
    ending = name_ending()
    taken, most = [name.removesuffix(ending) for name in dataset_names()], MAX_NAME_LENGTH - len(ending)
    return st.text_input("Name", suggest_name(hint, taken)[:most], most, width=320)


def watch_import(job: ImportJob) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Importing", anchor=False)
        st.button("Cancel", icon=":material/close:", on_click=job.cancel)
    _poll(job)


@st.fragment(run_every=0.4)
def _poll(job: ImportJob) -> None:
    if not job.running:
        st.rerun()
    text.activity(job.activity)


def _choose_source(
    way: str, collection: Collection, target: Dataset | None
) -> tuple[object, Any, Callable[[], Survey]]:
    """Something that stands for the source, or None; the uploads in it; and how to look through it."""
    if way == CAMERA:
        collector(collection, target.classes if target else ())
        classes = collection.classes()
        return classes if len(classes) >= (1 if target else 2) else None, [], collection.survey

    if way == PATH:
        typed = st.text_input("Path of a folder, zip, tar or CSV", key="path", placeholder="~/Pictures/birds")
        st.caption(f"{ONE_FOLDER_A_CLASS} This is the quickest way for large sets. Your files are only read.")
        encoding = _encoding()
        path = typed.strip().strip("\"'")  # as "Copy as path" leaves it
        return (
            path and (path, encoding),
            [],
            lambda: survey_source(given_path(path), encoding, adding=bool(target)),
        )

    if way == FOLDER:
        files = st.file_uploader(
            "A folder of pictures",
            accept_multiple_files="directory",
            max_upload_size=uploads.most_megabytes(),
            key=uploads.uploader_key("folder"),
        )
        st.caption(f"{ONE_FOLDER_A_CLASS} Use the button: dragging a folder in loses the names inside it.")
    else:
        label = "A zip or tar, pictures with a CSV, or the files of MNIST or CIFAR-10"
        label = label if visitor.is_host() else "A zip, or pictures with a CSV"
        files = st.file_uploader(
            label,
            accept_multiple_files=True,
            max_upload_size=uploads.most_megabytes(),
            key=uploads.uploader_key("files"),
        )
        st.caption(f"{ONE_FOLDER_A_CLASS} {uploads.where_they_go()}")
    encoding = _encoding()
    source = files and (encoding, *(file.file_id for file in files))
    return source, files, lambda: survey_source([(file.name, file) for file in files], encoding, adding=bool(target))


def _encoding() -> str:
    with st.expander("Names look wrong?", type="compact"):
        hint = "Old archives and spreadsheets do not say which alphabet their names are in."
        return st.selectbox("Encoding", text.ENCODINGS, format_func=text.ENCODINGS.__getitem__, help=hint, width=320)


def _describe(found: Found, target: Dataset | None) -> Fit:
    survey = found.survey
    counts = counted(len(survey.items), "picture"), counted(len(survey.classes), "class")
    text.say("<b>{}</b> in <b>{}</b>: {}.", *counts, some_of(shortened(survey.classes), 10), look="lead")
    if survey.skipped:
        first = survey.skipped[0]
        text.say(
            "{} will be skipped, such as {} ({}).",
            counted(len(survey.skipped), "file"),
            first.file,
            first.reason,
        )
    for note in survey.notes:
        text.say("{}", note)
    fit: Fit = "stretch"
    if target is None and len(found.previews) > 1:
        hint = "Stretch and Pad keep the whole picture. Crop keeps its proportions and cuts off the edges."
        fit = st.segmented_control(
            "Pictures of another shape",
            list(FITS),
            default=fit,
            required=True,
            format_func=FITS.__getitem__,
            help=hint,
        )
    gallery(found.previews[fit], list(map(Caption, found.labels)), key="fit-preview", size=110)
    return fit
