"""A run from scratch as a standalone PyTorch script, with the pictures that the script reads."""

import io
import pprint
from pathlib import Path
from typing import Any, get_args

import numpy as np

from vision_core import workspace
from vision_core.data.dataset import PARTS, blocks
from vision_core.errors import VisionLabError
from vision_core.models.layer_code import Style, network_code
from vision_core.runs.run import Run
from vision_core.training import tuning
from vision_core.training.plan import Plan


def script_name(run: Run) -> str:
    return f"train-{run.id}.py"


def pictures_name(run: Run) -> str:
    return f"pictures-{run.id}.npz"


def training_script(run: Run, style: Style = "subclass") -> str:
    import jinja2

    if style not in get_args(Style):
        raise VisionLabError(f"style should be 'subclass', 'sequential' or 'named'; got {style!r}.")
    plan, last = _plan_of(run), run.scored_progress().checks[-1]
    trained = last.epoch
    blueprint, epochs = plan.blueprint, max(1, round(trained))
    note = "" if abs(epochs - trained) < 0.01 else f"  # the run made {trained:.1f}"
    if plan.focus:
        note = f"  # the run made {trained:.1f}, but came back more often to the pictures that it found hard"
        note += ", and ended without shifts" * bool(plan.shift and plan.shifted_share < 1)
    if last.stage:
        note = f"  # the run made {trained:.1f}, going on at a lower rate after it first ended"
    if plan.loaded_from:
        note = f"  # the run made {trained:.1f}, but began with loaded weights"
    source = Path(__file__).with_suffix(".py.jinja").read_text(encoding="utf-8")
    template: jinja2.Template = jinja2.Template(source, trim_blocks=True, keep_trailing_newline=True)
    return template.render(
        plan=plan,
        style=style,
        run_id=run.id,
        script_name=script_name(run),
        pictures_name=pictures_name(run),
        # The only text of the user's, and written as Python's own literals.
        classes=pprint.pformat(list(blueprint.classes), width=108, compact=True).replace("\n", "\n" + " " * 10),
        epochs=epochs,
        epochs_note=note,
        size=blueprint.preprocessing,
        network=network_code(blueprint.layers, blueprint.layer_input, style),
        weighted=len(set(plan.class_weights)) > 1,
        tuning=tuning,
    )


def script_pictures(run: Run) -> bytes:
    """Each part at the size that the network takes, with the classes in turn."""
    dataset, size = run.dataset(), _plan_of(run).blueprint.preprocessing
    arrays: dict[str, Any] = {}
    for part in PARTS:
        indices = dataset.showcase(part)
        arrays[f"{part}_pictures"] = np.concatenate([size.resize(dataset.pictures(block)) for block in blocks(indices)])
        arrays[f"{part}_labels"] = dataset.labels[indices]
    np.savez(content := io.BytesIO(), **arrays)
    return content.getvalue()


def write_script(run: Run, folder: str | Path, style: Style = "subclass") -> Path:
    """The script and its pictures, in `folder`. A script that is there and differs, edited perhaps, is kept."""
    script, path = training_script(run, style).encode(), workspace.given_path(folder) / script_name(run)
    if path.parent.is_file():
        raise VisionLabError(f"{path.parent} is a file. Give a folder to write to.")
    if path.exists() and path.read_bytes() != script:
        raise VisionLabError(f"There is already another {path}. Move it, or choose another folder.")
    path.parent.mkdir(parents=True, exist_ok=True)
    workspace.write_file(path.with_name(pictures_name(run)), script_pictures(run))
    workspace.write_file(path, script)
    return path


def _plan_of(run: Run) -> Plan:
    run.outcome()
    plan = run.record().plan
    assert plan
    if plan.blueprint.pretrained:
        raise VisionLabError(f"Run {run.id} starts from a pretrained network. Scripts are for runs from scratch.")
    return plan
