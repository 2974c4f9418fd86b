"""Vision Lab. Start it with `streamlit run streamlit_app.py`."""

import streamlit as st

from pages.widgets import frame, server
from pages.widgets.navigation import pages


def main() -> None:
    frame.dress()
    frame.show(st.navigation(pages(), position="top"))


# `streamlit run` looks for this very form of assignment.
app = st.App(
    main,
    lifespan=server.lifespan,
    routes=server.ROUTES,
    middleware=server.MIDDLEWARE,
    on_script_error=frame.show_error,
)
