"""How a run was trained, for those who ask."""

import streamlit as st

from pages.widgets.settings import OPTIMIZERS, SCHEDULES
from vision_core import Run
from vision_core.models.notation import layers_as_text
from vision_core.training.plan import Plan
from vision_core.training.textbook import TEXTBOOK


def plan_table(run: Run, plan: Plan) -> None:
    outcome, last = run.outcome(), run.progress().checks[-1]
    size, pretrained = plan.blueprint.preprocessing, plan.blueprint.pretrained
    recipe = run.record().recipe
    network: str = recipe.recipe if recipe.recipe in TEXTBOOK else "Sized to the run"
    network = f"{network if recipe.layers is None else 'Your own'}: {layers_as_text(plan.blueprint.layers)}"
    if pretrained:
        network = f"{pretrained.backbone.title}, {'frozen' if pretrained.frozen else 'fine-tuned'}, with a new head"
    changes = [f"shifts of up to {plan.shift} px"] * bool(plan.shift) + ["mirroring"] * plan.mirror
    rows = {
        "Network": f"{network}; {outcome.parameters:,} learned numbers",
        "Sees pictures at": f"{size.width} × {size.height} pixels",
        "Length": f"{last.epoch:.1f} epochs, in {last.step:,} steps of {plan.batch_size} pictures",
        "Model kept": f"From step {outcome.step:,}; validation accuracy {outcome.validation_accuracy:.1%}",
        "Optimizer": OPTIMIZERS[plan.optimizer]
        + f", momentum {plan.momentum:g}" * (plan.optimizer == "sgd")
        + f", weight decay {plan.weight_decay:g}" * bool(plan.weight_decay),
        "Learning rate": f"{plan.learning_rate:g}; {SCHEDULES[plan.schedule].lower()}",
        "Augmentation": " and ".join(changes).capitalize() or "None",
        "Early stopping": f"After {plan.patience} checks with no improvement" if plan.patience else "Off",
        "Seed": str(plan.seed),
        "Hardware": f"{plan.hardware.name}; {plan.hardware.precision}; PyTorch {plan.hardware.torch_version}",
        "Run": run.id,
    }
    st.table({"Setting": list(rows), "Value": list(rows.values())}, border="horizontal")
