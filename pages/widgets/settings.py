"""The Advanced panel of the Train page. An empty setting is left to the recipe."""

from typing import Any

import streamlit as st

from pages.widgets.gallery import Caption, gallery
from pages.widgets.text import GLOSSARY
from vision_core.data.dataset import Dataset
from vision_core.models.layers import Layer
from vision_core.training import recipe
from vision_core.training.augment import preview
from vision_core.training.planner import plain_blueprint
from vision_core.training.pretrained import HEAD_RATES, fine_tuning_preprocessing
from vision_core.training.recipe import OPTIMIZERS, SCHEDULES
from vision_core.training.scratch import LEARNING_RATES, usual_optimizer, usual_shift
from vision_core.training.textbook import TEXTBOOK

PREVIEWS = 6
ADVANCED = tuple(name for name in recipe.Recipe.model_fields if name not in ("recipe", "layers", "seconds"))
# The rest, such as the device, come only with a run's copied settings.
ASKED = (
    *("epochs", "optimizer", "learning_rate", "momentum", "weight_decay", "schedule"),
    *("batch_size", "patience", "seed", "shift", "mirror"),
)


def fill_advanced(source: recipe.Recipe) -> None:
    given = source.model_dump(exclude_defaults=True)
    st.session_state.update({name: given.get(name) for name in ASKED}, mirror=source.mirror)
    st.session_state["unasked"] = {name: given[name] for name in ADVANCED if name in given and name not in ASKED}


def keep_in_url(**settings: object) -> None:
    for name, value in settings.items():
        if value is None or value is False:
            st.query_params.pop(name, None)
        elif st.query_params.get(name) != str(value):
            st.query_params[name] = str(value)


def advanced_settings(dataset: Dataset, name: recipe.RecipeName, layers: tuple[Layer, ...] | None) -> dict[str, Any]:
    """Fields have no bounds: Streamlit would keep a value outside them from the page, and Start would go ahead."""
    chosen: dict[str, Any] = dict(st.session_state.get("unasked", {}))
    book = TEXTBOOK.get(name)
    if book:
        rates = {optimizer: book.rate_for(optimizer) for optimizer in (book.optimizer, *HEAD_RATES)}
    elif name == "scratch":
        rates = {optimizer: LEARNING_RATES[optimizer] for optimizer in (usual_optimizer(layers), *HEAD_RATES)}
    else:
        rates = HEAD_RATES

    def ask(widget: Any, name: str, label: str, hint: str, empty: str = "Automatic", **options: Any) -> None:
        chosen[name] = widget(label, help=hint, placeholder=empty, key=name, persist_state="session", **options)

    def whole(name: str, label: str, hint: str, empty: str = "Automatic") -> None:
        ask(st.number_input, name, label, hint, empty, step=1, value=None)

    def fraction(name: str, label: str, hint: str, usual: float, step: float) -> None:
        ask(st.number_input, name, label, hint, f"Automatic ({usual:g})", value=None, format="%g", step=step)

    def choice(name: str, label: str, hint: str, names: dict[str, str]) -> None:
        ask(st.selectbox, name, label, hint, options=names, format_func=names.get, index=None)

    with st.grid(4, min_column_width=220):
        whole("epochs", "Epochs", f"{GLOSSARY['epoch']} Takes the place of the time.")
        hint = "The rule that turns mistakes into changes to the model."
        choice("optimizer", "Optimizer", hint, {key: OPTIMIZERS[key] for key in rates})
        optimizer = chosen["optimizer"] or next(iter(rates))
        hint = "The size of each change. Too low learns slowly; too high never settles."
        fraction("learning_rate", "Learning rate", hint, rates[optimizer], 0.001)
        if optimizer == "sgd":
            hint = "How much of the last change carries over into the next. At 0 this is plain SGD."
            fraction("momentum", "Momentum", hint, book.momentum if book else recipe.USUAL_MOMENTUM, 0.1)
        if optimizer != "muon":
            hint = "Pulls every weight gently towards zero, which makes memorising harder."
            fraction("weight_decay", "Weight decay", hint, book.weight_decay if book else 0, 0.0001)
        choice("schedule", "Schedule", "How the learning rate changes during the run.", SCHEDULES)
        whole("batch_size", "Batch size", "Pictures looked at before each change.")
        patience = "End the run after this many validation checks in a row with no improvement."
        whole("patience", "Early stopping", patience, "Off")
        whole("seed", "Seed", "Fixes every random choice. Change it to see how much is luck.", "0")

    if book or name in ("scratch", "finetune"):
        chosen |= _augmentation(dataset, name)
    keep_in_url(**{setting: chosen.get(setting) for setting in ADVANCED})
    return {setting: value for setting, value in chosen.items() if value is not None}


def show_changed(settings: dict[str, Any]) -> None:
    """Settings outlast a run, so they must not hide in a closed panel."""
    if changed := {name: value for name, value in settings.items() if value is not False}:
        words = (name.replace("_", " ") + ("" if value is True else f" {value}") for name, value in changed.items())
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"Set under Advanced: {', '.join(words)}.")
            st.button(
                "Reset", icon=":material/restart_alt:", size="small", on_click=fill_advanced, args=(recipe.Recipe(),)
            )


def _augmentation(dataset: Dataset, name: recipe.RecipeName) -> dict[str, Any]:
    st.markdown("**Augmentation**", help="Small random changes to the pictures, so the model cannot memorise them.")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        shift = st.number_input(
            "Shift, in pixels",
            value=None,
            step=1,
            placeholder="Automatic",
            help="Each picture moves by up to this much. Only From scratch shifts by itself, in longer runs.",
            key="shift",
            persist_state="session",
            width=220,
        )
        if dataset.info.never_mirror:
            mirror = st.toggle("Mirror left to right", disabled=True, help="Never for digits: a mirrored 2 is not a 2.")
        else:
            hint = "Only for things that mean the same in a mirror. Never for digits or writing."
            mirror = st.toggle("Mirror left to right", help=hint, key="mirror", persist_state="session")

    chosen = {"shift": shift, "mirror": mirror}
    if not dataset.class_counts("train").any() or not 0 <= (shift or 0) <= recipe.MAX_SHIFT:
        return chosen
    if name == "finetune":
        size = fine_tuning_preprocessing(dataset)
    else:
        size = plain_blueprint(recipe.Recipe(recipe=name), dataset).preprocessing
    automatic = usual_shift(size.height, size.width) if name == "scratch" else 0
    # The last class is as good as any, and in the clothes it is a boot, which shows a mirror well.
    original = size.resize(dataset.pictures(dataset.showcase(None, len(dataset.classes))[-1:]))[0]
    pictures = [original, *preview(original, automatic if shift is None else shift, mirror, PREVIEWS)]
    gallery(pictures, [Caption("Original"), *[Caption("As trained")] * PREVIEWS], key="augmentation")
    return chosen
