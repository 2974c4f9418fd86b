"""What do my pictures look like?"""

import streamlit as st

from pages.widgets import selection, text
from pages.widgets.chart import chart
from pages.widgets.gallery import Caption, gallery, one_page
from pages.widgets.navigation import go_to
from vision_core.data.dataset import PARTS
from vision_core.figures.classes import MOST_BARS, class_balance

PER_PAGE = 36

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Data", anchor=False)
    dataset = selection.pick_dataset()
    if st.button("Train on these", type="primary", icon=":material/play_arrow:"):
        selection.select(run=None)
        go_to("train")

height, width, channels = dataset.shape
text.say(
    "<b>{}</b> in <b>{} classes</b>, each {} × {} pixels, in {}.",
    text.count(len(dataset.labels), "picture"),
    len(dataset.classes),
    width,
    height,
    "grey" if channels == 1 else "colour",
    look="lead",
)
text.say("{} {}", dataset.info.description, dataset.info.credit)
with st.grid(3, min_column_width=160):
    for part in PARTS:
        count = f"{len(dataset.indices(part)):,}"
        st.metric(f"{text.PART_NAMES[part]} pictures", count, help=text.GLOSSARY[part], border=True)

with st.card("The pictures"):
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        label = st.selectbox(
            "Class",
            range(len(dataset.classes)),
            index=None,
            format_func=dataset.classes.__getitem__,
            placeholder="All classes",
            key=f"class-of-{dataset.name}",
            width=240,
        )
        choice = st.segmented_control(
            "Part", ["All", *text.PART_NAMES.values()], default="All", required=True, key="part"
        )
        indices = dataset.indices(
            next((part for part in PARTS if text.PART_NAMES[part] == choice), None), label
        )
        st.text(text.count(len(indices), "picture"), width="stretch", text_alignment="right")
    above = st.container()
    shown = one_page(indices, PER_PAGE, key=f"page-{dataset.name}-{label}-{choice}")
    with above:
        captions = [Caption(dataset.classes[label]) for label in dataset.labels[shown]]
        gallery(dataset.pictures(shown), captions, key="pictures", size=80)

counts = dataset.class_counts()
balance = f"Classes have from {counts.min():,} to {counts.max():,} pictures."
if counts.min() == counts.max():
    balance = f"Every class has {text.count(counts.max(), 'picture')}, so none is favoured."
if len(counts) > MOST_BARS:
    balance += " The biggest and the smallest are shown."
with st.card("Class balance", caption=balance, help="A model leans towards the classes that it sees most."):
    chart(class_balance(dataset), key="balance", alt=f"Pictures in each class. {balance}")
