"""Build your own network: a list of layers to edit, with the shapes and parameters that follow from it."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from pages.widgets import text
from pages.widgets.components import STATIC
from vision_core import VisionLabError
from vision_core.data.dataset import Dataset
from vision_core.models.layer_checks import first_fault, out_of_range, usual_place
from vision_core.models.layer_table import KINDS, layer_rows, shape_in_words
from vision_core.models.layers import Layer, Shape
from vision_core.models.notation import layers_as_text, parse_layers
from vision_core.training.planner import plain_blueprint
from vision_core.training.recipe import MAX_LAYERS, Recipe, RecipeName, make_recipe

Layers = tuple[Layer, ...]
Save = Callable[[Layers], None]

NEW = ("conv 32 k3 p1", "pool 2", "dense 128", "relu", "sigmoid", "dropout 0.5", "flatten", "norm")
FIELDS = {
    "filters": "how many patterns the layer looks for.",
    "units": "how many numbers it gives.",
    "size": "the side of the square that it looks at, in pixels.",
    "padding": "a blank border around the picture, in pixels.",
    "stride": "how far the square moves each time.",
    "share": "how much is blanked, from 0 to under 1.",
}
COLUMNS = (2.4, 4.8, 1.5, 1.6, 1.8)
SHAPE = "A picture is channels × height × width. After Flatten it is one row of numbers."


def wants_own_layers() -> bool:
    st.session_state.setdefault("building", "layers" in st.query_params)
    hint = "Edit this network's layers, and train your version."
    return st.toggle("Build your own", help=hint, key="building", persist_state="session")


def fill_layers(name: RecipeName, layers: Layers | None) -> None:
    st.session_state.update({"building": layers is not None, "own-layers": {name: layers}})


def layer_editor(name: RecipeName, dataset: Dataset) -> tuple[Layers, bool]:
    """The layers without the last, and whether they fit together. They are in the URL too, for a refresh to find."""
    blueprint, edits = plain_blueprint(Recipe(recipe=name), dataset), st.session_state.setdefault("own-layers", {})
    if not edits and "layers" in st.query_params:
        with suppress(VisionLabError):
            edits[name] = make_recipe(layers=st.query_params["layers"]).layers
    own = blueprint.layers[:-1]
    layers: Layers = own if edits.setdefault(name, None) is None else edits[name]
    if not out_of_range(layers):
        st.query_params["layers"] = layers_as_text(layers)

    def save(changed: Layers | None) -> None:
        edits[name] = changed

    with st.card("3. Edit the layers", caption="A picture passes through them from top to bottom.") as card:
        card.header_extras.button(
            "Start again",
            icon=":material/restart_alt:",
            size="small",
            on_click=save,
            args=(None,),
            disabled=layers == own,
        )
        st.html(STATIC / "layers.css")
        with st.container(gap="xsmall"):
            possible = _table((*layers, blueprint.layers[-1]), blueprint.layer_input, save)
        _adder(layers, save)
    return layers, possible


def _table(whole: Layers, picture: Shape, save: Save) -> bool:
    wrong, layers = out_of_range(whole), whole[:-1]
    fault = first_fault(whole[: wrong.place if wrong else None], picture) or wrong
    rows = layer_rows(whole[: fault.place if fault else None], picture)
    cells = _row()
    cells[0].caption("Layer")
    cells[1].caption("Settings", help="\n\n".join(f"**{name.title()}:** {hint}" for name, hint in FIELDS.items()))
    cells[2].caption("Gives", help=SHAPE)
    cells[3].caption("Parameters", help="The numbers that the layer learns.")
    cells = _row()
    cells[0].markdown("The picture")
    cells[2].text(shape_in_words(picture))
    for place, layer in enumerate(whole):
        title, purpose = KINDS[layer.kind]
        with st.container(key=f"layer-row-{place}", gap="xsmall"):
            cells = _row()
            cells[0].markdown(f"**{place + 1}\\. {title}**", help=purpose)
            if place < len(layers):
                with cells[1].container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
                    _settings(layers, place, save)
                key = f"layer-moves-{place}"
                with cells[4].container(horizontal=True, horizontal_alignment="right", gap="xxsmall", key=key):
                    _moves(layers, place, save)
            else:
                cells[1].caption("Always last, with one unit for each class.")
            cells[2].text(shape_in_words(rows[place].output) if place < len(rows) else "–")
            cells[3].text(f"{rows[place].parameters:,}" if place < len(rows) else "–")
            if fault and fault.place == place:
                text.notice(fault.message)
    if not fault:
        text.say("<b>{}</b> parameters in all.", f"{sum(row.parameters for row in rows):,}", look="lead")
    return fault is None


def _row() -> list[st.delta_generator.DeltaGenerator]:
    return list(st.columns(COLUMNS, vertical_alignment="center", gap="xsmall"))


def _settings(layers: Layers, place: int, save: Save) -> None:
    """Fields have no bounds: Streamlit would keep a value outside them from the page, and Start would go ahead."""
    layer = layers[place]

    def changed(field: str, key: str) -> None:
        if (value := st.session_state[key]) is not None:
            save((*layers[:place], layer.model_copy(update={field: round(value, 2)}), *layers[place + 1 :]))

    for field in filter(type(layer).model_fields.__contains__, FIELDS):
        st.session_state[key := f"layer-{place}-{layer.kind}-{field}"] = getattr(layer, field)
        step, width = 0.1 if field == "share" else 1, 96 if field == "units" else 64
        st.number_input(field.title(), step=step, key=key, on_change=changed, args=(field, key), width=width)


def _moves(layers: Layers, place: int, save: Save) -> None:
    layer, rest = layers[place], (*layers[:place], *layers[place + 1 :])
    moves = {
        f"Move layer {place + 1} up": ("arrow_upward", (*rest[: place - 1], layer, *rest[place - 1 :]), place == 0),
        f"Move layer {place + 1} down": (
            "arrow_downward",
            (*rest[: place + 1], layer, *rest[place + 1 :]),
            place == len(rest),
        ),
        f"Remove layer {place + 1}": ("close", rest, False),
    }
    for title, (icon, result, disabled) in moves.items():
        st.button(
            title,
            icon=f":material/{icon}:",
            key=f"layer-{place}-{icon}",
            size="small",
            disabled=disabled,
            on_click=save,
            args=(result,),
        )


def _adder(layers: Layers, save: Save) -> None:
    choices = {KINDS[layer.kind][0]: layer for layer in parse_layers(", ".join(NEW))}
    places = ["The picture", *(f"Layer {place} ({KINDS[layer.kind][0]})" for place, layer in enumerate(layers, 1))]
    kinds = [layer.kind for layer in layers]

    def place_key(name: str) -> str:
        return f"new-place-{name}-{'-'.join(kinds)}"

    def add() -> None:
        # Read at the click, which can come before the page has caught up with the choice.
        name = st.session_state["new-layer"]
        place = places.index(st.session_state.get(place_key(name), places[usual_place(choices[name], layers)]))
        save((*layers[:place], choices[name], *layers[place:]))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("New layer", choices, key="new-layer", width=200)
        st.selectbox("After", places, usual_place(choices[name], layers), key=place_key(name), width=240)
        st.button("Add layer", icon=":material/add:", on_click=add, disabled=len(layers) >= MAX_LAYERS)
