"""Labels that are probably wrong: find them, put them right, and train again."""

import numpy as np
import streamlit as st

from pages.widgets import text
from pages.widgets.gallery import Caption, editable_gallery, one_page, show_edited
from pages.widgets.run_controls import fresh_start, start
from pages.widgets.stale import refresh_if_deleted
from vision_core import Run
from vision_core.data.access import may_edit
from vision_core.data.edits import correct_labels
from vision_core.data.names import counted
from vision_core.runs.insight import OpenSuspects, kept, open_suspects, suspects
from vision_core.runs.store import draft_follow_up

PER_PAGE = 20
METHOD = "A picture is listed when the pictures most like it agree on another label. Test pictures are left out."


@st.fragment
def suspects_card(run: Run) -> None:
    refresh_if_deleted(run)
    with st.card("Labels that may be wrong", help=METHOD, key="suspects-card"), text.explained():
        plan = run.record().plan
        if plan and not plan.blueprint.pretrained and all(layer.kind != "conv" for layer in plan.blueprint.layers):
            st.caption("With no convolution, only raw pixels are compared. A run From scratch makes a better check.")
        if (found := kept(run, "suspects")) is None:
            offer = st.empty()
            with offer.container(horizontal=True, vertical_alignment="center"):
                st.markdown("A wrong label teaches a wrong lesson. The model can help to find them.", width="stretch")
                if not st.button("Check the labels", icon=":material/search:"):
                    return
            offer.empty()
            with text.working() as report:
                suspects(run, report)
            st.rerun()

        listed = open_suspects(run, found)
        if len(found) == 0:
            text.say("No training or validation picture stands out as wrongly labelled.")
        if listed.dealt_with:
            with st.container(horizontal=True, vertical_alignment="center"):
                text.say("You have dealt with <b>{} of {}</b>.", f"{listed.dealt_with:,}", f"{len(found):,}")
                if st.button(
                    "Train on the corrected labels", type="primary", icon=":material/replay:", help=fresh_start(run)
                ):
                    start(draft_follow_up(run, run.record().recipe))
        if len(listed.pictures):
            _review(listed, view=run.id)


def _review(listed: OpenSuspects, view: str) -> None:
    dataset, names = listed.dataset, listed.dataset.classes
    sentence = (
        "<b>{}</b> may belong to another class, the clearest first. Some will be merely hard, so look before you fix."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        text.say(sentence, counted(len(listed.pictures), "picture"))
        fixed = not may_edit(dataset.folder)
        hint = "Only the host can change this dataset." if fixed else None
        key = f"fix-all-{dataset.version}"
        with st.popover("Fix them all", icon=":material/done_all:", key=key, disabled=fixed, help=hint):
            st.write("Give every listed picture its suggested label, unseen? The Data page can undo it.")
            if st.button("Use every suggestion", type="primary"):
                labels = [names[label] for label in listed.suggestions]
                correct_labels(dataset.name, dict(zip(dataset.ids[listed.pictures].tolist(), labels, strict=True)))
                show_edited()
    above = st.container()
    places = one_page(np.arange(len(listed.pictures)), PER_PAGE, key=f"suspects-{view}")
    shown = listed.pictures[places]
    captions = [
        Caption(names[label], suggestion=names[suggestion])
        for label, suggestion in zip(dataset.labels[shown], listed.suggestions[places], strict=True)
    ]
    with above:
        editable_gallery(dataset, shown, captions, key="suspects", size=96)
