"""A run as one HTML file that opens offline."""

from pathlib import Path

from vision_core import workspace
from vision_core.data.catalog import open_dataset
from vision_core.data.dataset import Dataset, Indices
from vision_core.data.names import counted, how_sure
from vision_core.figures.classes import class_accuracy, class_order
from vision_core.figures.confusion import MOST_CLASSES, confusion_matrix
from vision_core.figures.curves import learning_curve
from vision_core.figures.inline import data_address, is_small, plotly_script
from vision_core.runs.export import Export
from vision_core.runs.insight import read_run
from vision_core.runs.run import Run
from vision_core.runs.summary import settings_in_words

EXAMPLES, MISTAKES = 16, 24


def export_report(run: Run, out: Path) -> Export:
    import jinja2

    record, dataset, scores, progress = run.record(), run.dataset(), run.scores(), run.scored_progress()
    step, mistakes = run.outcome().step, scores.ranked(right=False)[:MISTAKES]
    notes = [f"✗ {scores.classes[scores.guesses[place]]}, {how_sure(scores.confidence[place])}" for place in mistakes]
    pages = jinja2.Environment(autoescape=True, trim_blocks=True)
    pages.filters |= {"percent": _percent, "thousands": "{:,}".format, "counted": counted}
    page = pages.from_string(Path(__file__).with_suffix(".html.jinja").read_text(encoding="utf-8")).render(
        title=record.name or record.dataset,
        day=f"{record.created.astimezone():%d %B %Y}".lstrip("0"),
        plan=record.plan,
        stopped=record.status == "stopped",
        edited=not open_dataset(dataset.name).is_like(dataset),
        class_order=class_order(scores),
        dataset=dataset,
        scores=scores,
        remarks=read_run(run),
        examples=_tiles(dataset, dataset.showcase("train", min(len(dataset.classes), EXAMPLES))),
        mistakes=_tiles(dataset, scores.pictures[mistakes], notes),
        crisp=is_small(dataset.shape),
        some_confused=len(dataset.classes) > MOST_CLASSES,
        plan_trained=progress.checks[-1].step > 0,
        settings=settings_in_words(run),
        figures={
            "confusion": confusion_matrix(scores, shares=False),
            "classes": class_accuracy(scores),
            "accuracy": learning_curve(progress, "accuracy", step),
            "loss": learning_curve(progress, "loss", step),
        },
        plotly=plotly_script().read_text(encoding="utf-8"),
    )
    workspace.write_file(out, page.encode())
    return Export(out)


def _tiles(dataset: Dataset, indices: Indices, notes: list[str] | None = None) -> list[dict[str, str]]:
    columns = dataset.pictures(indices), dataset.labels[indices], notes or [""] * len(indices)
    return [
        {"source": data_address(picture), "label": dataset.classes[label], "note": note}
        for picture, label, note in zip(*columns, strict=True)
    ]


def _percent(share: float | None) -> str:
    return "no score" if share is None else f"{share:.1%}"
