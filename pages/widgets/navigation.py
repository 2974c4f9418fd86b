"""The pages, and the way from one to another."""

from pathlib import Path
from typing import NoReturn

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages.widgets import selection, visitor

PAGES = {
    "home": ("Home", ":material/home:"),
    "data": ("Data", ":material/photo_library:"),
    "train": ("Train", ":material/play_circle:"),
    "results": ("Results", ":material/insights:"),
    "try_it": ("Try it", ":material/touch_app:"),
    "compare": ("Compare", ":material/compare_arrows:"),
    "inside": ("Inside", ":material/layers:"),
    "lessons": ("Lessons", ":material/school:"),
}
HOST_PAGES = {"classroom": ("Class", ":material/qr_code_2:")}  # while the dashboard is shared


def pages() -> list[st.Page]:
    return list(map(page, PAGES | HOST_PAGES if visitor.is_sharing() and visitor.is_host() else PAGES))


def page(name: str) -> st.Page:
    title, icon = (PAGES | HOST_PAGES)[name]
    script = Path(__file__).parents[1] / f"{name}.py"
    return st.Page(script, title=title, icon=icon, url_path=name.replace("_", "-"), default=name == "home")


def go_to(name: str, **query: str) -> NoReturn:
    # A timer's tick that is already on its way would run after the new page, as the old one, and blank the screen.
    if context := get_script_run_ctx():
        context.fragment_storage.clear()
    st.switch_page(page(name), query_params=selection.in_url() | query)


def link(name: str, label: str) -> None:
    st.page_link(page(name), label=label, icon=":material/arrow_forward:", icon_position="right")
