"""The confusion matrix."""

import numpy as np

from vision_core.analysis.scores import Scores
from vision_core.figures.style import BLUE, CLEAR, ORANGE, Figure, class_axis, figure, literal, title

MOST_CLASSES = 15


def confusion_matrix(scores: Scores, *, shares: bool, selected: tuple[int, int] | None = None) -> Figure:
    """Each cell's custom data is its true class and its guess."""
    shown = most_confused(scores)
    counts = scores.confusion[np.ix_(shown, shown)]
    of_class = counts / scores.confusion.sum(axis=1).clip(min=1)[shown, None]
    diagonal = np.eye(len(shown), dtype=bool)
    # Mistakes have a scale of their own: beside the right answers they would all be too faint to see.
    worst = max(of_class[~diagonal].max(initial=0), 0.05)
    heat = np.where(diagonal, of_class, -of_class / worst)

    names = [scores.classes[label] for label in shown]
    cells = [(row, column) for row in range(len(shown)) for column in range(len(shown))]
    traces = [
        {
            "type": "heatmap",
            "z": heat.tolist(),
            "zmin": -1,
            "zmax": 1,
            "colorscale": [
                [0, _faded(ORANGE, 0.7)],
                [0.4999, _faded(ORANGE, 0.08)],
                [0.5, _faded(BLUE, 0.03)],
                [1, _faded(BLUE, 0.7)],
            ],
            "showscale": False,
            "xgap": 2,
            "ygap": 2,
            "hoverinfo": "skip",
        },
        # A heat map reports no clicks, so the numbers are points that do.
        {
            "type": "scatter",
            "mode": "markers+text",
            "x": [column for _, column in cells],
            "y": [row for row, _ in cells],
            "marker": {"color": CLEAR},
            "text": [_cell_text(counts[cell], of_class[cell], shares) for cell in cells],
            "customdata": [[shown[row], shown[column]] for row, column in cells],
            "hovertext": [
                f"{literal(names[row])} called {literal(names[column])}: "
                f"{counts[row, column]:,} ({of_class[row, column]:.1%})"
                for row, column in cells
            ],
            "hoverinfo": "text",
        },
    ]
    outline = [
        {"type": "rect", "x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
        | {"line": {"color": BLUE, "width": 3}}
        for row, column in cells
        if (shown[row], shown[column]) == selected
    ]
    return figure(
        traces,
        max(300, 150 + 33 * len(shown)),
        # Tilted the other way, the last names would run off the right edge, and be hidden.
        class_axis(names) | title("What the model said") | {"autotickangles": [0, -45, -90]},
        class_axis(names, downwards=True) | title("What it really is"),
        shapes=outline,
        hoverdistance=-1,
        showlegend=False,
        margin={"l": 8, "r": 8, "t": 4, "b": 8},
    )


def most_confused(scores: Scores) -> list[int]:
    """All the classes, or those in the commonest mistakes when there are too many to read."""
    size = len(scores.classes)
    if size <= MOST_CLASSES:
        return list(range(size))
    worst_cells = np.argsort(-scores.mistakes.ravel(), kind="stable")[: MOST_CLASSES**2]
    involved = dict.fromkeys(label for cell in worst_cells.tolist() for label in divmod(cell, size))
    return sorted(list(involved)[:MOST_CLASSES])


def _cell_text(count: int, share: float, shares: bool) -> str:
    if count == 0:
        return ""
    if not shares:
        return str(count)
    return f"{share:.0%}" if share > 0.005 else "&lt;1%"


def _faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"
