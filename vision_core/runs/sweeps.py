"""A sweep: runs that differ in a few settings, repeated over seeds. Their records are all that is stored of it."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from typing import Any

from vision_core.data.catalog import open_dataset
from vision_core.data.limits import MAX_NAME_LENGTH
from vision_core.data.names import counted, some_of
from vision_core.errors import VisionLabError
from vision_core.models.notation import layers_as_text
from vision_core.runs.records import RunRecord
from vision_core.runs.run import Run
from vision_core.runs.store import Listing, draft_run, list_runs, new_id, queue_run
from vision_core.training.estimates import estimate_seconds
from vision_core.training.plan import Hardware
from vision_core.training.planner import make_plan, resolve
from vision_core.training.pretrained import feature_seconds
from vision_core.training.recipe import Recipe, make_recipe

MAX_RUNS = 100
USUAL_REPEATS = 3
MORE_PICTURES = "train_share=0.125,0.25,0.5,1"
AUTOMATIC = "auto"
# Planning it and saving it.
SECONDS_AROUND_A_RUN = 0.2


@dataclass(frozen=True)
class Grid:
    """What a sweep will try. Each recipe has the first of its seeds."""

    varied: tuple[str, ...]
    recipes: tuple[Recipe, ...]
    repeats: int


@dataclass(frozen=True)
class Sweep:
    """As it stood when it was listed."""

    id: str
    records: dict[Run, RunRecord]  # in the order that they were made

    @property
    def runs(self) -> list[Run]:
        return list(self.records)

    @property
    def first(self) -> RunRecord:
        return next(iter(self.records.values()))

    @property
    def pending(self) -> list[Run]:
        return [run for run, record in self.records.items() if record.pending]

    def is_made_of(self, drafts: Sequence[RunRecord]) -> bool:
        ours, theirs = ([(each.dataset, each.recipe) for each in side] for side in (self.records.values(), drafts))
        return ours == theirs

    @property
    def resumable(self) -> list[Run]:
        """Those that were cancelled, cut short, or failed for a reason that may have passed."""
        return [
            run
            for run, record in self.records.items()
            if not record.pending and record.status != "finished" and (not record.failure or record.failure.resumable)
        ]

    def cancel(self) -> None:
        """Runs that wait are stopped, and those under way keep their best model. Nothing is deleted."""
        # From the back, so that the worker cannot start on the next while they are gone through.
        _each(reversed(self.runs), Run.stop)

    def resume(self, allow: Callable[[RunRecord], object] = lambda _: None) -> None:
        """`allow` sees each run before it joins the queue, and raises to refuse it and the rest."""
        for run in self.resumable:
            allow(self.records[run])
            _each([run], Run.requeue)


def read_variations(lines: Sequence[str]) -> dict[str, list[str]]:
    """From lines such as `epochs=1,2`."""
    found: dict[str, list[str]] = {}
    for line in lines:
        name, equals, values = line.partition("=")
        name = name.strip().replace("-", "_")
        if not equals:
            raise VisionLabError(f"vary should be NAME=A,B,..., such as epochs=1,2; got {line!r}.")
        if name in found:
            raise VisionLabError(f"{name} is varied twice. List all its values in one place.")
        # A list of layers has commas of its own.
        found[name] = [value.strip() for value in values.split(";" if name == "layers" else ",") if value.strip()]
    return found


def sweep_recipes(vary: Mapping[str, Sequence[Any]], repeats: int, settings: Mapping[str, Any]) -> Grid:
    """Checks all that can be checked without the dataset."""
    if not vary:
        raise VisionLabError("Name a setting to vary, as in --vary epochs=1,2.")
    for name, values in vary.items():
        if name not in Recipe.model_fields:
            raise VisionLabError(f"{name!r} is not a setting. Choose from: {', '.join(Recipe.model_fields)}.")
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise VisionLabError(f"{name} needs a list of values to try; got {values!r}.")
    if not isinstance(repeats, int) or repeats < 1:
        raise VisionLabError(f"repeats should be a whole number, at least 1; got {repeats!r}.")
    if "seed" in vary and repeats > 1:
        raise VisionLabError("Repeats already change the seed. Vary seed or give repeats, not both.")
    if (size := repeats * math.prod(map(len, vary.values()))) > MAX_RUNS:
        amount = f"{size:,}" if size < 10**12 else "far more"
        raise VisionLabError(f"A sweep can have {MAX_RUNS} runs; this has {amount}. Try fewer values or repeats.")
    recipes: list[Recipe] = []
    for values in product(*vary.values()):
        chosen = {
            name: Recipe.model_fields[name].default if value == AUTOMATIC else value
            for name, value in zip(vary, values, strict=True)
        }
        if (recipe := make_recipe(**{**settings, **chosen})) in recipes:
            raise VisionLabError(f"{describe_values(recipe, tuple(vary))} is listed twice. To run it again, repeat.")
        recipes.append(recipe)
    make_recipe(seed=recipes[0].seed + repeats - 1)
    return Grid(tuple(vary), tuple(recipes), repeats)


def draft_sweep(dataset_name: str, grid: Grid) -> list[RunRecord]:
    """Every combination comes once before any comes twice, so that half a sweep already says something."""
    version, drafts = open_dataset(dataset_name).version, []
    for recipe in grid.recipes:
        try:
            drafts.append(draft_run(dataset_name, recipe, version=version))
        except VisionLabError as error:
            raise VisionLabError(f"With {describe_values(recipe, grid.varied)}: {error}") from None
    began = drafts[0].created
    sweep_id, records = new_id(began), []
    for place, (repeat, draft) in enumerate(product(range(grid.repeats), drafts)):
        recipe = draft.recipe.model_copy(update={"seed": draft.recipe.seed + repeat})
        moment = began + timedelta(microseconds=place)  # which keeps their order, however coarse the clock
        name = describe_values(recipe, tuple(dict.fromkeys((*grid.varied, "seed"))))
        name = name if len(name) <= MAX_NAME_LENGTH else f"{name[:50]}…{name[51 - MAX_NAME_LENGTH :]}"
        own = {"recipe": recipe, "name": name, "created": moment, "queued": moment}
        records.append(draft.model_copy(update={**own, "sweep": sweep_id, "varied": grid.varied}))
    return records


def queue_sweep(drafts: Iterable[RunRecord]) -> Sweep:
    """All of them, or none: if making one fails, those before it are taken back."""
    queued: dict[Run, RunRecord] = {}
    try:
        for draft in drafts:
            queued[queue_run(draft)] = draft
    except BaseException:
        _each(reversed(queued), Run.stop)
        _each(queued, Run.delete)
        raise
    return Sweep(draft.sweep, queued)


def sweeps_among(listings: Sequence[Listing]) -> list[Sweep]:
    """Both are newest first."""
    found: dict[str, Sweep] = {}
    for listing in reversed(listings):
        if (record := listing.record) and record.sweep:
            found.setdefault(record.sweep, Sweep(record.sweep, {})).records[listing.run] = record
    return list(reversed(found.values()))


def open_sweep(sweep_id: str) -> Sweep:
    sweeps = {sweep.id: sweep for sweep in sweeps_among(list_runs())}
    if sweep_id not in sweeps:
        known = f" Choose from: {some_of(list(sweeps))}." if sweeps else ""
        raise VisionLabError(f"There is no sweep {sweep_id!r}.{known}")
    return sweeps[sweep_id]


def sweep_seconds(records: Sequence[RunRecord], hardware: Hardware, slots: int) -> float:
    """Roughly, with `slots` runs at once. Downloads, and whatever else is in the queue, apart."""
    whole = open_dataset(records[0].dataset, records[0].dataset_version)
    repeats = Counter(record.recipe.model_copy(update={"seed": 0}) for record in records)
    each: list[float] = []
    looks: dict[object, float] = {}
    for recipe, count in repeats.items():
        dataset = whole.with_train_share(recipe.train_share, 0)
        seconds = estimate_seconds(recipe, dataset, hardware)
        if not recipe.seconds and resolve(recipe.recipe, dataset) in ("quick", "best"):
            # A frozen backbone looks at each picture once for the whole sweep.
            blueprint = make_plan(recipe, dataset, hardware, lambda _: 0).blueprint
            looking = feature_seconds(dataset, blueprint, hardware)
            looks[blueprint.pretrained] = max(looking, looks.get(blueprint.pretrained, 0))
            seconds -= looking
        each += [seconds + SECONDS_AROUND_A_RUN] * count
    return sum(looks.values()) + max(sum(each) / slots, *each)


def cost_in_words(records: Sequence[RunRecord], hardware: Hardware, slots: int) -> str:
    seconds = sweep_seconds(records, hardware, slots)
    unit, size = ("second", 1) if seconds < 90 else ("minute", 60) if seconds < 5400 else ("hour", 3600)
    amount = max(1, round(seconds / size))
    # Every digit would claim more than an estimate knows.
    amount = amount if amount < 10 else 5 * round(amount / 5)
    return f"{counted(len(records), 'run')} will take about {counted(amount, unit)}."


def value_in_words(recipe: Recipe, name: str) -> str:
    value = getattr(recipe, name)
    if name == "train_share":
        return f"{100 * (value or 1):.10g}%"
    if value is None:
        return AUTOMATIC
    if name == "layers":
        return layers_as_text(value)
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def describe_values(recipe: Recipe, names: tuple[str, ...]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value_in_words(recipe, name)}" for name in names)


def _each(runs: Iterable[Run], change: Callable[[Run], None]) -> None:
    for run in runs:
        with suppress(VisionLabError):  # another process got there first
            change(run)
