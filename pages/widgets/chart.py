"""The one way that a Plotly figure reaches the page."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.widgets.components import component
from pages.widgets.text import GLOSSARY
from vision_core.figures.curves import Along, Measure
from vision_core.figures.style import Figure

LINES = (
    f"**Training:** {GLOSSARY['train']} Each point is an average over the steps since the one before."
    f"\n\n**Validation:** {GLOSSARY['validation']}"
)
CURVES: dict[Measure, str] = {"accuracy": "Higher is better", "loss": "Lower is better"}


def chart(
    figure: Figure | None,
    *,
    key: str,
    alt: str,
    on_pick: Callable[[Any], None] | None = None,
    on_select: Callable[[list[Any]], None] | None = None,
) -> None:
    """`on_pick` is given the custom data of a clicked point, and `on_select` that of the points in a lasso."""

    def tell(event: str, listener: Callable[[Any], None] | None) -> None:
        if listener and (value := st.session_state[key].get(event)) is not None:
            listener(value)

    # Plotly puts its styles in the document, where a shadow root would not see them.
    mount = component("chart", styled=False)
    mount(
        key=key,
        data={"figure": figure, "alt": alt},
        height=figure["layout"]["height"] if figure else "content",  # known before it is drawn, so nothing jumps
        on_picked_change=lambda: tell("picked", on_pick),
        on_selected_change=lambda: tell("selected", on_select),
    )


def preload_charts() -> None:
    """Have the browser load Plotly while the user reads, so that the first curve appears at once."""
    chart(None, key="preload", alt="")


def learning_curves(curve: Callable[[Measure], Figure], *, key: str, along: Along = "epoch") -> None:
    grid = st.grid(2, min_column_width=320)
    for measure, caption in CURVES.items():
        hint = f"{GLOSSARY[measure]}\n\n{LINES}"
        with grid.card(measure.capitalize(), caption=caption, help=hint):
            chart(curve(measure), key=f"{key}-{measure}", alt=f"Training and validation {measure}, {along} by {along}")
