"""Vision Lab's public API. torch is imported only when something is trained or predicted."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from vision_core.activity import Activity, Pace
from vision_core.data.catalog import dataset_names, open_dataset
from vision_core.data.classics import CLASSICS
from vision_core.data.dataset import Dataset, Fit
from vision_core.data.downloads import download_classic
from vision_core.data.edits import relabel, remove_pictures, rename_classes, undo
from vision_core.data.importing import add_survey, free_name, import_survey
from vision_core.data.items import FileNote
from vision_core.data.names import tidy_name
from vision_core.data.receipts import file_names, summarise_dataset
from vision_core.data.sources import entries_among
from vision_core.data.survey import survey_source
from vision_core.errors import DamagedError, VisionLabError
from vision_core.figures.report import export_report
from vision_core.models.layer_code import Style
from vision_core.runs import bundle, script
from vision_core.runs.answers import Answer
from vision_core.runs.comparison import Comparison, compare_runs
from vision_core.runs.export import Export, Format, export_onnx, export_torch, require_place
from vision_core.runs.records import RunRecord
from vision_core.runs.run import Run
from vision_core.runs.store import delete_dataset, draft_repeat, draft_run, list_runs, open_run, own_run
from vision_core.runs.summary import summarise
from vision_core.runs.sweep_results import summarise_sweep
from vision_core.runs.sweeping import News, carry_on, carry_out
from vision_core.runs.sweeps import Sweep, draft_sweep, open_sweep, sweep_recipes
from vision_core.training.events import Tick
from vision_core.training.recipe import DeviceChoice, make_recipe
from vision_core.workspace import given_path

if TYPE_CHECKING:
    from vision_core.models.classifier import Classifier

__all__ = [
    "Answer",
    "Comparison",
    "Dataset",
    "FileNote",
    "Run",
    "Sweep",
    "VisionLabError",
    "add_pictures",
    "compare",
    "dataset_names",
    "delete_dataset",
    "export",
    "fetch_dataset",
    "file_names",
    "import_dataset",
    "list_runs",
    "load_model",
    "load_weights",
    "open_bundle",
    "open_dataset",
    "open_run",
    "open_sweep",
    "predict",
    "relabel",
    "remove_pictures",
    "rename_classes",
    "repeat",
    "resume",
    "resume_sweep",
    "summarise",
    "summarise_dataset",
    "summarise_sweep",
    "sweep",
    "train",
    "undo",
    "write_script",
]

Listener = Callable[[Tick | Activity], None]

# The command and the export card both offer whatever is listed here.
FORMATS = {
    "onnx": Format("ONNX", ".onnx", "Runs almost anywhere, without Vision Lab or PyTorch.", export_onnx),
    "torch": Format("PyTorch", ".safetensors", "Loads in three lines wherever Vision Lab is installed.", export_torch),
    "report": Format("Report", ".html", "One page that opens offline, to hand in or pass round.", export_report),
    "bundle": Format(
        "Run and pictures",
        ".visionlab",
        "Opens in another Vision Lab. It holds the whole dataset.",
        bundle.export_bundle,
    ),
}


def import_dataset(
    path: str | Path,
    name: str,
    *,
    fit: Fit = "stretch",
    encoding: str = "utf-8",
    on_progress: Listener | None = None,
) -> Dataset:
    """Make a dataset from a folder, a zip, a tar, or a CSV of labels with its pictures beside it."""
    if fit not in get_args(Fit):
        raise VisionLabError(f"fit should be 'stretch', 'pad' or 'crop'; got {fit!r}.")
    name = free_name(name)
    with closing(survey_source(given_path(path), encoding)) as survey:
        return import_survey(survey, name, fit, Pace(on_progress or _ignore))


def add_pictures(
    name: str, path: str | Path, *, encoding: str = "utf-8", on_progress: Listener | None = None
) -> Dataset:
    """Add pictures to a dataset, from anything that `import_dataset` takes."""
    open_dataset(name)
    with closing(survey_source(given_path(path), encoding, adding=True)) as survey:
        return add_survey(survey, name, Pace(on_progress or _ignore))


def fetch_dataset(name: str, *, on_progress: Listener | None = None) -> Dataset:
    """As `open_dataset`, but mnist, fashion-mnist and cifar-10 are downloaded if they are not here yet."""
    return download_classic(CLASSICS[name], Pace(on_progress or _ignore)) if name in CLASSICS else open_dataset(name)


def train(dataset: str, *, name: str = "", on_progress: Listener | None = None, **settings: Any) -> Run:
    """Train in this process, and return when the run has ended. `settings` are the fields of a recipe."""
    recipe, name = make_recipe(**settings), tidy_name(name)
    record = draft_run(fetch_dataset(dataset, on_progress=on_progress).name, recipe, name)
    return _train_new(record, recipe.device, on_progress)


def load_weights(
    path: str | Path, dataset: str, recipe: str, *, on_progress: Listener | None = None, **settings: Any
) -> Run:
    """Score a `state_dict` that was saved for a textbook recipe, as a run that `resume` can train further."""
    chosen, path = make_recipe(recipe=recipe, **settings), _existing_file(path)
    from vision_core.runs.loading import draft_loaded

    with path.open("rb") as file:
        record, checkpoint = draft_loaded(fetch_dataset(dataset, on_progress=on_progress), chosen, file, path.name)
    return _train_new(record, chosen.device, on_progress, checkpoint)


def repeat(run_id: str, *, on_progress: Listener | None = None) -> Run:
    """Make a new run that takes the same steps as a finished one, with no clock."""
    return _train_new(draft_repeat(open_run(run_id)), "auto", on_progress)


def resume(run_id: str, *, epochs: int | None = None, on_progress: Listener | None = None) -> Run:
    """Finish whatever is left of a run, then train it for `epochs` more."""
    run = open_run(run_id)
    with run.taken(requeue=True, epochs=epochs) as ours:
        if ours:
            _ready_to_train("auto")(run, on_progress)
    return run


def sweep(
    dataset: str,
    vary: Mapping[str, Sequence[Any]],
    *,
    repeats: int = 1,
    ray: str | None = None,
    on_news: News | None = None,
    on_progress: Listener | None = None,
    **settings: Any,
) -> Sweep:
    """Train every combination of the values in `vary` with `repeats` seeds, and return when all have ended.

    `settings` are the fields of a recipe that stay fixed. `on_news` hears the time it will take, then each run's end.
    """
    recipes = sweep_recipes(vary, repeats, settings)
    fetched = fetch_dataset(dataset, on_progress=on_progress)
    return carry_out(draft_sweep(fetched.name, recipes), ray, on_news or (lambda _: None))


def resume_sweep(sweep_id: str, *, ray: str | None = None, on_news: News | None = None) -> Sweep:
    """Train whatever is left of a sweep that was cancelled or cut short."""
    return carry_on(open_sweep(sweep_id), ray, on_news or (lambda _: None))


def predict(run_id: str, *paths: str | Path, on_progress: Listener | None = None) -> Iterator[Answer | FileNote]:
    """An answer for each picture among these files, folders and archives; a note for each file that is unreadable."""
    run = open_run(run_id)
    run.outcome()
    with ExitStack() as archives:
        entries = entries_among([given_path(path) for path in paths], archives)
        from vision_core.runs.predicting import Predictor

        yield from Predictor.of(run).classify(entries, Pace(on_progress or _ignore))


def compare(first_id: str, second_id: str) -> Comparison:
    """A paired test of two runs on their test pictures. Its `difference` is the second's accuracy less the first's."""
    return compare_runs(open_run(first_id), open_run(second_id))


def export(run_id: str, format: str, out: str | Path) -> Export:
    """Write a run's model to one file, in one of `FORMATS`."""
    if format not in FORMATS:
        raise VisionLabError(f"format should be one of {', '.join(FORMATS)}; got {format!r}.")
    run, out = open_run(run_id), require_place(out)
    run.outcome()
    return FORMATS[format].write(run, out)


def write_script(run_id: str, folder: str | Path, style: Style = "subclass") -> Path:
    """A standalone PyTorch script that trains a run from scratch, with its pictures beside it."""
    return script.write_script(open_run(run_id), folder, style)


def open_bundle(path: str | Path) -> Run:
    """Take in a run that was exported in the bundle format, with its dataset."""
    return bundle.open_bundle(_existing_file(path))


def load_model(path: str | Path) -> "Classifier":
    """A model that was exported in the torch format. It needs no workspace and no network."""
    from vision_core.models.classifier import Classifier

    try:
        return Classifier.load(given_path(path).absolute())
    except DamagedError as error:
        raise VisionLabError(f"{error} It should be a .safetensors file that Vision Lab exported.") from error


def _existing_file(path: str | Path) -> Path:
    if not (path := given_path(path)).is_file():
        raise VisionLabError(f"There is no file at {path}.")
    return path


def _train_new(
    record: RunRecord, device: DeviceChoice, on_progress: Listener | None, checkpoint: bytes | None = None
) -> Run:
    execute = _ready_to_train(device)
    with own_run(record, checkpoint) as run:
        execute(run, on_progress)
    return run


def _ready_to_train(device: DeviceChoice) -> Callable[[Run, Listener | None], None]:
    from vision_core.runs.execute import execute
    from vision_core.training.warm_up import warm_up

    warm_up(device)
    return execute


def _ignore(_: Activity) -> None:
    pass
