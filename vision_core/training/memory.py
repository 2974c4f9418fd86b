"""Whether a run fits this computer's memory, worked out before anything is built."""

import math

import psutil

from vision_core.errors import VisionLabError
from vision_core.models.blueprint import Blueprint
from vision_core.models.layers import parameter_counts, shapes
from vision_core.training.plan import Plan

# The weights, their gradients, two moments and the best weights so far; then four of those twice more, to save them.
COPIES_OF_WEIGHTS = 13
# What each layer gave, its gradient, and a convolution's working copy.
COPIES_OF_RESPONSES = 3


def require_small_enough(blueprint: Blueprint, batch_size: int) -> None:
    """Refuse a network that its user made too large, and name the layer that costs most."""
    needs, free = layer_bytes(blueprint, batch_size), psutil.virtual_memory().available
    if sum(needs) > free:
        raise VisionLabError(
            f"This network needs about {sum(needs) / 2**30:,.1f} GB of memory, and {free / 2**30:,.1f} GB is free. "
            f"Layer {needs.index(max(needs)) + 1} needs most. Make it smaller, or pool the picture before it."
        )


def require_memory(plan: Plan) -> None:
    """Fail now, with a message, where the system would later kill the process without one."""
    blueprint, size = plan.blueprint, plan.blueprint.preprocessing
    frozen = blueprint.frozen_backbone
    each = 4 * frozen.features if frozen else size.height * size.width * size.frame.channels
    pictures = (plan.train_pictures + plan.validation_pictures + plan.test_pictures) * each
    batch_size = plan.batch_size if plan.hardware.device != "cuda" else 0
    network = sum(layer_bytes(blueprint, batch_size))
    if blueprint.pretrained and not frozen:
        # A transformer keeps about one number for every 300 that it multiplies.
        network += 4 * batch_size * blueprint.pretrained.backbone.multiplications(size.height, size.width) // 300
    if pictures + network > psutil.virtual_memory().available:
        raise MemoryError


def layer_bytes(blueprint: Blueprint, batch_size: int) -> list[int]:
    layers, picture = blueprint.layers, blueprint.layer_input
    return [
        4 * (COPIES_OF_WEIGHTS * weights + COPIES_OF_RESPONSES * batch_size * math.prod(shape))
        for weights, shape in zip(parameter_counts(layers, picture), shapes(layers, picture)[1:], strict=True)
    ]
