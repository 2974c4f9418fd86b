"""A dataset's parts as the tensors that a network takes: resized pictures, or cached features."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vision_core.activity import Report
from vision_core.data.dataset import PARTS, Dataset, Indices, Part, blocks
from vision_core.models.backbones import fetch_weights
from vision_core.models.blueprint import Blueprint
from vision_core.models.classifier import Classifier
from vision_core.models.encoder import FEATURE_BATCH, FrozenEncoder
from vision_core.training.device import home_for
from vision_core.training.events import WATCHED_PICTURES
from vision_core.training.feature_cache import FeatureCache, feature_needs, precisions
from vision_core.training.memory import require_memory
from vision_core.training.plan import Plan
from vision_core.training.tuning import FIT_PICTURES

Labelled = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class Inputs:
    train: Labelled
    validation: Labelled
    test: Tensor  # without labels: training has no use for them
    sample: list[int]  # places in `train` that take the classes in turn
    watched: list[int]  # places in `validation`


def prepare_inputs(plan: Plan, dataset: Dataset, report: Report) -> Inputs:
    require_memory(plan)
    if plan.blueprint.frozen_backbone:
        train, validation, test = _features(plan, dataset, report)
    else:
        train, validation, test = _pictures(plan.blueprint, dataset, report)

    home = home_for(train.nbytes + validation.nbytes, plan.hardware.device)

    def labels(part: Part) -> Tensor:
        return torch.from_numpy(dataset.labels[dataset.indices(part)])

    def places(part: Part, count: int) -> list[int]:
        return list(map(int, dataset.indices(part).searchsorted(dataset.showcase(part, count))))

    return Inputs(
        (torch.from_numpy(train).to(home), labels("train").to(home)),
        (torch.from_numpy(validation).to(home), labels("validation").to(plan.hardware.device)),
        torch.from_numpy(test),
        places("train", FIT_PICTURES),
        places("validation", WATCHED_PICTURES),
    )


def trial_inputs(plan: Plan, dataset: Dataset) -> Inputs:
    """One batch of training pictures, to time a step with."""
    indices = dataset.showcase("train", plan.batch_size)
    pictures = torch.from_numpy(plan.blueprint.preprocessing.resize(dataset.pictures(indices)))
    batch = (
        pictures.to(plan.hardware.device),
        torch.from_numpy(dataset.labels[indices]).to(plan.hardware.device),
    )
    return Inputs(batch, batch, pictures, list(range(len(indices))), [])


def inputs_at(classifier: Classifier, plan: Plan, dataset: Dataset, indices: Indices) -> Tensor:
    """Some of a run's pictures as its network takes them. A frozen backbone looks only at those it has not seen."""
    if not plan.blueprint.frozen_backbone:
        return torch.cat([classifier.inputs(dataset.pictures(block)) for block in blocks(indices)])
    features = np.full((len(indices), *plan.blueprint.layer_input), np.nan, np.float32)
    for precision in dict.fromkeys(("float32", plan.hardware.precision)):
        if (missing := np.isnan(features[:, 0])).any():
            features[missing] = FeatureCache(dataset, plan.blueprint, precision).read(dataset.ids[indices[missing]])
    for block in filter(len, blocks(np.flatnonzero(np.isnan(features[:, 0])))):
        features[block] = classifier.inputs(dataset.pictures(indices[block])).cpu().numpy()
    return torch.from_numpy(features)


def _pictures(blueprint: Blueprint, dataset: Dataset, report: Report) -> list[np.ndarray]:
    if blueprint.pretrained:
        fetch_weights(blueprint.pretrained.backbone, report)
    size, parts = blueprint.preprocessing, [dataset.indices(part) for part in PARTS]
    if (size.height, size.width) == dataset.shape[:2]:
        return [dataset.pictures(indices) for indices in parts]
    indices = np.concatenate(parts)
    resized = np.empty((len(indices), size.height, size.width, size.frame.channels), np.uint8)
    for block in blocks(np.arange(len(indices))):
        report("Preparing the pictures", int(block[0]), len(indices))
        resized[block] = size.resize(dataset.pictures(indices[block]))
    return np.split(resized, np.cumsum([len(part) for part in parts[:-1]]))


def _features(plan: Plan, dataset: Dataset, report: Report) -> list[np.ndarray]:
    backbone, size = plan.blueprint.frozen_backbone, plan.blueprint.preprocessing
    assert backbone
    needs = feature_needs(dataset, plan.blueprint, plan.hardware.precision)
    done, total = 0, sum(len(indices) for indices in needs.values())
    for precision, indices in needs.items():
        fetch_weights(backbone, report)
        encode = FrozenEncoder(backbone, size, plan.hardware.device, precision)
        for block in blocks(indices):
            features = []
            for batch in blocks(block, FEATURE_BATCH):
                report(f"{backbone.title} is looking at each picture, once", done, total)
                features.append(encode(dataset.pictures(batch)).cpu())
                done += len(batch)
            FeatureCache(dataset, plan.blueprint, precision).add(dataset.ids[block], torch.cat(features).numpy())
    return [
        FeatureCache(dataset, plan.blueprint, precision).read(dataset.ids[dataset.indices(part)])
        for part, precision in precisions(plan.hardware.precision).items()
    ]
