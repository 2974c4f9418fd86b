"""Inline components, whose markup, scripts and styles are files in `static`."""

from pathlib import Path
from typing import Any

import streamlit as st

STATIC = Path(__file__).parent / "static"


@st.cache_resource(show_spinner=False)
def component(name: str, *, styled: bool = True) -> Any:
    return st.components.v2.component(
        name,
        html=_read(f"{name}.html"),
        js=_read(f"{name}.js") + _read("mount.js"),
        css=_read("controls.css") + _read(f"{name}.css") if styled else None,
        isolate_styles=styled,
    )


def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
