"""Every layer of a model in words, a pretrained backbone's included, without torch."""

from vision_core.models.backbones import LAYERS, PATCH
from vision_core.models.blueprint import Blueprint
from vision_core.models.layer_table import LayerRow, layer_rows

PATCHES = "Cuts the picture into squares, and describes each with a row of numbers."
BLOCK = "Lets every square look at all the others, then refines its description."
SUMMARY = "Joins the network’s own summary of the picture to the average of the squares."


def model_rows(blueprint: Blueprint) -> list[LayerRow]:
    return [*backbone_rows(blueprint), *layer_rows(blueprint.layers, blueprint.layer_input)]


def backbone_rows(blueprint: Blueprint) -> list[LayerRow]:
    if blueprint.pretrained is None:
        return []
    backbone, size = blueprint.pretrained.backbone, blueprint.preprocessing
    width, rows, columns = backbone.width, size.height // PATCH, size.width // PATCH
    grid = (width, rows, columns)
    # Filters and their biases, the summary token, and a position for it and for each square.
    embedding = width * (3 * PATCH**2 + 1) + width + width * (rows * columns + 1)
    return [
        LayerRow("Patches", PATCHES, f"{width} filters of {PATCH} × {PATCH}, stride {PATCH}", grid, embedding),
        *[LayerRow("Transformer", BLOCK, "", grid, 12 * width**2 + 15 * width)] * LAYERS,
        LayerRow("Summary", SUMMARY, "", (backbone.features,), 2 * width),
    ]
