"""A small classifier in training, on pictures in memory, through the one training loop."""

import time
from collections.abc import Iterator, Mapping, Sequence

import torch

from vision_core.data.catalog import STARTER_FRAME
from vision_core.data.dataset import Part
from vision_core.lessons.pictures import Pictures
from vision_core.lessons.records import Curve, Marks
from vision_core.models.blueprint import Blueprint, Preprocessing
from vision_core.models.layers import Layer
from vision_core.training.device import pick_hardware
from vision_core.training.events import Check
from vision_core.training.inputs import Inputs, Labelled
from vision_core.training.learner import Learner
from vision_core.training.loop import DivergedError, train
from vision_core.training.plan import Plan, Stage
from vision_core.training.recipe import OptimizerName

LEGS = 20
BATCH_SIZE = 64
SCALING = Preprocessing(
    frame=STARTER_FRAME, height=STARTER_FRAME.height, width=STARTER_FRAME.width, mean=(0.2,), deviation=(0.35,)
)


class Trial:
    """The plainest training: a constant rate, and no momentum, smoothing or augmentation."""

    def __init__(
        self,
        layers: tuple[Layer, ...],
        parts: Mapping[Part, Pictures],
        *,
        steps: int,
        seed: int,
        rate: float,
        optimizer: OptimizerName = "adam",
    ) -> None:
        classes = parts["train"].classes
        plan = Plan(
            blueprint=Blueprint(classes=classes, preprocessing=SCALING, layers=layers),
            hardware=pick_hardware("cpu").model_copy(
                update={"precision": "float32", "threads": torch.get_num_threads()}
            ),
            train_pictures=len(parts["train"]),
            validation_pictures=len(parts["validation"]),
            test_pictures=len(parts["test"]),
            optimizer=optimizer,
            learning_rate=rate,
            momentum=0,
            schedule="constant",
            batch_size=min(BATCH_SIZE, len(parts["train"])),
            label_smoothing=0,
            class_weights=(1,) * len(classes),
            shift=0,
            mirror=False,
            patience=None,
            seed=seed,
            stages=(Stage(legs=LEGS, steps=(steps // LEGS,) * LEGS),),
        )
        inputs = Inputs(_tensors(parts["train"]), _tensors(parts["validation"]), _tensors(parts["test"])[0], [0], [0])
        self.learner, self.diverged = Learner(plan, inputs), False
        began = time.perf_counter()
        events = train(self.learner, lambda: time.perf_counter() - began, should_stop=lambda: False)
        self._checks = (event for event in events if isinstance(event, Check))

    def train_to_next_check(self) -> None:
        try:
            next(self._checks, None)
        except DivergedError:
            self.diverged = True

    def curve(self) -> Curve:
        return Curve(checks=tuple(self.learner.checks), diverged=self.diverged)

    def sit(self, pictures: Pictures) -> Marks:
        """How the network, as it stands, does on these pictures."""
        return Marks.of(pictures, self.learner.network.score(_tensors(pictures)[0]).softmax(1).numpy())


def side_by_side(trials: Sequence[Trial]) -> Iterator[float]:
    """Train them a leg at a time, so that their curves grow together, and yield the share that is done."""
    for leg in range(LEGS + 1):
        for trial in trials:
            trial.train_to_next_check()
        yield leg / LEGS


def _tensors(pictures: Pictures) -> Labelled:
    return torch.from_numpy(pictures.pixels), torch.from_numpy(pictures.labels)
