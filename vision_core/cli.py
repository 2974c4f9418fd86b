"""The `vision-lab` command."""

# ruff: noqa: E402
import gc

gc.freeze()  # or the imports below set off a collection that walks through all that the package has imported

import codecs
import inspect
import json
import math
import os
import runpy
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, NoReturn, get_args

import typer

import vision_core
from vision_core import FileNote, Run, VisionLabError, workspace
from vision_core.activity import Activity
from vision_core.classroom import network
from vision_core.data.checks import class_findings
from vision_core.data.dataset import Fit
from vision_core.data.names import CONTROL, counted, how_sure, some_of, tidy_name
from vision_core.figures.sweeps import sweep_in_words
from vision_core.figures.words import comparison_in_words, receipt_in_words, run_in_words
from vision_core.models.layer_code import Style
from vision_core.runs.answers import CSV_ENCODING, AnswerSheet
from vision_core.runs.cluster import check_cluster
from vision_core.runs.export import require_place
from vision_core.runs.summary import summarise_listing
from vision_core.runs.supervisor import RAY_VARIABLE, SHARE_VARIABLE
from vision_core.runs.sweep_results import summarise_sweep
from vision_core.runs.sweeps import MORE_PICTURES, USUAL_REPEATS, Sweep, read_variations
from vision_core.training.events import Check, Tick
from vision_core.training.recipe import Recipe, RecipeName, make_recipe

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, as `vision-lab runs` lists it.")]
Layers = Annotated[str | None, typer.Option(help="Your own, such as 'conv 8 k3 p1, relu, pool 2, flatten'.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Train on the Ray cluster at HOST:PORT, or auto.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


@app.callback(invoke_without_command=True)
def dashboard(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The dashboard's port.")] = None,
    ray: Ray = None,
    share: Annotated[bool, typer.Option("--share", help="Open it to the local network, behind a passcode.")] = False,
    address: Annotated[str | None, typer.Option(help="With --share, listen on this address alone.")] = None,
) -> None:
    """Train an image classifier in seconds. With no command, open the dashboard."""
    if context.invoked_subcommand is not None:
        if ray is not None:
            raise VisionLabError("--ray goes with the dashboard, or after the word sweep.")
        return
    if ray is not None:
        check_cluster(ray)
        os.environ[RAY_VARIABLE] = ray
    package = Path(__file__).parent
    # A wheel carries the pages inside the package; a checkout has them beside it.
    folder = package / "app" if (package / "app").is_dir() else package.parent
    sys.argv = ["streamlit", "run", os.fspath(folder / "streamlit_app.py")]
    if port:
        sys.argv.append(f"--server.port={port}")
    if share:
        sys.argv += network.streamlit_flags(address or os.environ.get("STREAMLIT_SERVER_ADDRESS") or network.EVERYWHERE)
        os.environ[SHARE_VARIABLE] = "1"
    elif address:
        raise VisionLabError("--address goes with --share.")
    runpy.run_module("streamlit", run_name="__main__")


@app.command("import")
def import_pictures(
    path: Annotated[Path, typer.Argument(help="A folder, a zip, a tar, or a CSV of labels.")],
    name: Annotated[str, typer.Option(help="What to call the dataset.")],
    fit: Annotated[Fit, typer.Option(help="What to do with pictures of another shape.")] = "stretch",
    encoding: Annotated[str, typer.Option(help="Of a CSV, and of file names in an old archive.")] = "utf-8",
    add: Annotated[bool, typer.Option("--add", help="Add to the dataset of this name.")] = False,
    as_json: AsJson = False,
) -> None:
    """Bring in your own pictures."""
    if add:
        dataset = vision_core.add_pictures(name, path, encoding=encoding, on_progress=_progress)
    else:
        dataset = vision_core.import_dataset(path, name, fit=fit, encoding=encoding, on_progress=_progress)
    summary = vision_core.summarise_dataset(dataset)
    _say(json.dumps(summary) if as_json else receipt_in_words(summary))


@app.command()
def train(
    dataset: Annotated[str, typer.Argument(help="Such as fashion-starter, or mnist, which is downloaded.")],
    recipe: Annotated[str, typer.Option(help=f"One of {', '.join(get_args(RecipeName))}.")] = "auto",
    layers: Layers = None,
    seconds: Annotated[float | None, typer.Option(help="How long to take. From scratch, 10 unless given.")] = None,
    epochs: Annotated[int | None, typer.Option(help="Passes over the pictures, in place of a time.")] = None,
    optimizer: Annotated[str | None, typer.Option(help="muon, adam or sgd, in place of the recipe's.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="In place of the recipe's.")] = None,
    seed: Annotated[int, typer.Option(help="Fixes every random choice.")] = 0,
    device: Annotated[str, typer.Option(help="auto, cuda, mps or cpu.")] = "auto",
    name: Annotated[str, typer.Option(help="A name for the run.")] = "",
    as_json: AsJson = False,
) -> None:
    """Train a model and score it on the test pictures."""
    settings: dict[str, Any] = {"recipe": recipe, "layers": layers, "seconds": seconds, "epochs": epochs}
    settings |= {"optimizer": optimizer, "learning_rate": learning_rate, "seed": seed, "device": device}
    make_recipe(**settings)  # before any download
    name = tidy_name(name)
    problems = list(class_findings(vision_core.fetch_dataset(dataset, on_progress=_progress)))
    if all(finding.kind != "untrainable" for finding in problems):  # which is refused, in one line
        for finding in problems:
            _say(f"{finding.message} {finding.advice}", err=True)
    _report_end(vision_core.train(dataset, name=name, on_progress=_progress, **settings), as_json)


def _with_recipe_options(command: Callable[..., None]) -> Callable[..., None]:
    """In place of its `**settings`, give a command those options of `train` that are settings of a recipe."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = [option for option in inspect.signature(train).parameters.values() if option.name in Recipe.model_fields]
    vars(command)["__signature__"] = inspect.Signature([*own, *shared])
    command.__annotations__ |= {option.name: option.annotation for option in shared}
    return command


@app.command()
@_with_recipe_options
def sweep(
    dataset: Annotated[str, typer.Argument(help="Such as fashion-starter.")],
    vary: Annotated[
        list[str] | None, typer.Option(metavar="NAME=A,B,...", help="A setting and its values. Several make a grid.")
    ] = None,
    more_pictures: Annotated[
        bool, typer.Option("--more-pictures", help="Ask whether more pictures would help.")
    ] = False,
    repeats: Annotated[
        int | None, typer.Option(help=f"Seeds for each value: 1, or {USUAL_REPEATS} with --more-pictures.")
    ] = None,
    ray: Ray = None,
    as_json: AsJson = False,
    **settings: Any,
) -> None:
    """Try several values of a setting, and get the mean and spread of validation accuracy for each."""
    values = read_variations([*(vary or ()), *[MORE_PICTURES] * more_pictures])
    if repeats is None:
        repeats = USUAL_REPEATS if more_pictures else 1
    with redirect_stdout(sys.stderr):  # Ray prints its warnings
        done = vision_core.sweep(
            dataset, values, repeats=repeats, ray=ray, on_news=_say_once, on_progress=_progress, **settings
        )
    _report_sweep(done, as_json)


@app.command()
def resume_sweep(
    sweep: Annotated[str, typer.Argument(help="The id that `sweep` printed.")], ray: Ray = None, as_json: AsJson = False
) -> None:
    """Finish a sweep that was cut short. Of a finished one, print the result again."""
    with redirect_stdout(sys.stderr):
        done = vision_core.resume_sweep(sweep, ray=ray, on_news=_say_once)
    _report_sweep(done, as_json)


@app.command()
def load(
    file: Annotated[Path, typer.Argument(help="A state_dict, saved with torch.save.")],
    dataset: Annotated[str, typer.Option(help="The dataset to score it on.")],
    recipe: Annotated[str, typer.Option(help="The textbook recipe that it was saved for.")],
    layers: Layers = None,
    as_json: AsJson = False,
) -> None:
    """Score weights that a tutorial saved. `resume --epochs` then trains them further."""
    _report_end(vision_core.load_weights(file, dataset, recipe, layers=layers, on_progress=_progress), as_json)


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
    _say(json.dumps(summary) if as_json else run_in_words(summary))


@app.command()
def runs(as_json: AsJson = False) -> None:
    """List the runs, newest first."""
    gc.disable()  # nothing read here is garbage, and looking for some takes as long as the reading
    rows = [summarise_listing(listing) for listing in vision_core.list_runs()]
    if as_json:
        _say(json.dumps(rows))
        return
    for row in rows:
        notes = "  ".join(filter(None, (row["dataset"], row["name"], row["problem"])))
        _say(f"{row['run']}  {row['status']:<11}  {notes}")
    if not rows:
        _say("No runs yet. Try: vision-lab train fashion-starter")


@app.command()
def compare(first: RunId, second: RunId, as_json: AsJson = False) -> None:
    """Say whether one of two runs is better on the same test pictures, or whether it is too close to call."""
    comparison = vision_core.compare(first, second)
    _say(json.dumps(comparison.as_json()) if as_json else comparison_in_words(comparison))


@app.command()
def predict(
    run: RunId,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Pictures, folders, zips or tars.")],
    csv: Annotated[Path | None, typer.Option(help="Also write the answers to this spreadsheet.")] = None,
    as_json: AsJson = False,
) -> None:
    """Name pictures with a run's model. Files that cannot be read are listed on standard error."""
    count, skipped = 0, []
    with _answer_sheet(csv, run) as sheet:
        # Printed as they come, so that memory stays flat.
        for result in vision_core.predict(run, *paths):
            if sheet:
                sheet.add(result)
            if isinstance(result, FileNote):
                skipped.append(f"Skipped {result.file}: {result.reason}")
                continue
            if as_json:
                _say(("," if count else "[") + json.dumps(result.as_json()), nl=False)
            else:
                verdict = "unfamiliar; closest to " if result.unfamiliar else ""
                _say(f"{result.file}: {verdict}{result.label} ({how_sure(result.confidence)})")
            count += 1
        if not count:
            raise VisionLabError(f"No picture could be read. {some_of(skipped, 3)}")
    if as_json:
        _say("]")
    for line in skipped:
        _say(line, err=True)


@app.command()
def export(
    run: RunId,
    format: Annotated[str, typer.Option(help=f"One of {', '.join(vision_core.FORMATS)}.")],
    out: Annotated[Path, typer.Option(help="The file to write.")],
    example: Annotated[Path | None, typer.Option(help="Also save the Python example that a model comes with.")] = None,
    as_json: AsJson = False,
) -> None:
    """Save a run as one file: its model, checked against the app's own answers; a report; or all of it."""
    if example:
        example = require_place(example)
        if format in ("report", "bundle"):
            raise VisionLabError(f"--example goes with a model's formats; a {format} has none.")
        if example.resolve() == out.resolve():
            raise VisionLabError("--example and --out must be different files.")
    done = vision_core.export(run, format, out)
    lines = [f"Saved {done.file}."]
    if done.checked:
        lines.append(f"It gave the app's answers on {counted(done.checked, 'picture file')}.")
    if done.example and example:
        if example.exists() and example.read_bytes() != done.example.encode():
            raise VisionLabError(f"{lines[0]} Another {example} is there, and was kept. Give --example a new name.")
        workspace.write_file(example, done.example.encode())
        lines.append(f"To use it: {shlex.join(['python', str(example), str(done.file)])} PICTURE")
    elif done.example:
        lines.append("Its metadata holds a Python example. To get that as a file, add --example example.py.")
    summary = {"file": os.fspath(done.file), "example": done.example, "checked": done.checked}
    _say(json.dumps(summary) if as_json else "\n".join(lines))


@app.command()
def code(
    run: RunId,
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    style: Annotated[Style, typer.Option(help="How the network is written.")] = "subclass",
    as_json: AsJson = False,
) -> None:
    """Write a standalone PyTorch script that trains a run from scratch, and the pictures that it reads."""
    script = vision_core.write_script(run, out, style)
    _say(
        json.dumps({"file": os.fspath(script)})
        if as_json
        else f"Saved. To train: {shlex.join(['python', str(script)])}"
    )


@app.command("open")
def open_bundle(
    file: Annotated[Path, typer.Argument(help="From `export --format bundle`.")], as_json: AsJson = False
) -> None:
    """Take in a run, with its dataset, from another Vision Lab."""
    show(vision_core.open_bundle(file).id, as_json)


def main() -> None:
    gc.freeze()  # or each collection walks through every module
    try:
        sys.exit(app(standalone_mode=False))
    except typer.TyperException as error:
        _refuse(error.format_message())
    except VisionLabError as error:
        _refuse(str(error))
    except OSError as error:
        _refuse(workspace.explain_os_error(error))


def _say(text: str, *, err: bool = False, nl: bool = True) -> None:
    """Names come from other people's files, and may hold what a terminal would obey or could not print."""
    lines = (CONTROL.sub("?", line) for line in text.encode(errors="replace").decode().split("\n"))
    typer.echo("\n".join(lines), err=err, nl=nl)


def _refuse(message: str) -> NoReturn:
    _say(str(VisionLabError(" ".join(message.split()))), err=True)
    sys.exit(2)


def _progress(event: Tick | Activity) -> None:
    if isinstance(event, Activity):
        _say_once(f"{math.floor(event.done * 10) / 10:4.0%}  {event.what}")
    elif isinstance(event, Check):
        line = f"{event.done:4.0%}  {event.seconds:6.1f} s  epoch {event.epoch:5.1f}"
        _say(f"{line}  validation accuracy {event.validation_accuracy:.1%}", err=True)


@lru_cache(maxsize=1)
def _say_once(line: str) -> None:
    _say(line, err=True)


@contextmanager
def _answer_sheet(path: Path | None, run: str) -> Iterator[AnswerSheet | None]:
    """The file is replaced at the end, so that a failure loses no earlier one."""
    if path is None:
        yield None
        return
    with workspace.drafting(require_place(path)) as file:
        yield AnswerSheet(codecs.getwriter(CSV_ENCODING)(file), vision_core.open_run(run).dataset().classes)


def _report_sweep(sweep: Sweep, as_json: bool) -> None:
    summary = summarise_sweep(sweep)
    _say(json.dumps(summary) if as_json else sweep_in_words(summary))
    # That some values fail is a finding. That all do is a fault.
    if all(value["mean"] is None for value in summary["values"]):
        raise typer.Exit(1)


def _report_end(run: Run, as_json: bool) -> None:
    show(run.id, as_json)
    if failure := run.record().failure:
        _say(f"{failure.message} {failure.next_step}", err=True)
        raise typer.Exit(1)
