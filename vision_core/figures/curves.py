"""Learning curves, live and finished."""

import math
from typing import Literal

from vision_core.figures.style import BLUE, GREY, ORANGE, Figure, figure, title
from vision_core.runs.records import Progress

Measure = Literal["accuracy", "loss"]
Along = Literal["epoch", "step"]

AXES: dict[Along, tuple[str, str]] = {
    "epoch": ("Epochs (rounds of training)", ".1f"),
    "step": ("Steps (one batch of pictures each)", ",d"),
}
ROUND_NUMBERS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)
# With room for all of a longer run, its curve would be squeezed against the axis for too long.
SHORT_RUN_SECONDS = 30


def learning_curve(
    progress: Progress, measure: Measure, chosen_step: int | None = None, along: Along = "epoch"
) -> Figure:
    checks = progress.checks
    # The tick is the leg in progress, so the training line grows smoothly towards the next check.
    trained = [point for point in (*checks, progress.tick) if point and point.train_loss is not None]
    digits = ".1%" if measure == "accuracy" else ".3f"
    axis, places = AXES[along]
    hover = f"%{{y:{digits}}} at {along} %{{x:{places}}}"
    traces: list[Figure] = [
        {
            "type": "scatter",
            "name": "Training",
            "x": [getattr(point, along) for point in trained],
            "y": [getattr(point, f"train_{measure}") for point in trained],
            "mode": "lines",
            "line": {"color": ORANGE, "width": 2.5, "dash": "dot"},
            "hovertemplate": hover,
        },
        {
            "type": "scatter",
            "name": "Validation",
            "x": [getattr(check, along) for check in checks],
            "y": [getattr(check, f"validation_{measure}") for check in checks],
            "mode": "lines+markers" if len(checks) <= 60 else "lines",
            "line": {"color": BLUE, "width": 2.5},
            "marker": {"size": 6},
            "hovertemplate": hover,
        },
    ]
    traces += [
        {
            "type": "scatter",
            "name": "Model kept",
            "x": [getattr(check, along)],
            "y": [getattr(check, f"validation_{measure}")],
            # Named where it stands: a third entry would wrap the legend out of its fixed margin.
            "showlegend": False,
            "mode": "markers+text",
            "text": ["Model kept"],
            "textposition": ("bottom" if measure == "accuracy" and check.validation_accuracy > 0.3 else "top")
            + (" left" if 2 * check.step > checks[-1].step else " right"),
            "marker": {"symbol": "star", "size": 18, "color": BLUE, "line": {"color": GREY, "width": 1}},
            "cliponaxis": False,
            "hovertemplate": hover,
        }
        for check in checks
        if check.step == chosen_step
    ]
    y = {"tickformat": ".0%", "range": [0, 1.03]} if measure == "accuracy" else {"rangemode": "tozero"}
    x = title(axis) | {"rangemode": "nonnegative"}
    # Fixed margins spare Plotly a second layout at each update of the live view.
    fixed, margin = {"automargin": False}, {"l": 52, "r": 16, "t": 36, "b": 56, "autoexpand": False}
    return figure(traces, 280, x | fixed, y | fixed, uirevision=along, showlegend=True, margin=margin)


def growing_curve(progress: Progress, measure: Measure) -> Figure:
    """With room to grow into, so that most updates leave the axes alone and cost half as much to draw."""
    curve = learning_curve(progress, measure)
    brisk = [check for check in progress.checks if check.stage == 0 and check.seconds < SHORT_RUN_SECONDS * check.done]
    ends = [check.epoch / check.done for check in brisk]
    end = max([*ends, *(x for line in curve["data"] for x in line["x"])], default=0) or 1
    unit = 10 ** math.floor(math.log10(end))
    room = {"xaxis": next(number * unit for number in ROUND_NUMBERS if number >= round(end / unit, 9))}
    if measure == "loss":
        room["yaxis"] = 1.05 * max((y for line in curve["data"] for y in line["y"]), default=1)
    for axis, most in room.items():
        curve["layout"][axis]["autorangeoptions"] = {"include": [0, most]}
    return curve
