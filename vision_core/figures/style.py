"""The one palette and the one Plotly style.

Figures are plain Plotly dictionaries: a live chart is built several times a second, and validating a
`plotly.graph_objects.Figure` each time would take that work from the training.
"""

import html
from collections.abc import Sequence
from typing import Any

Figure = dict[str, Any]

# Blue against orange stays distinct in every common kind of colour blindness, on light and on dark.
BLUE = "#2B83D6"
ORANGE = "#E08A00"
GREY = "#8A93A3"
GRID = "rgba(138, 147, 163, 0.22)"
CLEAR = "rgba(0, 0, 0, 0)"
# No ten colours suit every eye, so a chart that uses these gives each class a shape and a name as well.
CLASS_COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8E6BD9", "#B5B021", "#9C6B4E", GREY)

MAX_LABEL_LENGTH = 22


def figure(traces: list[dict[str, Any]], height: int, x: Figure, y: Figure, **layout: Any) -> Figure:
    """Text colour and font are left to whoever shows the figure, who knows the theme."""
    axis = {"gridcolor": GRID, "zeroline": False, "automargin": True, "ticks": "", "ticklabelstandoff": 6}
    return {
        "data": traces,
        "layout": {
            "height": height,
            "margin": {"l": 8, "r": 16, "t": 32, "b": 8},
            "paper_bgcolor": CLEAR,
            "plot_bgcolor": CLEAR,
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
            "hovermode": "closest",
            "xaxis": axis | x,
            "yaxis": axis | y,
            **layout,
        },
    }


def title(text: str) -> Figure:
    return {"title": {"text": text, "standoff": 10, "font": {"size": 14}}}


def literal(text: str) -> str:
    """A user's text, which Plotly would otherwise read as markup."""
    return html.escape(text, quote=False)


def shortened(names: Sequence[str]) -> list[str]:
    """A long name loses its middle. Names that would then look the same are shown from where they part."""
    half = MAX_LABEL_LENGTH // 2
    labels = [name if len(name) <= MAX_LABEL_LENGTH else f"{name[:half]}…{name[1 - half :]}" for name in names]
    for label in dict.fromkeys(labels):
        alike = {place: names[place] for place, other in enumerate(labels) if other == label}
        if len(set(alike.values())) > 1:
            first, last = min(alike.values()), max(alike.values())
            shared = first[: max(end for end in range(len(first) + 1) if first[:end] == last[:end])]
            start = max(shared.rfind(" ") + 1, len(shared) - half // 2)
            for place, rest in zip(alike, shortened([f"…{name[start:]}" for name in alike.values()]), strict=True):
                labels[place] = rest
    return labels


def class_axis(names: Sequence[str], *, downwards: bool = False) -> Figure:
    """Classes sit at 0, 1, 2 and so on, so a name such as 007 is never taken for a number."""
    span = [-0.5, len(names) - 0.5]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": list(map(literal, shortened(names))),
        "range": span[::-1] if downwards else span,
        "showgrid": False,
        "fixedrange": True,
    }
