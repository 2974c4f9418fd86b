"""What a `state_dict` does not say: how its pixels were scaled, and the order of its classes.

Both are told from validation pictures, and changed from the recipe's only on clear evidence.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from vision_core.data.dataset import Dataset, Indices
from vision_core.models.blueprint import Blueprint
from vision_core.models.classifier import Classifier
from vision_core.models.confusion import count_confusion
from vision_core.models.state_dicts import Weights
from vision_core.training.references import affordable_pictures, spread

# The means and deviations that tutorials give to Normalize: none, -1 to 1, no division by 255, then by dataset.
ANY_COLOURS = ((0, 1), (0.5, 0.5), (0, 1 / 255))
SCALINGS: dict[int, list[tuple[tuple[float, ...], tuple[float, ...]]]] = {
    1: [((mean,), (deviation,)) for mean, deviation in (*ANY_COLOURS, (0.1307, 0.3081), (0.286, 0.353))],
    3: [
        *(((mean,) * 3, (deviation,) * 3) for mean, deviation in ANY_COLOURS),
        ((0.4914, 0.4822, 0.4465), (0.247, 0.243, 0.261)),
        ((0.4914, 0.4822, 0.4465), (0.2023, 0.1994, 0.201)),
        ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ],
}
LEAST_REORDERING_GAIN = 0.25


def settle_conventions(
    blueprint: Blueprint, weights: Weights, dataset: Dataset
) -> tuple[Blueprint, Weights, list[str]]:
    """The blueprint and weights that suit each other, and a sentence for each change."""
    validation = dataset.indices("validation")
    sample = validation[spread(len(validation), affordable_pictures(blueprint))]
    pictures, labels, size = dataset.pictures(sample), dataset.labels[sample], blueprint.preprocessing
    candidates = [blueprint] + [
        blueprint.model_copy(
            update={"preprocessing": size.model_validate(dict(size) | {"mean": mean, "deviation": deviation})}
        )
        for mean, deviation in SCALINGS[size.frame.channels]
    ]
    guesses = [Classifier(candidate, weights).probabilities(pictures).argmax(1) for candidate in candidates]
    orders = [_order(guessed, labels, len(dataset.classes)) for guessed in guesses]
    right = [order[labels] == guessed for order, guessed in zip(orders, guesses, strict=True)]
    best = max(range(len(candidates)), key=lambda place: right[place].sum())
    best = best if _clearly_better(right[best], right[0]) else 0

    notes, chosen = [], candidates[best].preprocessing
    if best:
        scaling = f"mean {_listed(chosen.mean)} and deviation {_listed(chosen.deviation)}"
        notes.append(f"The weights work better on pixels scaled by {scaling} than by the recipe’s, so that is used.")
    if (orders[best] != np.arange(len(dataset.classes))).any():
        last = f"layers.{len(blueprint.layers) - 1}."
        weights = {name: tensor[orders[best]] if name.startswith(last) else tensor for name, tensor in weights.items()}
        notes.append("Their classes were in another order than the dataset’s, and have been matched up.")
    return candidates[best], weights, notes


def _order(guesses: Indices, labels: Indices, classes: int) -> Indices:
    """The output that stands for each class."""
    order: Indices = linear_sum_assignment(count_confusion(labels, guesses, classes), maximize=True)[1]
    matched, plain = order[labels] == guesses, labels == guesses
    clear = matched.mean() > max(0.5, plain.mean() + LEAST_REORDERING_GAIN) and _clearly_better(matched, plain)
    return order if clear else np.arange(classes)


def _clearly_better(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> bool:
    return bool(first.sum() - second.sum() > 2.5 * math.sqrt((first != second).sum()))


def _listed(values: tuple[float, ...]) -> str:
    return ", ".join(f"{value:.4g}" for value in (values if len(set(values)) > 1 else values[:1]))
