"""The map of a dataset in a model's features."""

import math

import numpy as np
from numpy.typing import NDArray

from vision_core.data.dataset import Dataset
from vision_core.figures.style import CLASS_COLOURS, GREY, Figure, figure, literal, shortened

MOST_NAMED = 20
# In pixels, roughly: the map at its narrowest, and a letter of its labels.
MAP_SIDE, LETTER_WIDTH, LINE_HEIGHT = 460, 7, 22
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
    traces = [trace("Other classes", others, GREY, "circle-open")] * bool(len(others))
    names = shortened([classes[label] for label in named])
    members = [np.flatnonzero(labels == label) for label in named]
    for number, (name, places) in enumerate(zip(names, members, strict=True)):
        colour, symbol = CLASS_COLOURS[number % len(CLASS_COLOURS)], SYMBOLS[number % len(SYMBOLS)]
        traces.append(trace(literal(name), places, colour, symbol))
    legend_columns = MAP_SIDE // (50 + LETTER_WIDTH * max(map(len, names)))
    height = MAP_SIDE + LINE_HEIGHT * math.ceil(len(traces) / legend_columns)
    signs = _signs(points, names, members)
    bare = {"visible": False}
    legend = {"orientation": "h", "x": 0, "y": 0, "yanchor": "top", "itemclick": False, "itemdoubleclick": False}
    margin = {"l": 4, "r": 4, "t": 4, "b": 4}
    return figure(traces, height, bare, bare, annotations=signs, dragmode="lasso", legend=legend, margin=margin)


def _signs(points: NDArray[np.void], names: list[str], members: list[NDArray[np.int64]]) -> list[Figure]:
    """Each class's name at its middle, unless it would cover another's. The legend has them all."""
    per_pixel = {axis: np.ptp(points[axis]) / MAP_SIDE for axis in "xy"}
    middles: dict[str, dict[str, float]] = {}
    for name, places in zip(names, members, strict=True):
        middle = {axis: float(np.median(points[axis][places])) for axis in "xy"}
        if not any(
            abs(middle["x"] - taken["x"]) < per_pixel["x"] * LETTER_WIDTH * (len(name + other) / 2 + 1)
            and abs(middle["y"] - taken["y"]) < per_pixel["y"] * LINE_HEIGHT
            for other, taken in middles.items()
        ):
            middles[name] = middle
    look = {"showarrow": False, "font": {"color": "white"}, "bgcolor": "#10151CB3"}
    return [middle | look | {"text": literal(name)} for name, middle in middles.items()]
