"""What surrounds every page: its looks, its selection and its last word on errors."""

import streamlit as st

from pages.widgets import selection, text, visitor
from pages.widgets.components import STATIC
from pages.widgets.server import worker
from vision_core import VisionLabError


def dress() -> None:
    """Call this before `st.navigation`, or the browser fetches the page's own icon from Google."""
    st.set_page_config(page_icon=STATIC / "icon.svg", layout="wide")
    st.logo(STATIC / "logo.svg", size="large")
    st.html(STATIC / "page.css")
    st.container(key="one-click").html(STATIC / "one_click.html", unsafe_allow_javascript=True)


def show(page: st.Page) -> None:
    worker.keep_alive()
    # A tab that is left open can come back with another person's ticket.
    if st.session_state.setdefault("visitor", visitor.me()) != visitor.me():
        st.session_state.clear()
    selection.follow_url()
    if page.url_path != "train":
        st.session_state.pop("watching", None)
    with text.explained():
        page.run()


def show_error(error: Exception) -> bool:
    """For what `text.explained` does not see: errors in callbacks, and faults of our own."""
    with text.explained():
        if isinstance(error, VisionLabError | OSError):
            raise error
        text.notice("Something went wrong on this page. Refresh it to try again; the terminal shows details.")
    return True
