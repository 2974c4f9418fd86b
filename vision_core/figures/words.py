"""Summaries as lines of text, for a terminal."""

from typing import Any

from vision_core.data.names import counted
from vision_core.runs.comparison import Comparison

MOST_LISTED = 10


def receipt_in_words(summary: dict[str, Any]) -> str:
    counts = ", ".join(f"{count:,} {part}" for part, count in summary["counts"].items())
    lines = [f"{summary['name']}: {counted(len(summary['classes']), 'class')}; {counts}", *summary["notes"]]
    for kind in ("repaired", "skipped"):
        lines += [f"{kind.capitalize()} {note['file']}: {note['reason']}" for note in summary[kind][:MOST_LISTED]]
        if (more := len(summary[kind]) - MOST_LISTED) > 0:
            lines.append(f"{more:,} more were {kind}; the Data page lists them all.")
    return "\n".join([*lines, *summary["checks"]])


def run_in_words(summary: dict[str, Any]) -> str:
    lines = [f"Run {summary['run']} on {summary['dataset']}: {summary['status']}"]
    if summary["problem"]:
        lines.append(summary["problem"])
    lines += summary["plan"]["load_notes"] if summary["plan"] else []
    if summary["test_accuracy"] is not None:
        low, high = summary["test_interval"]
        lines += [
            f"Test accuracy {summary['test_accuracy']:.1%} on {summary['test_pictures']:,} pictures "
            f"(95% interval {low:.1%} to {high:.1%})",
            f"Always guessing the biggest class would score {summary['baseline_accuracy']:.1%}",
            f"{summary['parameters']:,} parameters, {summary['seconds']:.1f} seconds",
            "",
        ]
        for name, accuracy in summary["per_class_accuracy"].items():
            lines.append(f"{'no score' if accuracy is None else format(accuracy, '.1%'):>8}  {name}")
    return "\n".join(lines)


def comparison_in_words(comparison: Comparison) -> str:
    lines = [
        f"{letter}: {side.run.id}, validation accuracy {side.outcome.validation_accuracy:.1%}, "
        f"test accuracy {side.accuracy:.1%}"
        for letter, side in zip("AB", comparison.sides, strict=True)
    ]
    lines += ["", comparison.verdict, comparison.evidence(), *comparison.cautions(), ""]
    differences = [f"{name}: {first} in A, {second} in B" for name, (first, second) in comparison.settings.items()]
    return "\n".join([*lines, *(differences or ["Their settings are the same."])])
