"""A model's layers as a diagram and a table, and the filters of the first."""

import math

import streamlit as st

from pages.widgets import text
from pages.widgets.gallery import Caption, gallery
from pages.widgets.probes import probe_of
from vision_core import Run
from vision_core.analysis.structure import backbone_rows, model_rows
from vision_core.data.names import counted
from vision_core.figures.tiles import filter_tile
from vision_core.models.blueprint import Blueprint
from vision_core.models.layer_table import LayerRow, shape_in_words
from vision_core.models.layers import Shape
from vision_core.training.plan import Plan

MOST_FILTERS = 48
FILTERS = {
    "convolution": "Each filter slides over the picture, and responds where it finds its own pattern.",
    "whitening": "These are fixed, and worked out from the training pictures. Each comes with its negative.",
    "patches": "The pretrained network compares each square of the picture with these patterns. Smoothest first.",
    "units": "Each unit of a dense layer has a weight for every pixel, so its weights make a picture.",
    "classes": "With one layer, each class has a weight for every pixel: a template that pictures are matched against.",
}


def layers_section(run: Run, plan: Plan) -> None:
    blueprint = plan.blueprint
    rows, size = model_rows(blueprint), blueprint.preprocessing
    fixed = len(backbone_rows(blueprint)) if blueprint.frozen_backbone else 0
    sentence = "A picture passes through <b>{}</b>, in which training has set <b>{}</b>."
    learned = counted(sum(row.parameters for row in rows[fixed:]), "number")
    if backbone := blueprint.frozen_backbone:
        sentence += f" The first {fixed} are {backbone.title}, which came trained and stayed as it was."
    text.say(sentence, counted(len(rows), "layer"), learned, look="lead")

    picture = (size.frame.channels, size.height, size.width)
    caption = "What comes out of each layer: a stack of small pictures, or one row of numbers. Blue layers learned."
    with st.card("From picture to answer", caption=caption, help=text.GLOSSARY["shape"]):
        stages = [_stage("", "Picture", picture, picture, learns=False)] + [
            _stage(str(number), row.name, row.output, picture, learns=number > fixed and row.parameters > 0)
            for number, row in enumerate(rows, 1)
        ]
        st.html(f'<ol class="vl-diagram" aria-label="The layers, in order">{"".join(stages)}</ol>')
    filters = st.container()
    with st.card("Layer by layer", help=f"**Parameters:** {text.GLOSSARY['parameters']}", key="layer-table"):
        _table(rows, fixed)
    # Last, so that the rest is on the screen while the model loads.
    with filters, st.card("What the first layer looks for"):
        _filters(run, blueprint)


def _stage(number: str, name: str, shape: Shape, picture: Shape, *, learns: bool) -> str:
    if len(shape) == 1:
        sheets, width, height = 1, 12.0, min(92, 8 + 6 * math.log2(shape[0] + 1))
    else:
        sheets = min(8, shape[0], 1 + math.ceil(math.log2(shape[0])))
        height, width = (min(52, 6 + 46 * (side / max(picture[1:])) ** 0.7) for side in shape[1:])
    offsets = [3 * ((sheets - 1) / 2 - sheet) for sheet in range(sheets)]
    drawing = "".join(
        f'<i style="width:{width:.0f}px;height:{height:.0f}px;'
        f'margin:{-height / 2 - offset:.0f}px 0 0 {offset - width / 2:.0f}px"></i>'
        for offset in offsets
    )
    stage = f'<div class="vl-stage{" vl-learns" * learns}" aria-hidden="true">{drawing}</div>'
    place = f"{number}. " if number else ""
    return f"<li>{stage}<b>{place}{name}</b>{shape_in_words(shape)}</li>"


def _table(rows: list[LayerRow], fixed: int) -> None:
    table = [
        {
            "Layer": f"**{number}. {row.name}**".replace(" ", "\N{NO-BREAK SPACE}"),
            "Settings": row.settings,
            "Shape": shape_in_words(row.output).replace(" ", "\N{NO-BREAK SPACE}"),
            "Parameters": f"{row.parameters:,}" + " (frozen)" * (number <= fixed),
            "What it does": row.purpose * all(row.name != earlier.name for earlier in rows[: number - 1]),
        }
        for number, row in enumerate(rows, 1)
    ]
    st.table(table, border="horizontal")


def _filters(run: Run, blueprint: Blueprint) -> None:
    filters = probe_of(run).filters()
    count, shown = len(filters.weights), filters.weights[:MOST_FILTERS]
    some = f" {len(shown)} of {count:,} are shown." * (count > len(shown))
    st.write(f"{FILTERS[filters.kind]} Light is a positive weight, and dark a negative one.{some}")
    captions = [
        Caption(blueprint.classes[number] if filters.kind == "classes" else "", alt=f"Filter {number + 1}")
        for number in range(len(shown))
    ]
    gallery([filter_tile(weights) for weights in shown], captions, key="filters", size=96 if count <= 12 else 62)
