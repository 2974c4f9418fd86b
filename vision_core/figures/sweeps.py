"""A sweep's result, as a chart and as lines for a terminal."""

from collections.abc import Sequence
from typing import Any

from vision_core.analysis.spread import Group
from vision_core.figures.style import BLUE, GREY, Figure, class_axis, figure, literal, title
from vision_core.runs.differences import TITLES


def setting_title(name: str) -> str:
    return TITLES.get(name, name.replace("_", " ").capitalize())


def sweep_chart(groups: Sequence[Group]) -> Figure:
    """Each run as a ring, and beside them their mean with a bar for the spread."""
    names = list(groups[0].values)
    scored = {place: group for place, group in enumerate(groups) if group.accuracies}
    ticks = [" · ".join(group.values.values()) for group in groups]
    each = [(place, accuracy) for place, group in scored.items() for accuracy in group.accuracies]
    sizes = [group.train_pictures or 0 for group in scored.values()]
    traces: list[Figure] = [
        {
            "type": "scatter",
            "name": "Mean and spread",
            "x": list(scored),
            "y": [group.mean for group in scored.values()],
            "error_y": {"array": [group.spread for group in scored.values()], "color": BLUE, "width": 8},
            "text": [literal(group.label) for group in scored.values()],
            "mode": "lines+markers" if names == ["train_share"] and sizes == sorted(sizes) else "markers",
            "marker": {"size": 12, "color": BLUE},
            "line": {"color": BLUE, "width": 2.5},
            "hovertemplate": "%{text}: %{y:.1%}<extra></extra>",
        },
        {
            "type": "scatter",
            "name": "One run",
            "x": [place + 0.08 for place, _ in each],
            "y": [accuracy for _, accuracy in each],
            "mode": "markers",
            "marker": {"symbol": "circle-open", "size": 8, "color": GREY, "line": {"width": 2}},
            "hovertemplate": "%{y:.1%}<extra></extra>",
        },
    ]
    x = class_axis(ticks) | title(" · ".join(map(setting_title, names)))
    reach = [group.mean + side * (group.spread or 0) for group in scored.values() for side in (-1, 1)]
    reach += [accuracy for _, accuracy in each]
    # Some room, so that a tiny gap does not fill the chart.
    room = max(0.01, (max(reach) - min(reach)) / 10)
    span = [max(min(reach) - room, -0.005), min(max(reach) + room, 1.005)]
    y = title("Validation accuracy") | {"tickformat": ".1%", "range": span}
    return figure(traces, 340, x, y, showlegend=True)


def sweep_in_words(summary: dict[str, Any]) -> str:
    lines = [f"Sweep {summary['sweep']} on {summary['dataset']}: validation accuracy", "    Mean  Spread  Runs"]
    for value in summary["values"]:
        mean = "none" if value["mean"] is None else f"{value['mean']:.1%}"
        spread = "" if value["spread"] is None else f"±{100 * value['spread']:.1f}"
        note = f" ({value['note']})" if value["note"] else ""
        lines.append(f"{mean:>8}{spread:>8}{len(value['validation_accuracies']):>6}  {value['label']}{note}")
    return "\n".join([*lines, summary["verdict"]])
