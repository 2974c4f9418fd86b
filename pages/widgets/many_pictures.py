"""Classifying a folder, an archive or many uploads into a table and a CSV."""

import zlib
from contextlib import ExitStack

import pandas as pd
import streamlit as st

from pages.widgets import text, uploads, visitor
from pages.widgets.models import predictor_of
from vision_core import Run, VisionLabError
from vision_core.activity import Activity, Pace
from vision_core.data.names import counted, some_of
from vision_core.data.sources import Entry, entries_at, entries_of
from vision_core.runs.answers import Tally, tally
from vision_core.workspace import given_path

FILES, FOLDER, PATH = WAYS = ("Zip or files", "Upload a folder", "Folder on this computer")
MOST_ROWS = 5000


def many_pictures_card(run: Run) -> None:
    with st.card("Classify many pictures", caption="A whole folder or zip, into a table and a CSV.", key="many"):
        ways = WAYS if visitor.is_host() else (FILES, FOLDER)
        archive = "A zip or tar" if visitor.is_host() else "A zip"
        way = st.segmented_control("Where are they?", ways, default=FILES, required=True, key="many-way")
        path, files = "", []
        if way == PATH:
            typed = st.text_input("Path of a folder, zip or tar", key="many-path", placeholder="~/Pictures/new")
            path = typed.strip().strip("\"'")
        else:
            files = st.file_uploader(
                "A folder of pictures" if way == FOLDER else f"{archive}, or some pictures",
                accept_multiple_files="directory" if way == FOLDER else True,
                max_upload_size=uploads.most_megabytes(),
                key=uploads.uploader_key(f"many-{WAYS.index(way)}"),
            )
        model = run.id, run.outcome().step
        if st.button("Classify", type="primary", icon=":material/table_rows:"):
            st.session_state.pop("classified", None)
            with text.explained(), ExitStack() as archives:
                if path:
                    entries = entries_at(given_path(path), "utf-8", archives)
                elif files:
                    entries = entries_of([(file.name, file) for file in files], "utf-8", archives)
                else:
                    raise VisionLabError("Choose some pictures first.")
                st.session_state["classified"] = model, _classify(run, entries)
                uploads.release(files)
                st.rerun()
        made_with, done = st.session_state.get("classified", (None, None))
        if made_with == model:
            _show(done, run)


def _classify(run: Run, entries: list[Entry]) -> Tally:
    predictor, progress = predictor_of(run), st.empty()
    if entries:
        st.button("Cancel", icon=":material/close:")  # any click ends this run of the page

    def tell(activity: Activity) -> None:
        with progress.container():
            text.activity(activity)

    return tally(predictor.classify(entries, Pace(tell)), predictor.classifier.classes, keep=MOST_ROWS)


def _show(done: Tally, run: Run) -> None:
    count = done.count
    kinds = [f"{pictures:,} as “{name}”" for name, pictures in done.labels.most_common()]
    kinds = [f"{done.unfamiliar:,} unfamiliar"] * bool(done.unfamiliar) + kinds
    text.say("<b>{}</b> classified: {}.", counted(count, "picture"), some_of(kinds, 10) or "none", look="lead")
    if done.unfamiliar:
        text.say("For an unfamiliar picture the answer is only the closest class. Do not trust it.")
    if done.skipped:
        names = some_of([f"{note.file} ({note.reason})" for note in done.skipped])
        text.notice(f"{counted(len(done.skipped), 'file')} could not be read:", f"{names}. The CSV lists them too.")
    if count:
        confidence = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, step=0.001)
        rows = [(each.file, each.label, each.confidence, "unfamiliar" * each.unfamiliar) for each in done.first]
        table = pd.DataFrame(rows, columns=["File", "Answer", "Confidence", "Note"])
        st.dataframe(table, hide_index=True, column_config={"Confidence": confidence}, alt="Each file's answer")
    if count > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} are shown. The CSV has them all.")
    st.download_button(
        "Download the CSV",
        lambda: done.csv,
        # Downloads that are large and alike are told apart by their names.
        f"answers-{run.id}-{zlib.crc32(done.csv):08x}.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )
