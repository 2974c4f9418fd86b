"""A few numbers for each picture that say how a model sees it. The map and the label check both rest on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.random_projection import SparseRandomProjection
from torch import Tensor

from vision_core.activity import Report
from vision_core.data.dataset import Dataset, Indices
from vision_core.models.classifier import Classifier
from vision_core.training.inputs import inputs_at
from vision_core.training.plan import Plan

Vectors = NDArray[np.float32]  # pictures × numbers

KEPT = 64
FIT_PICTURES = 2000
WIDEST = 2048
# Cached features are cheapest to read many at a time.
CACHED_BLOCK = 8192


@dataclass(frozen=True)
class Viewer:
    """A run's model, looking at the run's own pictures a block at a time."""

    classifier: Classifier
    plan: Plan
    dataset: Dataset
    report: Report

    def guesses(self, indices: Indices) -> Indices:
        blocks = self._look(indices, [len(self.plan.blueprint.layers)])
        return torch.cat([scores.argmax(1) for (scores,) in blocks]).numpy()

    def map(self, indices: Indices) -> tuple[Vectors, Indices]:
        """A place on a plane for each picture, from what the last layer reads, and the model's guess for it."""
        last = len(self.plan.blueprint.layers) - 1
        reducer, guesses = Reducer(len(indices)), []
        for features, scores in self._look(indices, [last, last + 1]):
            reducer.add(features.numpy())
            guesses.append(scores.argmax(1))
        self.report("Placing similar pictures side by side", 9, 10)
        return _lay_out(np.concatenate(reducer.blocks)), torch.cat(guesses).numpy()

    def features(self, indices: Indices, depths: Sequence[int]) -> Vectors:
        """What enters the layer at each depth, cut down to its main directions and scaled to length 1."""
        order = np.random.default_rng(0).permutation(len(indices))
        order = np.concatenate([np.sort(order[:FIT_PICTURES]), np.sort(order[FIT_PICTURES:])])
        reducers = [Reducer(min(len(indices), FIT_PICTURES)) for _ in depths]
        for block in self._look(indices[order], depths):
            for reducer, features in zip(reducers, block, strict=True):
                reducer.add(features.numpy())
        return np.hstack([np.concatenate(reducer.blocks) for reducer in reducers])[np.argsort(order)]

    @torch.no_grad()
    def _look(self, indices: Indices, depths: Sequence[int]) -> Iterator[list[Tensor]]:
        network = self.classifier.network.eval()
        size = CACHED_BLOCK if self.plan.blueprint.frozen_backbone else network.scoring_batch
        for start in range(0, len(indices), size):
            self.report("The model is looking at the pictures", start, len(indices))
            flow = network.encoder(inputs_at(self.classifier, self.plan, self.dataset, indices[start : start + size]))
            seen = []
            for begin, end in zip([0, *depths], depths, strict=False):
                flow = network.layers[begin:end](flow)
                seen.append(flow.flatten(1).clone())  # a ReLU would overwrite it
            yield seen


class Reducer:
    """Takes wide features a block at a time, and keeps only narrow ones. The first pictures set the directions."""

    def __init__(self, fit_pictures: int) -> None:
        self.fit_pictures = fit_pictures
        self.blocks: list[Vectors] = []
        self.fold: SparseRandomProjection | None = None
        self.axes: PCA | None = None

    def add(self, features: Vectors) -> None:
        if features.shape[1] > WIDEST:
            self.fold = self.fold or SparseRandomProjection(WIDEST, dense_output=True, random_state=0).fit(features)
            features = self.fold.transform(features)
        if self.axes is None:
            self.blocks.append(features)
            if sum(map(len, self.blocks)) < self.fit_pictures:
                return
            features, self.blocks = np.concatenate(self.blocks), []
            sample = features[: self.fit_pictures]
            with np.errstate(invalid="ignore"):  # a network that has learned nothing may see every picture alike
                self.axes = PCA(min(KEPT, *sample.shape), svd_solver="randomized", random_state=0).fit(sample)
        narrow = self.axes.transform(features)
        self.blocks.append(narrow / np.linalg.norm(narrow, axis=1, keepdims=True).clip(min=1e-12))


def _lay_out(features: Vectors) -> Vectors:
    # The jitter parts identical pictures, which would hide each other, and gives t-SNE two dimensions to start from.
    padded = np.pad(features, ((0, 0), (0, 1)))
    padded += np.random.default_rng(0).normal(0, 1e-4, padded.shape)
    places: Vectors = TSNE(perplexity=min(30, len(features) / 4), max_iter=500, random_state=0).fit_transform(padded)
    return places
