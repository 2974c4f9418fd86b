"""Gathering pictures class by class, from the webcam and from uploads."""

import base64
from contextlib import suppress
from pathlib import Path

import streamlit as st

from pages.widgets import text, uploads
from pages.widgets.components import component
from pages.widgets.gallery import Caption, gallery
from vision_core.data.collection import Collection
from vision_core.data.dataset import Frame, Pixels
from vision_core.data.names import counted, folder_name
from vision_core.data.pictures import UnreadableError, read_picture

THUMBNAIL = Frame(height=100, width=100, channels=3, fit="crop")
SHOWN = 5


def collector(collection: Collection, known_classes: tuple[str, ...]) -> None:
    grid = st.grid(2, min_column_width=330)
    with grid.cell():
        label = st.selectbox(
            "Class",
            list(dict.fromkeys([*collection.classes(), *known_classes])),
            index=None,
            accept_new_options=True,
            placeholder="Type a name, such as Mug, and press Enter",
            help="One kind of thing that the model should learn. You need at least two.",
            key="collecting",
        )
        camera = component("camera")(key="camera", data={"label": label}, on_recorded_change=lambda: None)
        if recorded := camera.get("recorded"):
            collection.add(recorded["label"], (("webcam", base64.b64decode(frame)) for frame in recorded["frames"]))
            st.rerun()
        files = st.file_uploader(
            "Or upload pictures of this class",
            accept_multiple_files=True,
            disabled=not label,
            max_upload_size=uploads.most_megabytes(),
            key=uploads.uploader_key("class-files"),
        )
        if label and files:
            with text.explained():
                collection.add(label, ((file.name, file.getvalue()) for file in files))
                uploads.release(files)
                st.rerun()

    with grid.cell():
        classes = collection.classes()
        for name, paths in classes.items():
            with st.container(border=True, gap="xsmall"):
                with st.container(horizontal=True, vertical_alignment="center"):
                    text.say("<b>{}</b>: {}", name, counted(len(paths), "picture"))
                    key = folder_name(name)
                    st.button("Discard", type="tertiary", on_click=collection.drop, args=(name,), key=f"drop-{key}")
                latest = _thumbnails(paths[-SHOWN:])
                gallery(latest, [Caption(alt=name)] * len(latest), key=f"collected-{key}", size=52)
        if len(classes) == 1 and not known_classes:
            st.write("A model needs two classes to tell apart. Type the name of another under **Class**.")
        st.caption(
            "Collect 20 or more pictures of each class. Change the angle, the distance and the background as you "
            "go: frames that look the same count as one."
        )


def _thumbnails(paths: list[Path]) -> list[Pixels]:
    thumbnails = []
    for path in paths:
        with suppress(UnreadableError):  # the receipt will name it
            thumbnails.append(_thumbnail(path))
    return thumbnails


@st.cache_data(max_entries=200, show_spinner=False)
def _thumbnail(path: Path) -> Pixels:
    return read_picture(path.read_bytes(), THUMBNAIL)[0]
