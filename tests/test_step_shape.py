"""What a card needs of a training step, as far as a processor can tell."""

import pytest
import torch
from test_training import learner_for
from torch.utils._python_dispatch import TorchDispatchMode

from vision_core.training.batches import Batches
from vision_core.training.device import home_for

HOST_READS = {"_local_scalar_dense", "item", "nonzero", "masked_select", "_unique2", "lift_fresh"}
RECIPES = [
    {},
    {"seconds": 1},
    {"shift": 2, "mirror": True},
    {"optimizer": "sgd"},
    {"recipe": "mnist-cnn"},
    {"recipe": "cifar-lenet", "batch_size": 64},
]


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        shapes = [argument.shape for argument in args if isinstance(argument, torch.Tensor)]
        self.operations.append((function.__name__.split(".")[0], shapes))
        return function(*args, **(kwargs or {}))


@pytest.mark.parametrize("settings", RECIPES, ids=str)
def test_every_step_does_the_same_work_and_reads_nothing_back(small, settings):
    learner = learner_for(small, speed=1000, **(settings if "seconds" in settings else settings | {"epochs": 3}))
    assert learner.plan.focus == ("seconds" in settings)
    learner.step(1.0)
    last, recorded = learner.plan.steps_per_epoch - 1, []
    for step in (1, last, last + 1):
        choice = learner.batches.choice(step)
        with Recorder() as recorder:
            learner._learn(choice)
        recorded.append(recorder.operations)
    names = {name for name, _ in recorded[0]}
    assert recorded[0] == recorded[1] == recorded[2]
    assert "convolution_backward" in names
    assert not names & HOST_READS


@pytest.mark.parametrize("optimizer", ["muon", "adam", "sgd"])
def test_a_rate_held_in_a_tensor_trains_as_a_number_does(small, optimizer):
    def trained(in_tensors):
        learner = learner_for(small, epochs=1, optimizer=optimizer)
        groups = [group for each in learner.optimizers for group in each.param_groups]
        for group in groups * in_tensors:
            group["lr"] = torch.tensor(group["lr"])
        held = [group["lr"] for group in groups]
        learner.begin_leg()
        for share in (1.0, 0.25):
            learner.step(share)
        assert not in_tensors or all(rate is group["lr"] for rate, group in zip(held, groups, strict=True))
        return torch.cat([weight.detach().flatten() for weight in learner.trained])

    torch.testing.assert_close(trained(True), trained(False), atol=1e-4, rtol=0)


@pytest.mark.parametrize("shift", [0, 1])
def test_pictures_that_stay_behind_go_over_a_batch_at_a_time(small, shift):
    learner = learner_for(small, epochs=1, shift=shift)
    plan = learner.plan.model_copy(update={"hardware": learner.plan.hardware.model_copy(update={"device": "meta"})})
    batches = Batches(*learner.inputs.train, plan)
    pictures, labels = batches.batch(batches.choice(0))
    assert (pictures.is_meta, labels.is_meta, len(pictures)) == (True, True, plan.batch_size)


def test_pictures_stay_behind_when_they_would_crowd_the_card(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (1000, 4000))
    assert (home_for(300, "cuda"), home_for(600, "cuda")) == ("cuda", "cpu")
