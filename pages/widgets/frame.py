"""What surrounds every page: its looks, its selection and its last word on errors."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from pages.widgets import selection, text
from pages.widgets.components import STATIC
from pages.widgets.server import worker
from vision_core import VisionLabError, workspace


@contextmanager
def around_page() -> Iterator[None]:
    # A Material icon here would be fetched from Google.
    st.set_page_config(page_icon=STATIC / "icon.svg", layout="wide")
    st.logo(STATIC / "logo.svg", size="large")
    st.html(STATIC / "page.css")
    worker.keep_alive()
    selection.follow_url()
    try:
        yield
    except (VisionLabError, OSError) as error:
        show_error(error)


def show_error(error: Exception) -> bool:
    if isinstance(error, VisionLabError):
        text.notice(str(error))
    elif isinstance(error, OSError):
        text.notice(workspace.explain_os_error(error))
    else:
        text.notice("Something went wrong on this page. Refresh it to try again; the terminal shows details.")
    return True
