"""`pytest tests/test_gpu.py` needs an NVIDIA card, and neither Streamlit nor a browser."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from made_up import encoded, photo

import vision_core
from vision_core import open_dataset
from vision_core.data.pictures import as_image
from vision_core.runs.supervisor import child_environment
from vision_core.training import device
from vision_core.training.inputs import prepare_inputs
from vision_core.training.learner import Learner
from vision_core.training.planner import make_plan
from vision_core.training.recipe import Recipe
from vision_core.training.textbook import TEXTBOOK
from vision_core.training.warm_up import warm_up

CARD = "cuda"
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA card")]


@pytest.fixture(params=["0", "1"], ids=["plain", "fast"])
def either_way(request, monkeypatch):
    monkeypatch.setenv("VISION_LAB_FAST_CUDA", request.param)


def on_card(name, **settings):
    run = vision_core.train(name, device=CARD, **settings)
    assert (run.record().failure, run.record().plan.hardware.device) == (None, CARD)
    return run


def weights_of(learner):
    return torch.cat([weight.detach().flatten() for weight in learner.trained])


def learner_on_card(name, **settings):
    dataset, hardware = open_dataset(name), warm_up(CARD).model_copy(update={"precision": "float32"})
    plan = make_plan(Recipe(epochs=20, **settings), dataset, hardware, None)
    learner = Learner(plan, prepare_inputs(plan, dataset, lambda *_: None))
    learner.begin_leg()
    return learner


@pytest.mark.parametrize("recipe", ["scratch", *TEXTBOOK])
def test_each_recipe_scores_as_on_the_processor(either_way, small, recipe):
    # AlexNet's own settings would leave it guessing on both.
    settings = {"optimizer": "adam", "learning_rate": 0.0003, "batch_size": 32} if recipe == "alexnet" else {}
    settings |= {"recipe": recipe, "epochs": 3}
    theirs = [vision_core.train(small, device="cpu", seed=seed, **settings).scores().accuracy for seed in range(3)]
    ours = [on_card(small, seed=seed, **settings).scores().accuracy for seed in range(3)]
    assert np.mean(ours) == pytest.approx(np.mean(theirs), abs=max(0.03, np.ptp(theirs)))


@pytest.mark.parametrize("recipe", ["quick", "finetune"])
def test_pretrained_recipes_learn(either_way, weights, bring, recipe):
    dataset = bring({f"{kind}/{n}.png": encoded(photo(kind, n)) for kind in range(2) for n in range(20)})
    assert on_card(dataset.name, recipe=recipe).scores().accuracy > 0.85


def test_a_stopped_run_resumes_to_its_end(either_way, small):
    def stop(event):
        if getattr(event, "step", 0):
            vision_core.list_runs()[0].run.stop()

    run = on_card(small, epochs=10, on_progress=stop)
    assert run.record().status == "stopped"
    assert vision_core.resume(run.id).record().status == "finished"
    assert run.progress().checks[-1].epoch == 10
    assert run.scores().accuracy > 0.7


def test_its_run_predicts_exports_and_trains_on_without_a_card(either_way, small, tmp_path):
    def command(*words):
        main = [sys.executable, "-c", "from vision_core.cli import main; main()", *map(os.fspath, words), "--json"]
        return json.loads(subprocess.check_output(main, env=child_environment() | {"CUDA_VISIBLE_DEVICES": ""}))

    run, folder = on_card(small, epochs=4), tmp_path / "test"
    folder.mkdir()
    for place, picture in enumerate(run.dataset().pictures(run.scores().pictures)):
        as_image(picture).save(folder / f"{place:04}.png")
    expected = [run.scores().classes[guess] for guess in run.scores().guesses]
    assert [row["label"] for row in command("predict", run.id, folder)] == expected
    for kind in ("torch", "onnx"):
        assert command("export", run.id, "--format", kind, "--out", tmp_path / kind)["checked"]
    assert command("resume", run.id, "--epochs", "1")["status"] == "finished"


def test_streamed_pictures_train_the_same_model(small, monkeypatch):
    whole = on_card(small, epochs=3, shift=1)
    monkeypatch.setattr(device, "PICTURES_SHARE_OF_CARD", 0)
    assert np.array_equal(on_card(small, epochs=3, shift=1).scores().probabilities, whole.scores().probabilities)


def test_a_full_card_is_explained_and_the_next_run_trains(either_way, small):
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**29) / torch.cuda.mem_get_info()[1])
    try:
        wide = vision_core.train(small, epochs=1, layers="conv 1024 k3 p1, relu, pool 28, flatten", batch_size=512)
        assert wide.record().failure.cause == "memory"
        assert on_card(small, epochs=4).scores().accuracy > 0.7
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.parametrize("optimizer", ["muon", "adam", "sgd"])
def test_a_graph_trains_as_single_launches_do(small, monkeypatch, optimizer):
    def trained(fast):
        monkeypatch.setenv("VISION_LAB_FAST_CUDA", fast)
        learner = learner_on_card(small, optimizer=optimizer, shift=1)
        with device.exact_convolutions():
            for step in range(12):
                learner.step(1 - step / 12)
        assert bool(learner.replay) == (fast == "1")
        return weights_of(learner)

    torch.testing.assert_close(trained("1"), trained("0"), atol=2e-3, rtol=0)


def test_the_learning_rate_changes_under_replay(small, monkeypatch):
    monkeypatch.setenv("VISION_LAB_FAST_CUDA", "1")
    learner = learner_on_card(small, optimizer="adam")
    for _ in range(6):
        learner.step(1.0)
    before = weights_of(learner)
    learner.step(0.0)
    assert torch.equal(weights_of(learner), before)
    learner.step(1.0)
    assert not torch.equal(weights_of(learner), before)
