"""A network in training: one step, one validation pass, and all that a checkpoint must hold."""

from collections import defaultdict
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import SeedSequence
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from vision_core.data.dataset import Dataset
from vision_core.models.classifier import Classifier
from vision_core.models.network import Network
from vision_core.models.tensor_file import pack_tensors, read_tensors, write_tensors
from vision_core.training.batches import Batches
from vision_core.training.device import quickest, wants_untried_speed
from vision_core.training.events import Check, best_check
from vision_core.training.inputs import Inputs, trial_inputs
from vision_core.training.memory import require_memory
from vision_core.training.optimizers import make_optimizers, set_rates
from vision_core.training.plan import Plan
from vision_core.training.replay import Replay
from vision_core.workspace import Stored


class Checkpoint(Stored):
    checks: tuple[Check, ...]


class Seen(NamedTuple):
    scores: Tensor
    labels: Tensor
    weights: Tensor  # how many pictures each stands for


class Learner:
    def __init__(self, plan: Plan, inputs: Inputs) -> None:
        self.plan, self.inputs, self.device = plan, inputs, plan.hardware.device
        self.batches = Batches(*inputs.train, plan)
        self.class_weights = torch.tensor(plan.class_weights, device=self.device)
        self.weighted = len(set(plan.class_weights)) > 1
        self.even_weights = torch.ones(plan.batch_size, device=self.device)
        self.autocast = torch.autocast(self.device, torch.bfloat16, enabled=plan.hardware.precision == "bfloat16")

        torch.manual_seed(plan.seed)
        self.network = Network(plan.blueprint, untrained=True).to(self.device)
        # A backbone that is fine-tuned would take seconds over the whole sample.
        sample = (
            inputs.sample[:64] if plan.blueprint.pretrained and not plan.blueprint.frozen_backbone else inputs.sample
        )
        self.network.fit_first_layer(inputs.train[0][sample].to(self.device))
        self.optimizers = make_optimizers(self.network, plan)
        self.trained = [parameter for parameter in self.network.parameters() if parameter.requires_grad]

        self.steps = 0
        self.checks: list[Check] = []
        self.best_weights: dict[str, Tensor] = {}

    def begin_leg(self, *, shifting: bool = True) -> None:
        self.batches.shifting = shifting
        # Dropout then depends on the seed and the step alone, as the batches do.
        torch.manual_seed(int(SeedSequence([self.plan.seed, self.steps]).generate_state(1)[0]))
        self.network.train()

    def step(self, rate_share: float) -> Seen:
        """Learn from one batch. What it returns stays on the device, so a GPU never waits."""
        for optimizer in self.optimizers:
            set_rates(optimizer, rate_share)
        choice = self.batches.choice(self.steps)
        seen = Seen(*self.replay(self._learn, choice)) if self.replay else self._learn(choice)
        self.steps += 1
        return seen

    @cached_property
    def replay(self) -> Replay | None:
        """Made at the first step, after any checkpoint has been restored."""
        return Replay(self.optimizers) if self.batches.inputs.is_cuda and wants_untried_speed() else None

    def _learn(self, choice: Tensor) -> Seen:
        pictures, labels = self.batches.batch(choice)
        with self.autocast:
            scores = self.network(pictures).float()
        smoothing = self.plan.label_smoothing
        weights = self.even_weights
        if focus := self.batches.focus:
            weights = focus.weights[choice[0]].to(self.device)
            focus.note(choice[0], scores.detach(), labels)
        if self.weighted or focus:
            losses = cross_entropy(scores, labels, label_smoothing=smoothing, reduction="none")
            (losses * (weights * self.class_weights[labels])).mean().backward()
        else:
            cross_entropy(scores, labels, label_smoothing=smoothing).backward()
        for optimizer in self.optimizers:
            optimizer.step()
        for parameter in self.trained:
            parameter.grad = None  # as zero_grad does, which takes longer than a tiny batch can spare
        return Seen(scores.detach(), labels, weights)

    def validate(self) -> tuple[float, float, tuple[int, ...]]:
        """Loss and accuracy over every validation picture, and the guesses for the watched ones."""
        pictures, labels = self.inputs.validation
        with self.autocast:
            scores = self.network.score(pictures)
        losses, right, count = self.tally(Seen(scores, labels, torch.ones_like(scores[:, 0])))
        return float(losses.min()) / count, right / count, tuple(scores[self.inputs.watched].argmax(1).tolist())

    def record(self, check: Check) -> None:
        self.checks.append(check)
        if best_check(self.checks) is check:
            self.best_weights = {name: tensor.clone() for name, tensor in self.network.state_dict().items()}

    def best_classifier(self) -> Classifier:
        return Classifier(self.plan.blueprint, self.best_weights, self.device)

    @property
    def parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.trained)

    def save(self, path: Path) -> None:
        groups = {"network": self.network.state_dict(), "best": self.best_weights}
        if self.batches.focus:
            groups["focus"] = self.batches.focus.tensors()
        for number, optimizer in enumerate(self.optimizers):
            for parameter, state in optimizer.state_dict()["state"].items():
                groups[f"optimizer{number}-{parameter}"] = state
        tensors = {f"{group}/{name}": tensor for group in groups for name, tensor in groups[group].items()}
        write_tensors(path, tensors, Checkpoint(checks=tuple(self.checks)))

    def restore(self, path: Path) -> None:
        tensors, checkpoint = read_tensors(path, Checkpoint)
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            group, name = key.split("/")
            # Fused optimizers walk memory in order, so their state must be laid out as the filters are.
            groups[group][name] = tensor.to(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor
        self.network.load_state_dict(groups.pop("network"))
        self.best_weights = groups.pop("best", {})
        if self.batches.focus:
            for name, tensor in self.batches.focus.tensors().items():
                tensor.copy_(groups["focus"][name])
        for number, optimizer in enumerate(self.optimizers):
            prefix = f"optimizer{number}-"
            state = {int(key.removeprefix(prefix)): groups[key] for key in groups if key.startswith(prefix)}
            optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
        self.checks = list(checkpoint.checks)
        self.steps = self.checks[-1].step if self.checks else 0

    def tally(self, seen: Seen) -> tuple[NDArray[np.float64], float, float]:
        """The summed loss at each sharpening, the right answers, and the pictures.

        It is without smoothing, so that training and validation curves compare.
        """
        scores, labels, weights = seen
        loss = partial(cross_entropy, target=labels, weight=self.class_weights, reduction="none")
        columns = [*(loss(factor * scores) for factor in self.plan.sharpenings), scores.argmax(1) == labels]
        # In double precision, or the sums would depend on where the clock put the ticks.
        sums = torch.stack([*(column * weights for column in columns), weights]).cpu().numpy().sum(1, np.float64)
        return sums[:-2], float(sums[-2]), float(sums[-1])


def first_checkpoint(weights: dict[str, Tensor]) -> bytes:
    """For a run that starts from these weights."""
    return pack_tensors({f"network/{name}": tensor for name, tensor in weights.items()}, Checkpoint(checks=()))


def measure_speed(plan: Plan, dataset: Dataset) -> float:
    """Pictures a second, on a network that is then thrown away."""
    batch = min(plan.batch_size, 128)
    plan = plan.model_copy(update={"batch_size": batch, "train_pictures": batch, "focus": False})
    require_memory(plan)
    learner = Learner(plan, trial_inputs(plan, dataset))
    return batch / quickest(lambda: learner.step(1.0), learner.device, tries=5)
