"""What a trained model's answers are held against: its calibration, and what is familiar to it.

Both come from samples of the training and validation parts, so their cost does not grow with the dataset.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vision_core.data.dataset import Dataset, Indices
from vision_core.models.blueprint import Blueprint
from vision_core.models.calibration import Calibration
from vision_core.models.classifier import Classifier
from vision_core.models.familiarity import Familiarity, are_blank, look
from vision_core.models.layers import multiplications
from vision_core.training.inputs import inputs_at
from vision_core.training.plan import Plan

MOST_PICTURES, LEAST_PICTURES = 3000, 400
SAMPLE_MULTIPLICATIONS = 10**11  # a second or two


def calibrate(
    classifier: Classifier, plan: Plan, dataset: Dataset, known: NDArray[np.float32] | None = None
) -> Calibration:
    """`known` has the model's scores for the whole validation part, if those are at hand."""
    validation = dataset.indices("validation")
    places = spread(len(validation), affordable_pictures(plan.blueprint))
    if known is None:
        scores = classifier.network.score(inputs_at(classifier, plan, dataset, validation[places])).cpu().numpy()
    else:
        scores = known[places]
    return Calibration.fit(scores, dataset.labels[validation[places]])


def learn_familiarity(classifier: Classifier, plan: Plan, dataset: Dataset) -> Familiarity:
    count, validation = affordable_pictures(plan.blueprint), dataset.indices("validation")
    sample = _training_sample(dataset, max(count, 2 * len(dataset.classes)))
    known, held_out = (
        look(classifier.network, inputs_at(classifier, plan, dataset, indices))[1]
        for indices in (sample, validation[spread(len(validation), count)])
    )
    blanks = are_blank(dataset.pictures(dataset.showcase("train", 200))).mean() > 0.02
    return Familiarity.fit(sample, known, held_out, blanks_are_familiar=bool(blanks))


def spread(count: int, most: int) -> Indices:
    """Up to `most` places among `count`, which keep the classes' proportions. Always the same ones."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def _training_sample(dataset: Dataset, count: int) -> Indices:
    """Every class, and from all over each: a class's first pictures may be one burst from a camera."""
    order = np.random.default_rng(0).permutation(len(dataset.rows))
    return np.sort(order[replace(dataset, rows=dataset.rows[order]).showcase("train", count)])


def affordable_pictures(blueprint: Blueprint) -> int:
    work = multiplications(blueprint.layers, blueprint.layer_input)
    if blueprint.pretrained and not blueprint.pretrained.frozen:
        size = blueprint.preprocessing
        work += blueprint.pretrained.backbone.multiplications(size.height, size.width)
    return min(max(SAMPLE_MULTIPLICATIONS // work, LEAST_PICTURES), MOST_PICTURES)
