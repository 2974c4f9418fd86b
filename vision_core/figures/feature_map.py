"""The map of a dataset in a model's features."""

import numpy as np
from numpy.typing import NDArray

from vision_core.data.dataset import Dataset
from vision_core.figures.style import CLASS_COLOURS, GREY, Figure, figure, literal, shortened

MOST_NAMED = 20
# Seven shapes against ten colours: no two of the named classes look alike.
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "star")


def feature_map(points: NDArray[np.void], dataset: Dataset, lit: NDArray[np.bool_] | None = None) -> Figure:
    """Each point's custom data holds its place in `points`. Those that are not `lit` fade."""
    labels, classes = dataset.labels[points["picture"]], dataset.classes
    counts = np.bincount(labels)
    named = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_NAMED, np.count_nonzero(counts))])

    def trace(name: str, places: NDArray[np.int64], colour: str, symbol: str) -> Figure:
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": points["x"][places].astype(float).round(2).tolist(),
            "y": points["y"][places].astype(float).round(2).tolist(),
            "customdata": places[:, None].tolist(),
            "hovertext": [
                literal(classes[label] + ("" if guess == label else f", called {classes[guess]}"))
                for label, guess in zip(labels[places], points["guess"][places], strict=True)
            ],
            "hoverinfo": "text",
            "marker": {"color": colour, "symbol": symbol, "size": 7 if len(points) > 200 else 12, "opacity": 0.85},
            "unselected": {"marker": {"opacity": 0.25}},
        } | ({} if lit is None else {"selectedpoints": np.flatnonzero(lit[places]).tolist()})

    others = np.flatnonzero(~np.isin(labels, named))
    traces, names = [trace("Other classes", others, GREY, "circle-open")] * bool(len(others)), []
    for number, label in enumerate(named):
        name, places = literal(shortened(classes[label])), np.flatnonzero(labels == label)
        traces.append(trace(name, places, CLASS_COLOURS[number % len(CLASS_COLOURS)], SYMBOLS[number % len(SYMBOLS)]))
        middle = {axis: float(np.median(points[axis][places])) for axis in "xy"}
        names.append(middle | {"text": name, "showarrow": False, "font": {"color": "white"}, "bgcolor": "#10151CB3"})
    bare = {"visible": False}
    legend = {"orientation": "h", "x": 0, "y": 0, "yanchor": "top", "itemclick": False, "itemdoubleclick": False}
    margin = {"l": 4, "r": 4, "t": 4, "b": 4}
    return figure(traces, 560, bare, bare, annotations=names, dragmode="lasso", legend=legend, margin=margin)
