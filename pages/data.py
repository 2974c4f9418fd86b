"""What do my pictures look like, and is anything wrong with them?"""

import streamlit as st

from pages.widgets import selection, text
from pages.widgets.chart import chart
from pages.widgets.classics import classics_row
from pages.widgets.dataset_cards import checks_card, edit_menu, last_change, paged_pictures, receipt_card
from pages.widgets.importer import close_importer, importer, open_importer, watch_import
from pages.widgets.navigation import go_to
from vision_core import dataset_names, open_dataset
from vision_core.data.access import may_edit
from vision_core.data.dataset import ASIDE, PARTS
from vision_core.data.jobs import find_job
from vision_core.data.names import counted
from vision_core.figures.classes import MOST_BARS, class_balance

PER_PAGE = 36

if job := find_job(st.session_state.get("job", "")):
    if job.running:
        watch_import(job)
        st.stop()
    if job.problem:
        text.notice(job.problem, "Nothing was changed.")
    else:
        selection.select(dataset=job.dataset)
        st.query_params.pop("bring", None)
        st.session_state["imported"] = job.dataset
        if st.query_params.get("then") == "train":
            selection.select(job=None, run=None)
            go_to("train")
selection.select(job=None)
st.query_params.pop("then", None)
bring, selected = st.query_params.get("bring"), st.session_state.get("dataset", "")
if bring == "new" or (bring == "more" and selected in dataset_names()):
    target = open_dataset(selected) if bring == "more" else None
    if target is None or may_edit(target.folder):
        importer(target)
        st.stop()
    text.notice("Only the host can add to this dataset.", "Press Bring your own to make one that is yours.")
close_importer()

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Data", anchor=False)
    dataset = selection.pick_dataset()
    st.button("Bring your own", icon=":material/upload:", on_click=open_importer, args=("new",))
    if st.button("Train on these", type="primary", icon=":material/play_arrow:"):
        selection.select(run=None)
        go_to("train")
classics_row()

height, width, channels = dataset.shape
with st.container(horizontal=True, vertical_alignment="center"):
    text.say(
        "<b>{}</b> in <b>{}</b>, kept at {} × {} pixels, in {}.",
        counted(len(dataset.labels), "picture"),
        counted(len(dataset.classes), "class"),
        width,
        height,
        "grey" if channels == 1 else "colour",
        look="lead",
    )
    if may_edit(dataset.folder):
        st.button("Add pictures", icon=":material/add:", on_click=open_importer, args=("more",))
        edit_menu(dataset)
if dataset.info.description:
    text.say("{} {}", dataset.info.description, dataset.info.credit)
if may_edit(dataset.folder):
    last_change(dataset)
receipt_card(dataset, fresh=st.session_state.get("imported") == dataset.name)
aside = int((dataset.rows["part"] == ASIDE).sum())
with st.grid(4 if aside else 3, min_column_width=160):
    for part in PARTS:
        count = f"{len(dataset.indices(part)):,}"
        st.metric(f"{text.PART_NAMES[part]} pictures", count, help=text.GLOSSARY[part], border=True)
    if aside:
        st.metric("Set aside", f"{aside:,}", help="Unused, because a copy of each is in another part.", border=True)

checks_card(dataset)

with st.card("The pictures"):
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        name = st.selectbox("Class", dataset.classes, None, placeholder="All classes", key="class", width=240)
        parts = {text.PART_NAMES[part]: part for part in PARTS}
        choice = st.segmented_control("Part", ["All", *parts], default="All", required=True, key="part")
        if name is None:
            indices = dataset.showcase(parts.get(choice))
        else:
            indices = dataset.indices(parts.get(choice), dataset.classes.index(name))
        st.text(counted(len(indices), "picture"), width="stretch", text_alignment="right")
    paged_pictures(dataset, indices, PER_PAGE, key="pictures", view=f"{name}-{choice}")

counts = dataset.class_counts()
balance = f"Classes have from {counts.min():,} to {counts.max():,} pictures."
if counts.min() == counts.max():
    balance = f"Every class has {counted(counts.max(), 'picture')}, so none is favoured."
if len(counts) > MOST_BARS:
    balance += f" {MOST_BARS} are shown, the biggest and the smallest among them."
with st.card("Class balance", caption=balance, help="A model leans towards the classes that it sees most."):
    chart(class_balance(dataset), key="balance", alt=f"Pictures in each class. {balance}")
