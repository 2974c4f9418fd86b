"""Did my change help, or was that luck?"""

import streamlit as st

from pages.widgets.compare.section import compare_section
from pages.widgets.sweeps import sweeps_section

SECTIONS = {
    "Compare runs": compare_section,
    "Try many settings": sweeps_section,
}

st.title("Compare", anchor=False)
for tab, section in zip(st.tabs(list(SECTIONS), key="tab", bind="query-params"), SECTIONS.values(), strict=True):
    if tab.open:
        with tab:
            section()
