"""The `vision-lab` command."""

import json
import os
import runpy
import sys
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

import vision_core
from vision_core import Run, VisionLabError, workspace
from vision_core.runs.summary import summarise_listing
from vision_core.training.events import Check, Tick

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, as `vision-lab runs` lists it.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


@app.callback(invoke_without_command=True)
def dashboard(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The dashboard's port.")] = None,
) -> None:
    """Train an image classifier in seconds. With no command, open the dashboard."""
    if context.invoked_subcommand is not None:
        return
    package = Path(__file__).parent
    # A wheel carries the pages inside the package; a checkout has them beside it.
    folder = package / "app" if (package / "app").is_dir() else package.parent
    sys.argv = ["streamlit", "run", os.fspath(folder / "streamlit_app.py")]
    if port:
        sys.argv.append(f"--server.port={port}")
    runpy.run_module("streamlit", run_name="__main__")


@app.command()
def train(
    dataset: Annotated[str, typer.Argument(help="Such as fashion-starter or mnist-starter.")],
    recipe: Annotated[str, typer.Option(help="Which network, and how it is trained.")] = "auto",
    seconds: Annotated[float | None, typer.Option(help="How long to take. The default is 10.")] = None,
    epochs: Annotated[int | None, typer.Option(help="Passes over the pictures, in place of a time.")] = None,
    seed: Annotated[int, typer.Option(help="Fixes every random choice.")] = 0,
    device: Annotated[str, typer.Option(help="auto, cuda, mps or cpu.")] = "auto",
    name: Annotated[str, typer.Option(help="A name for the run.")] = "",
    as_json: AsJson = False,
) -> None:
    """Train a model and score it on the test pictures."""
    settings: dict[str, Any] = {"seconds": seconds, "epochs": epochs, "seed": seed, "device": device}
    _report_end(
        vision_core.train(dataset, recipe=recipe, name=name, on_progress=_progress, **settings), as_json
    )


@app.command()
def resume(
    run: RunId,
    epochs: Annotated[int | None, typer.Option(help="Then train for this many more epochs.")] = None,
    as_json: AsJson = False,
) -> None:
    """Finish a run that was cut short, or train one further."""
    _report_end(vision_core.resume(run, epochs=epochs, on_progress=_progress), as_json)


@app.command()
def repeat(run: RunId, as_json: AsJson = False) -> None:
    """Train a finished run's plan again, step for step, as a new run."""
    _report_end(vision_core.repeat(run, on_progress=_progress), as_json)


@app.command()
def show(run: RunId, as_json: AsJson = False) -> None:
    """Print a run's status and scores."""
    summary = vision_core.summarise(vision_core.open_run(run))
    typer.echo(json.dumps(summary) if as_json else _in_words(summary))


@app.command()
def runs(as_json: AsJson = False) -> None:
    """List the runs, newest first."""
    rows = [summarise_listing(listing) for listing in vision_core.list_runs()]
    if as_json:
        typer.echo(json.dumps(rows))
        return
    for row in rows:
        notes = "  ".join(filter(None, (row["dataset"], row["name"], row["problem"])))
        typer.echo(f"{row['run']}  {row['status']:<11}  {notes}")
    if not rows:
        typer.echo("No runs yet. Try: vision-lab train fashion-starter")


def main() -> None:
    try:
        sys.exit(app(standalone_mode=False))
    except typer.TyperException as error:
        _refuse(error.format_message())
    except VisionLabError as error:
        _refuse(str(error))
    except OSError as error:
        _refuse(workspace.explain_os_error(error))


def _refuse(message: str) -> NoReturn:
    typer.echo(" ".join(message.split()), err=True)
    sys.exit(2)


def _progress(event: Tick) -> None:
    if isinstance(event, Check):
        line = f"{event.done:4.0%}  {event.seconds:6.1f} s  epoch {event.epoch:5.1f}"
        typer.echo(f"{line}  validation accuracy {event.validation_accuracy:.1%}", err=True)


def _report_end(run: Run, as_json: bool) -> None:
    show(run.id, as_json)
    if failure := run.record().failure:
        typer.echo(f"{failure.message} {failure.next_step}", err=True)
        raise typer.Exit(1)


def _in_words(summary: dict[str, Any]) -> str:
    lines = [f"Run {summary['run']} on {summary['dataset']}: {summary['status']}"]
    if summary["problem"]:
        lines.append(summary["problem"])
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
