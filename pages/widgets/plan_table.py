"""How a run was trained, for those who ask."""

import streamlit as st

from pages.widgets.settings import OPTIMIZERS, SCHEDULES
from vision_core import Run
from vision_core.training.plan import Plan


def plan_table(run: Run, plan: Plan) -> None:
    outcome, last = run.outcome(), run.progress().checks[-1]
    size, pretrained = plan.blueprint.preprocessing, plan.blueprint.pretrained
    widths = ", ".join(str(layer.filters) for layer in plan.blueprint.layers if layer.kind == "conv")
    network = f"Convolutions of {widths} filters"
    if pretrained:
        network = f"{pretrained.backbone.title}, {'frozen' if pretrained.frozen else 'fine-tuned'}, with a new head"
    changes = [f"shifts of up to {plan.shift} px"] * bool(plan.shift) + ["mirroring"] * plan.mirror
    rows = {
        "Network": f"{network}; {outcome.parameters:,} learned numbers",
        "Sees pictures at": f"{size.width} × {size.height} pixels",
        "Length": f"{last.epoch:.1f} epochs, in {last.step:,} steps of {plan.batch_size} pictures",
        "Model kept": f"From step {outcome.step:,}; validation accuracy {outcome.validation_accuracy:.1%}",
        "Optimizer": OPTIMIZERS[plan.optimizer],
        "Learning rate": f"{plan.learning_rate:g}; {SCHEDULES[plan.schedule].lower()}",
        "Augmentation": " and ".join(changes).capitalize() or "None",
        "Early stopping": f"After {plan.patience} checks with no improvement" if plan.patience else "Off",
        "Seed": str(plan.seed),
        "Hardware": f"{plan.hardware.name}; {plan.hardware.precision}; PyTorch {plan.hardware.torch_version}",
        "Run": run.id,
    }
    st.table({"Setting": list(rows), "Value": list(rows.values())}, border="horizontal")
