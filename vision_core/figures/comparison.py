"""Several runs in one chart. Each has a letter, with its own colour, line and marker."""

from collections.abc import Mapping, Sequence
from typing import Literal

from vision_core.analysis.scores import ClassScore
from vision_core.figures.curves import AXES, Measure
from vision_core.figures.style import CLASS_COLOURS, GREY, Figure, class_axis, figure, literal, title
from vision_core.runs.records import Progress

Along = Literal["step", "seconds"]

LETTERS = "ABCDEF"
COLOURS = dict(zip(LETTERS, CLASS_COLOURS, strict=False))
DASHES = dict(zip(LETTERS, ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot"), strict=True))
SYMBOLS = dict(zip(LETTERS, ("circle", "diamond", "square", "triangle-up", "x", "triangle-down"), strict=True))
MOST_CLASSES = 15


def overlaid_curves(runs: Mapping[str, Progress], measure: Measure, along: Along) -> Figure:
    axis, places = AXES["step"] if along == "step" else ("Seconds since the run began", ".1f")
    digits = ".1%" if measure == "accuracy" else ".3f"
    # The untrained model's score would squeeze the part in which runs differ into a sliver.
    curves = {letter: progress.checks[1:] for letter, progress in runs.items()}
    traces = [
        {
            "type": "scatter",
            "name": letter,
            "x": [getattr(check, along) for check in checks],
            "y": [getattr(check, f"validation_{measure}") for check in checks],
            "mode": "lines+markers" if len(checks) <= 40 else "lines",
            "line": {"color": COLOURS[letter], "width": 2.5, "dash": DASHES[letter]},
            "marker": {"size": 7, "symbol": SYMBOLS[letter]},
            "hovertemplate": f"%{{y:{digits}}} at {along} %{{x:{places}}}",
        }
        for letter, checks in curves.items()
    ]
    y = {"tickformat": ".1~%"} if measure == "accuracy" else {}
    return figure(traces, 300, title(axis) | {"rangemode": "tozero"}, y, uirevision=along, showlegend=True)


def class_gaps(runs: Mapping[str, Sequence[ClassScore]]) -> Figure:
    """Each run's accuracy on the classes where they are furthest apart. A class with no test pictures is left out."""
    tested = [scores for scores in zip(*runs.values(), strict=True) if scores[0].pictures]
    rows = sorted(tested, key=lambda scores: max(_shares(scores)) - min(_shares(scores)), reverse=True)[:MOST_CLASSES]
    names, places = [scores[0].name for scores in rows], list(range(len(rows)))
    spans: Figure = {
        "type": "scatter",
        "x": [end for scores in rows for end in (min(_shares(scores)), max(_shares(scores)), None)],
        "y": [place for place in places for _ in range(3)],
        "mode": "lines",
        "line": {"color": GREY, "width": 3},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    dots = [
        {
            "type": "scatter",
            "name": letter,
            "x": _shares(scores),
            "y": places,
            "mode": "markers",
            # Later markers are smaller, so that equal scores do not hide each other.
            "marker": {"color": COLOURS[letter], "symbol": SYMBOLS[letter], "size": 15 - 5 * turn / (len(runs) - 1)},
            "cliponaxis": False,
            "hovertext": [f"{literal(score.name)}: {score.right} of {score.pictures}" for score in scores],
            "hovertemplate": "%{hovertext} (%{x:.1%})",
        }
        for turn, (letter, scores) in enumerate(zip(runs, zip(*rows, strict=True), strict=True))
    ]
    gaps = [
        {"xref": "paper", "x": 1, "xanchor": "left", "xshift": 8, "y": place, "showarrow": False, "text": words}
        for place, words in enumerate(_gap(list(runs), _shares(scores)) for scores in rows)
    ]
    x = title("Test accuracy") | {"tickformat": ".1~%", "fixedrange": True}
    y = class_axis(names, downwards=True) | {"showgrid": True}
    margin = {"l": 8, "r": 124, "t": 32, "b": 8}
    return figure([spans, *dots], 100 + 28 * len(rows), x, y, annotations=gaps, margin=margin, showlegend=True)


def _shares(scores: Sequence[ClassScore]) -> list[float]:
    return [score.right / score.pictures for score in scores]


def _gap(letters: Sequence[str], shares: Sequence[float]) -> str:
    points = 100 * (max(shares) - min(shares))
    if not points:
        return "the same"
    return (
        f"{letters[shares.index(max(shares))]} by {points:.1f} points"
        if len(letters) == 2
        else f"{points:.1f} points apart"
    )
