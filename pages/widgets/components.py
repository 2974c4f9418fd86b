"""Inline components, whose scripts and styles are files in `static`."""

from pathlib import Path
from typing import Any

import streamlit as st

STATIC = Path(__file__).parent / "static"


@st.cache_resource(show_spinner=False)
def component(name: str, html: str, *, styled: bool) -> Any:
    return st.components.v2.component(
        name,
        html=html,
        js=read(f"{name}.js"),
        css=read(f"{name}.css") if styled else None,
        isolate_styles=styled,
    )


def read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
