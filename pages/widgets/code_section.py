"""The PyTorch code that would train a run."""

from functools import partial

import streamlit as st

from pages.widgets.navigation import link
from vision_core import Run
from vision_core.data.access import on_behalf
from vision_core.models.layer_code import Style, network_code
from vision_core.runs.script import pictures_name, script_name, script_pictures, training_script
from vision_core.training.plan import Plan

STYLES: dict[Style, str] = {"subclass": "Subclass", "sequential": "Sequential", "named": "Named Sequential"}
LARGEST_DOWNLOAD = 500 * 2**20


def code_section(run: Run, plan: Plan) -> None:
    blueprint = plan.blueprint
    if blueprint.pretrained:
        st.write("This model starts from a pretrained network. Train one **From scratch** to see all of its code.")
        link("train", "Train")
        return
    caption = "The same network, written in any of the three usual ways."
    with st.card("The network in PyTorch", caption=caption):
        style = st.segmented_control(
            "Style", list(STYLES), default="subclass", required=True, format_func=STYLES.__getitem__, key="code-style"
        )
        st.code(network_code(blueprint.layers, blueprint.layer_input, style), language="python")

    script = training_script(run, style)
    caption = f"{len(script.splitlines())} lines that need only PyTorch and NumPy. Save both files in one folder."
    with st.card("A script that trains it", caption=caption):
        size = blueprint.preprocessing
        weight = len(run.dataset().rows) * size.height * size.width * size.frame.channels
        with st.container(horizontal=True, vertical_alignment="center"):
            download = partial(st.download_button, icon=":material/download:", on_click="ignore")
            download("Download the script", script, script_name(run), "text/x-python", type="primary")
            if weight <= LARGEST_DOWNLOAD:
                label = f"Download its pictures, {max(1, round(weight / 1e6))} MB"
                download(label, on_behalf(partial(script_pictures, run)), pictures_name(run), "application/zip")
            else:
                st.caption(f"The pictures are too large for a browser. Run `vision-lab code {run.id} --out FOLDER`.")
        with st.expander("Read the script"):
            st.code(script, language="python")
