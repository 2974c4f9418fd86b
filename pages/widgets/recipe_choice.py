"""The Train page's choice of how to learn, with what each way costs."""

import streamlit as st

from pages.widgets import text
from pages.widgets.server import worker
from vision_core.data.dataset import Dataset
from vision_core.data.names import counted
from vision_core.training.planner import resolve
from vision_core.training.pretrained import CHOICES, estimate_seconds
from vision_core.training.recipe import DEFAULT_SECONDS, RecipeName

RECIPES: dict[RecipeName, str] = {
    "quick": "Quick",
    "best": "Best",
    "finetune": "Fine-tune",
    "scratch": "From scratch",
}
EXPLANATIONS: dict[RecipeName, str] = {
    "quick": "Starts from a network that has already seen millions of photos, so a few of yours are enough.",
    "best": "Starts from a larger pretrained network, which looks more closely. Slower, and usually more accurate.",
    "finetune": "Lets the pretrained network itself adapt. It can pay with thousands of unusual pictures.",
    "scratch": "A new network, sized to fit the time. More time buys a larger one, and more practice.",
}
BUDGETS = (3.0, 5.0, 10.0, 20.0, 30.0, 60.0, 120.0, 300.0, 600.0)


def choose_recipe(dataset: Dataset) -> tuple[RecipeName, float | None]:
    """The recipe, and its time budget if it has one."""
    usual = resolve("auto", dataset)
    name = st.segmented_control(
        "How it learns",
        list(dict.fromkeys([usual, *RECIPES])),
        default=usual,
        required=True,
        format_func=RECIPES.__getitem__,
        key=f"recipe-after-{usual}",
        persist_state="session",
    )
    st.write(EXPLANATIONS[name])
    if epochs := st.session_state.get("epochs"):
        st.caption(f"It will train for {counted(epochs, 'epoch')}, as set under Advanced, however long that takes.")
        return name, None
    if name == "scratch":
        return name, st.select_slider(
            "Training time",
            BUDGETS,
            DEFAULT_SECONDS,
            format_func=text.duration,
            key="seconds",
            persist_state="session",
        )
    if worker.hardware:
        seconds = estimate_seconds(name, dataset, worker.hardware)
        # Two digits would claim more than an estimate knows.
        st.markdown(f"It will take **about {text.duration(float(f'{seconds:.1g}'))}**.")
    backbone, _ = CHOICES[name]
    if not backbone.weights_path.exists():
        st.caption(
            f"The first time, {backbone.megabytes} MB are downloaded from Hugging Face. Your pictures stay here."
        )
    return name, None
