"""The model that Inside is looking into, and what it saw last, kept for the session."""

from typing import TYPE_CHECKING

import numpy as np
import streamlit as st

from pages.widgets.models import classifier_of, shelf
from vision_core import Run
from vision_core.data.dataset import Pixels

if TYPE_CHECKING:
    from vision_core.analysis.probe import Probe, Sight


def probe_of(run: Run) -> "Probe":
    classifier = classifier_of(run)
    probe: Probe | None = shelf().get("probe")
    if probe is None or probe.classifier is not classifier:
        with st.spinner("Loading the model"):
            from vision_core.analysis import probe as probing  # imports torch

            probe = probing.Probe(classifier)
        shelf().update(probe=probe, sight=None)
    return probe


def sight_of(run: Run, picture: Pixels) -> "Sight":
    probe = probe_of(run)
    last: tuple[Pixels, Sight] | None = shelf().get("sight")
    if last is None or not np.array_equal(last[0], picture):
        with st.spinner("Covering each part of the picture in turn"):
            last = shelf()["sight"] = picture, probe.look(picture)
    return last[1]
