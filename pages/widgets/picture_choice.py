"""The four ways to show a model one picture."""

import base64
import random
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import streamlit as st

from pages.widgets import uploads, visitor
from pages.widgets.components import component
from pages.widgets.gallery import Caption, gallery
from vision_core.data.dataset import Dataset, Frame, Pixels
from vision_core.data.pictures import UnreadableError, read_picture
from vision_core.models.blueprint import Preprocessing
from vision_core.models.ink import is_on_black

DRAW, TEST, UPLOAD, CAMERA = WAYS = ("Draw", "Test picture", "Upload", "Camera")
PREVIEW = Frame(height=400, width=400, channels=3, fit="pad")


@dataclass(frozen=True)
class Question:
    picture: bytes | Pixels | None  # a file, or one of the dataset's; None until there is one
    prompt: str = ""  # what to do until then
    label: str | None = None


def choose_picture(dataset: Dataset, preprocessing: Preprocessing) -> Question:
    first = DRAW if preprocessing.ink else TEST
    way = st.segmented_control(
        "Where the picture comes from",
        WAYS,
        default=first,
        required=True,
        key=f"way-from-{first}",
        persist_state="session",
        label_visibility="collapsed",
    )
    if way == DRAW:
        return Question(_drawing(dataset, preprocessing), "Draw on the pad, and the answer appears here.")
    if way == UPLOAD:
        return Question(_upload(), "Upload a picture, and the answer appears here.")
    if way == CAMERA:
        frame = _camera_frame()
        if (st.session_state.get("viewer") or {}).get("absent"):
            return Question(_upload(), "Upload a picture, and the answer appears here.")
        return Question(frame, "Turn on the camera and hold something up to it.")
    return _test_picture(dataset)


def _drawing(dataset: Dataset, preprocessing: Preprocessing) -> bytes | None:
    # Ink is redrawn to suit the model. Any other drawing is taken as it is, so the pad matches the pictures.
    typical = np.median(dataset.pictures(dataset.showcase("train", 9)), axis=0).astype(np.uint8)
    chalk = preprocessing.ink is None and is_on_black(typical)
    look = {"paper": "black", "ink": "white", "width": 26} if chalk else {"paper": "white", "ink": "black", "width": 14}
    drawing = component("pad")(key=f"pad-{look['paper']}", data=look, on_drawing_change=lambda: None).get("drawing")
    return base64.b64decode(drawing) if drawing else None


def _upload() -> bytes | None:
    label = "One of your own pictures." + " It stays on this computer." * visitor.is_host()
    upload = st.file_uploader(label, max_upload_size=uploads.most_megabytes(), key="own-picture")
    if upload is None:
        return None
    with suppress(UnreadableError):  # the answer says why
        gallery([read_picture(upload.getvalue(), PREVIEW)[0]], [Caption()], key="uploaded", size=140, fill=True)
    return upload.getvalue()


def _camera_frame() -> bytes | None:
    # The camera sends the next frame once it is told that this one has been answered.
    frame = (st.session_state.get("viewer") or {}).get("frame")
    data = {"live": True, "answered": frame["number"] if frame else 0}
    component("camera")(key="viewer", data=data, on_frame_change=lambda: None, on_absent_change=lambda: None)
    return base64.b64decode(frame["picture"]) if frame else None


def _test_picture(dataset: Dataset) -> Question:
    test, key = dataset.indices("test"), f"picture-of-{dataset.name}"

    def pick_at_random() -> None:
        st.session_state[key] = random.randint(1, len(test))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.number_input("One of the test pictures", 1, len(test), key=key, persist_state="session", width=190)
        st.button("Pick at random", icon=":material/casino:", on_click=pick_at_random)
    index = test[number - 1 : number]
    picture, label = dataset.pictures(index), dataset.classes[dataset.labels[index[0]]]
    gallery(picture, [Caption(label)], key="test-picture", size=140, fill=True)
    return Question(picture, label=label)
