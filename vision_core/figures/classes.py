"""Charts with a bar for each class."""

from collections.abc import Sequence

import numpy as np

from vision_core.analysis.scores import Scores
from vision_core.data.dataset import PARTS, Dataset
from vision_core.figures.style import BLUE, GREY, ORANGE, Figure, class_axis, figure, literal, title

MOST_BARS = 30


def class_balance(dataset: Dataset) -> Figure:
    """Pictures in each class and part; of very many classes, the biggest and the smallest."""
    shown = np.arange(len(dataset.classes))
    if len(shown) > MOST_BARS:
        by_size = np.argsort(-dataset.class_counts(), kind="stable")
        shown = np.concatenate([by_size[: MOST_BARS // 2], by_size[-MOST_BARS // 2 :]])
    names = [dataset.classes[label] for label in shown]
    looks = zip(PARTS, (ORANGE, BLUE, GREY), ("", "/", "."), strict=True)
    traces = [
        _bars(names, dataset.class_counts(part)[shown].tolist(), "%{x:,} pictures")
        | {
            "name": "Training" if part == "train" else part.capitalize(),
            "marker": {"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay", "size": 6}},
        }
        for part, colour, pattern in looks
    ]
    return _chart(traces, names, title("Pictures"), barmode="stack")


def class_accuracy(scores: Scores) -> Figure:
    """Weakest class first. One with no test pictures gets words in place of a bar."""
    ranked = sorted(scores.per_class, key=lambda score: (score.accuracy is None, score.accuracy))[:MOST_BARS]
    labels = [
        "no test pictures"
        if score.accuracy is None
        else f"{score.accuracy:.1%} ({score.right:,} of {score.pictures:,})"
        for score in ranked
    ]
    return _share_chart([score.name for score in ranked], [score.accuracy for score in ranked], labels)


def class_order(scores: Scores) -> str:
    """What `class_accuracy` shows."""
    return f"The {MOST_BARS} weakest classes." if len(scores.classes) > MOST_BARS else "Weakest first."


def class_probabilities(classes: Sequence[str], probabilities: Sequence[float], most: int = 10) -> Figure:
    ranked = sorted(zip(probabilities, classes, strict=True), reverse=True)[:most]
    shares = [share for share, _ in ranked]
    # Nothing is certain, and rounding must not say so.
    labels = [f"{share:.1%}".replace("100.0%", "over 99.9%") if share >= 0.0005 else "under 0.1%" for share in shares]
    return _share_chart([name for _, name in ranked], shares, labels)


def _share_chart(names: Sequence[str], shares: Sequence[float | None], labels: Sequence[str]) -> Figure:
    bars = _bars(names, [share or 0 for share in shares], "%{text}") | {
        "text": list(labels),
        "textposition": ["inside" if (share or 0) > 0.5 else "outside" for share in shares],
        "insidetextfont": {"color": "white"},
        "marker": {"color": BLUE},
    }
    return _chart([bars], names, {"tickformat": ".0%", "range": [0, 1]}, margin={"l": 8, "r": 24, "t": 4, "b": 8})


def _bars(names: Sequence[str], values: Sequence[float], hover: str) -> Figure:
    return {
        "type": "bar",
        "orientation": "h",
        "x": list(values),
        "y": list(range(len(names))),
        "hovertext": [literal(name) for name in names],
        "hovertemplate": f"%{{hovertext}}: {hover}<extra></extra>",
    }


def _chart(traces: list[Figure], names: Sequence[str], x: Figure, **layout: object) -> Figure:
    y = class_axis(names, downwards=True)
    return figure(traces, 80 + 28 * len(names), x | {"fixedrange": True}, y, bargap=0.2, **layout)
