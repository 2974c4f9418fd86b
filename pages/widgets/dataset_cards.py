"""The Data page's account of a dataset: its receipt, its checks, and the edits to its classes."""

import time

import streamlit as st

from pages.widgets import selection, text, visitor
from pages.widgets.gallery import Caption, editable_gallery, one_page
from vision_core import rename_classes, undo
from vision_core.data.checks import findings
from vision_core.data.dataset import Dataset, Indices
from vision_core.data.items import FileNote
from vision_core.data.limits import MAX_NAME_LENGTH
from vision_core.data.names import counted, is_garbled, mend
from vision_core.data.receipts import latest_receipt

DOUBLE_CLICK_SECONDS = 0.7
PLACES = (*text.PART_NAMES.values(), "Set aside")


def paged_pictures(
    dataset: Dataset, indices: Indices, per_page: int, *, key: str, view: str, parts: bool = False
) -> None:
    above = st.container()
    shown = one_page(indices, per_page, key=f"{key}-{dataset.name}-{view}")
    captions = [Caption(dataset.classes[row["label"]], note=PLACES[row["part"]] * parts) for row in dataset.rows[shown]]
    with above:
        editable_gallery(dataset, shown, captions, key=key, size=80)


def last_change(dataset: Dataset) -> None:
    if dataset.info.undo_to is not None:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            text.say(
                "Last change: {}. Earlier runs keep the pictures and labels that they used.",
                dataset.info.change,
            )
            pressed = st.button("Undo", icon=":material/undo:", key=f"undo-{dataset.name}-{dataset.version}")
            # The next Undo appears in the same spot, in time for the second half of a double click.
            if pressed and time.monotonic() > st.session_state.get("undone-at", 0) + DOUBLE_CLICK_SECONDS:
                undo(dataset.name)
                st.session_state["undone-at"] = time.monotonic()
                st.rerun()


def receipt_card(dataset: Dataset, *, fresh: bool) -> None:
    if (receipt := latest_receipt(dataset)) is None:
        return
    tally = f"{len(receipt.files):,} read, {len(receipt.repaired):,} repaired, {len(receipt.skipped):,} skipped"
    details = st.expander(
        f"Import receipt: {tally}",
        expanded=fresh and bool(receipt.notes or receipt.skipped),
        icon=":material/receipt_long:",
        key=f"receipt-{fresh}",
        on_change="rerun",
    )
    if not details.open:
        return
    with details:
        for note in receipt.notes:
            text.say("{}", note)
        if any(map(is_garbled, dataset.classes)):
            _mend_names(dataset)
        _file_table("Why it was skipped", receipt.skipped)
        if receipt.repaired:
            with st.expander(f"{counted(len(receipt.repaired), 'picture')} repaired", type="compact"):
                _file_table("Repair", receipt.repaired)
        if not receipt.skipped:
            st.write("No file was left out.")


def checks_card(dataset: Dataset) -> None:
    found = findings(dataset)
    with st.card("Checks", help="Uneven and tiny classes, copies, pictures under two labels, and leaks between parts."):
        if not found:
            st.markdown(":material/check_circle: Nothing looks wrong.")
        for number, finding in enumerate(found):
            words, button = st.columns([3, 1], vertical_alignment="center")
            with words:
                if finding.kind == "untrainable":
                    text.notice(finding.message, finding.advice)
                else:
                    text.say("<b>{}</b> {}", finding.message, finding.advice)
            key = f"{finding.kind}-{number}" if finding.kind == "tiny" else finding.kind
            if len(finding.pictures) and button.toggle("Show pictures", key=f"show-{key}"):
                paged_pictures(dataset, finding.pictures, 24, key=f"finding-{key}", view="", parts=True)


def edit_menu(dataset: Dataset) -> None:
    key = f"{dataset.name}-{dataset.version}"
    with st.popover("Edit", icon=":material/edit:", key=f"edit-{key}"):
        with st.form(f"rename-{key}", border=False, width=380):
            old = st.selectbox("Rename or merge a class", dataset.classes, key=f"old-{key}")
            hint = "To merge, type the name of another class."
            new = st.text_input("New name", max_chars=MAX_NAME_LENGTH, placeholder=hint, help=hint, key=f"new-{key}")
            if st.form_submit_button("Rename class", type="primary"):
                with text.explained():
                    rename_classes(dataset.name, {old: new.strip()})
                    st.rerun()
        st.divider()
        runs = sum(bool(item.record and item.record.dataset == dataset.name) for item in visitor.runs())
        along = f" and its {counted(runs, 'run')}" if runs else ""
        sure = st.checkbox(f"Delete this dataset{along}, for good", key=f"sure-{dataset.name}")
        if st.button("Delete dataset", disabled=not sure, icon=":material/delete:", key=f"delete-{key}") and sure:
            with text.explained():
                visitor.delete_dataset(dataset.name)
                selection.select(dataset=None, run=None)
                st.rerun()


def _mend_names(dataset: Dataset) -> None:
    garbled = list(filter(is_garbled, dataset.classes))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        encoding = st.selectbox(
            "Read the names as", list(text.ENCODINGS)[2:], format_func=text.ENCODINGS.__getitem__, width=320
        )
        names = {name: mend(name, encoding) for name in garbled}
        if st.button("Use these names"):
            rename_classes(dataset.name, names)
            st.rerun()
    st.text(", ".join(list(names.values())[:10]))


def _file_table(title: str, notes: tuple[FileNote, ...]) -> None:
    if notes:
        rows = [{"File": note.file, title: note.reason} for note in notes]
        st.dataframe(rows, height="auto" if len(rows) <= 5 else 230, alt=title)
