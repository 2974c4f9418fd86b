"""Setting up a sweep: what to vary, how often, and what it will cost."""

from typing import Any

import streamlit as st

from pages.widgets import selection, text, visitor
from pages.widgets.recipe_choice import budgets
from pages.widgets.server import worker
from pages.widgets.stale import refresh_on_tick
from vision_core import dataset_names, open_dataset
from vision_core.data.catalog import FIRST_DATASET
from vision_core.runs import sweeps
from vision_core.runs.records import RunRecord
from vision_core.training.planner import resolve
from vision_core.training.recipe import Recipe

MORE, VALUES = "Would more pictures help?", "Which value is best?"
MOST_STARTS = 30
# What the page calls each setting, and values worth trying. A setting that is not here goes by its own name.
SETTINGS = {
    "epochs": ("Epochs", "1, 2, 4"),
    "seconds": ("Training time, in seconds", "3, 10, 30"),
    "learning_rate": ("Learning rate", "0.001, 0.01, 0.1"),
    "optimizer": ("Optimizer", "adam, sgd"),
    "batch_size": ("Batch size", "32, 128, 512"),
    "schedule": ("Schedule", "linear, cosine, constant"),
    "momentum": ("Momentum", "0, 0.5, 0.9"),
    "weight_decay": ("Weight decay", "0, 0.001, 0.01"),
    "shift": ("Shift, in pixels", "0, 1, 2"),
    "mirror": ("Mirror left to right", "off, on"),
    "patience": ("Early stopping", "2, 5, auto"),
    "train_share": ("Share of the training pictures", "0.25, 0.5, 1"),
    "recipe": ("Recipe", "scratch, small-mlp"),
    "layers": ("Layers", "flatten; flatten, dense 128, relu"),
    "seed": ("Seed", "0, 1, 2"),
    "device": ("Device", "auto, cpu"),
}


def sweep_form() -> str | None:
    """The id of the sweep, once the button has queued one."""
    question = st.segmented_control(
        "What do you want to know?", [MORE, VALUES], default=MORE, required=True, key="sweep-question"
    )
    if question == MORE:
        st.write("It trains on an eighth, a quarter, half and all of your training pictures, and compares the scores.")
    lines = [sweeps.MORE_PICTURES] if question == MORE else _ask_values()
    varied = {line.partition("=")[0] for line in lines}
    with st.grid(2, min_column_width=300):
        dataset, settings = _ask_base(varied)
        hint = "Each value is trained this many times, with different seeds, to see how much is luck."
        repeats = 1
        if "seed" not in varied:
            repeats = st.number_input("Repeats", 1, sweeps.MAX_RUNS, sweeps.USUAL_REPEATS, help=hint, key="repeats")
    drafts: list[RunRecord] = []
    refusal = st.container()
    if lines:
        with refusal, text.explained():
            grid = sweeps.sweep_recipes(sweeps.read_variations(lines), repeats, settings)
            visitor.require_place(len(grid.recipes) * grid.repeats)
            drafts = sweeps.draft_sweep(dataset, grid)
    visitor.limits_note()
    with st.container(horizontal=True, vertical_alignment="center"):
        # It waits for the estimate, so that nobody starts hours of work unawares.
        ready = bool(drafts and worker.hardware)
        pressed = st.button("Start the sweep", type="primary", icon=":material/play_arrow:", disabled=not ready)
        if drafts and worker.hardware:
            text.say("<b>{}</b>", sweeps.cost_in_words(drafts, worker.hardware, worker.slots))
        elif drafts:
            _await_hardware()
    if pressed and drafts:
        with refusal, text.explained():
            return _start(drafts)
    return None


def _ask_values() -> list[str]:
    known = SETTINGS | {name: (name, "") for name in Recipe.model_fields if name not in SETTINGS}
    names = st.multiselect(
        "Settings to vary",
        known,
        ["epochs"],
        format_func=lambda name: known[name][0],
        help="With more than one, every combination is tried.",
        placeholder="Choose a setting",
        key="sweep-settings",
    )
    lines = []
    with st.grid(2, min_column_width=300):
        for name in names:
            label, usual = known[name]
            hint = f"Put {'semicolons' if name == 'layers' else 'commas'} between them. “auto” lets the recipe choose."
            values = st.text_input(f"{label}: values to try", usual, max_chars=4000, help=hint, key=f"sweep-of-{name}")
            lines.append(f"{name}={values}")
    return lines


def _ask_base(varied: set[str]) -> tuple[str, dict[str, Any]]:
    names = dataset_names()
    usual = names.index(chosen if (chosen := st.session_state.get("dataset")) in names else FIRST_DATASET)
    dataset = st.selectbox("Dataset to train on", names, usual, key="sweep-dataset")
    mine = [item for item in visitor.runs() if item.record and item.record.dataset == dataset and not item.record.sweep]
    starts = {item.run.id: item for item in mine[:MOST_STARTS]}
    start = st.selectbox(
        "Other settings",
        ["", *starts],
        format_func=lambda run: f"As in {selection.describe(starts[run])}" if run else "Automatic",
        help="Automatic, or copied from one of your runs on this dataset.",
        key="sweep-start",
    )
    record = starts[start].record if start else None
    settings = dict(record.recipe) if record else {}
    if varied & {"seconds", "epochs"}:
        settings |= {"seconds": None, "epochs": None}
    elif not record and resolve("auto", open_dataset(dataset)) == "scratch":
        settings["seconds"] = st.selectbox(
            "Time for each run", budgets(), format_func=text.duration, key="sweep-seconds"
        )
    return dataset, settings


def _start(drafts: list[RunRecord]) -> str:
    # A double click must not queue the same sweep twice.
    for sweep in sweeps.sweeps_among(visitor.runs()):
        if sweep.pending and sweep.first.owner == visitor.me() and sweep.is_made_of(drafts):
            return sweep.id
    # Signed one by one as they join the queue, so that a limit on waiting runs counts them.
    sweep = sweeps.queue_sweep(map(visitor.signed, drafts))
    worker.wake()
    return sweep.id


@st.fragment(run_every=1)
def _await_hardware() -> None:
    worker.keep_alive()
    if worker.hardware:
        refresh_on_tick()
    text.say("{}", worker.problem or "Working out how long it will take…")
