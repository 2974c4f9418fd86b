"""What do the layers see, and what code would build this?"""

from collections.abc import Callable

import streamlit as st

from pages.widgets.code_section import code_section
from pages.widgets.dataset_map import map_section
from pages.widgets.layers import layers_section
from pages.widgets.run_controls import pick_scored_run
from pages.widgets.sight import sight_section
from vision_core import Run
from vision_core.training.plan import Plan

# Only the open tab does its work.
SECTIONS: dict[str, Callable[[Run, Plan], None]] = {
    "Layers": layers_section,
    "One picture": sight_section,
    "Map": map_section,
    "Code": code_section,
}

run, record = pick_scored_run("Inside")
assert record.plan
for tab, section in zip(st.tabs(list(SECTIONS), key="view", bind="query-params"), SECTIONS.values(), strict=True):
    if tab.open:
        with tab:
            section(run, record.plan)
