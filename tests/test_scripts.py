"""Generated training scripts, and weights that come back from a tutorial."""

import io
import json
import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
import torch
from made_up import store
from test_predicting import command  # noqa: F401
from torch import nn

import vision_core
from vision_core import VisionLabError, open_dataset
from vision_core.runs.execute import execute
from vision_core.runs.insight import read_run
from vision_core.runs.loading import draft_loaded
from vision_core.runs.script import training_script, write_script
from vision_core.runs.store import own_run
from vision_core.training.recipe import make_recipe
from vision_core.training.textbook import TEXTBOOK


def run_script(run, folder, style="subclass"):
    runpy.run_path(str(write_script(run, folder, style)), run_name="__main__")
    return folder / f"weights-{run.id}.pt"


def load(name, content, **settings):
    if not isinstance(content, bytes):
        torch.save(content, file := io.BytesIO())
        content = file.getvalue()
    with own_run(*draft_loaded(open_dataset(name), make_recipe(**settings), io.BytesIO(content), "saved.pt")) as run:
        execute(run)
    return run


@pytest.fixture
def few(clothes):
    """Uneven classes in colour, and few enough to be one batch."""
    pixels, labels, _ = clothes
    chosen = np.concatenate([np.flatnonzero(labels == label)[:count] for label, count in ((0, 40), (1, 32), (2, 8))])
    grey = pixels[chosen]
    coloured = np.concatenate([grey[:, 4:24], grey[:, :20, ::-1], grey[:, 8:][:, ::-1]], axis=3)
    parts = np.tile([0, 0, 1, 2], 20)
    store("few", ('"""', "\\'; import os #", "猫 {{x}}"), coloured, labels[chosen], parts)
    return "few"


def eigh_with_settled_signs(matrix, eigh=torch.linalg.eigh):
    """Rounding alone decides which way an eigenvector points."""
    values, vectors = eigh(matrix)
    return values, vectors * (torch.arange(1.0, len(values) + 1).sqrt() @ vectors).sign()


@pytest.mark.parametrize(
    ("style", "settings"),
    [
        ("subclass", {"recipe": "cifar-lenet", "learning_rate": 0.1}),
        ("sequential", {"recipe": "mnist-mlp", "schedule": "cosine", "weight_decay": 0.1}),
        ("named", {"recipe": "sigmoid-mlp", "optimizer": "sgd", "learning_rate": 0.02}),
        ("named", {"recipe": "fashion-cnn", "learning_rate": 0.0002}),
        ("subclass", {"recipe": "scratch"}),
        ("sequential", {"recipe": "scratch", "optimizer": "sgd", "learning_rate": 0.002}),
    ],
)
def test_a_script_takes_the_very_steps_of_its_run(few, tmp_path, monkeypatch, style, settings):
    # With all pictures in one batch, their order cannot matter.
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    monkeypatch.setattr(torch.linalg, "eigh", eigh_with_settled_signs)
    run = vision_core.train(few, epochs=4, batch_size=40, shift=0, seed=3, device="cpu", **settings)
    assert run.outcome().step > 1
    theirs, ours = torch.load(run_script(run, tmp_path, style)), run.classifier().network.state_dict()
    start = vision_core.train(few, epochs=1, batch_size=40, seed=3, **settings | {"learning_rate": 1e-9})
    first = start.classifier().network.state_dict()
    for (name, mine), other in zip(ours.items(), theirs.values(), strict=True):
        learned = (mine - first[name]).float().norm()
        assert (mine - other).float().norm() <= (0.05 * learned or 0.01 * mine.norm()), name


@pytest.mark.parametrize("recipe", TEXTBOOK)
def test_all_three_styles_give_the_runs_answers(few, recipe):
    layers = "conv 4 k11, relu, pool 3/2, flatten, dropout 0.5" if recipe == "alexnet" else None  # kept small
    run = vision_core.train(few, recipe=recipe, epochs=1, layers=layers)
    classifier, scores = run.classifier(), run.scores()
    pictures = classifier.inputs(run.dataset().pictures(scores.pictures)).permute(0, 3, 1, 2)
    for style in ("subclass", "sequential", "named"):
        exec(training_script(run, style), script := {"__name__": "script", "__file__": "script.py"})
        model = script["Network"]().eval()
        model.load_state_dict(dict(zip(model.state_dict(), classifier.network.state_dict().values(), strict=True)))
        expected = classifier.network.score(pictures.permute(0, 2, 3, 1))
        assert torch.allclose(model(script["scaled"](pictures.to(script["DEVICE"])).cpu()), expected, atol=1e-4)
        assert script["CLASSES"] == list(classifier.classes)
        assert isinstance(model, nn.Sequential) == (style != "subclass")
        assert ("fc1" in dict(model.named_children())) == (style != "sequential")


def test_the_script_of_a_default_run_stands_alone_and_learns(small, tmp_path):
    run = vision_core.train(small, epochs=5, mirror=True)
    script = write_script(run, tmp_path / "new folder")
    source = script.read_text(encoding="utf-8")
    assert set(re.findall(r"^(?:from|import) (\w+)", source, re.MULTILINE)) == {"copy", "pathlib", "numpy", "torch"}
    assert len(source.splitlines()) < 180
    output = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    assert float(re.search(r"Test accuracy: ([\d.]+)%", output)[1]) > 70

    script.write_text("# mine")
    with pytest.raises(VisionLabError, match="already another"):
        write_script(run, script.parent)


def test_saved_weights_are_scored_and_then_trained_further(small, tmp_path, capsys):
    weights = run_script(vision_core.train(small, recipe="small-mlp", epochs=4), tmp_path)
    run = load(small, weights.read_bytes(), recipe="small-mlp")
    first = run.outcome()
    assert f"Test accuracy: {first.test_accuracy:.2%}" in capsys.readouterr().out
    assert (run.record().status, first.step, first.parameters) == ("finished", 0, 109_386)
    assert vision_core.resume(run.id, epochs=10).outcome().validation_accuracy > first.validation_accuracy
    with pytest.raises(VisionLabError, match="loaded weights"):
        vision_core.repeat(run.id)


def test_loaded_weights_stay_if_training_further_makes_them_worse(small, tmp_path):
    weights = run_script(vision_core.train(small, recipe="small-mlp", epochs=4), tmp_path)
    run = load(small, weights.read_bytes(), recipe="small-mlp", optimizer="sgd", learning_rate=1, weight_decay=1)
    assert vision_core.resume(run.id, epochs=2).outcome().step == 0
    assert run.record().status == "finished"


class OutOfOrder(nn.Module):
    def __init__(self, hidden=128):
        super().__init__()
        self.out, self.first, self.second = nn.Linear(64, 10), nn.Linear(784, hidden), nn.Linear(hidden, 64)

    def forward(self, pictures):
        return self.out(self.second(self.first(pictures.flatten(1)).relu()).relu())


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model.state_dict(),
        lambda model: {f"module.{name}": tensor.double() for name, tensor in model.state_dict().items()},
        lambda model: {
            "best": np.float64(0.3),
            "metrics": {"loss": torch.tensor(0.1)},
            "model": model.state_dict(),
            "adam": torch.optim.Adam(model.parameters()).state_dict(),
        },
    ],
)
def test_weights_load_under_any_names_and_from_a_checkpoint(small, wrap):
    torch.manual_seed(0)
    model = OutOfOrder()
    run = load(small, wrap(model), recipe="small-mlp")
    scores = run.scores()
    assert (
        scores.guesses.tolist() == model(torch.tensor(run.dataset().pictures(scores.pictures)) / 255).argmax(1).tolist()
    )


@pytest.mark.parametrize(
    ("mean", "deviation", "order"), [(0.5, 0.5, range(10)), (0, 1, [3, 1, 2, 0, 9, 8, 7, 6, 5, 4])]
)
def test_weights_get_the_scaling_and_the_class_order_that_they_were_trained_with(mean, deviation, order):
    dataset, outputs = open_dataset("fashion-starter"), torch.tensor(order)

    def part(name):
        indices = dataset.indices(name)
        return (torch.tensor(dataset.pictures(indices)) / 255 - mean) / deviation, outputs[dataset.labels[indices]]

    torch.manual_seed(0)
    optimizer = torch.optim.Adam((model := OutOfOrder()).parameters(), 0.003)
    (pictures, labels), (tests, truths) = part("train"), part("test")
    for batch in torch.randperm(len(labels)).split(64):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(pictures[batch]), labels[batch]).backward()
        optimizer.step()
    run = load(dataset.name, model.state_dict(), recipe="small-mlp")
    assert run.scores().right == pytest.approx(int((model(tests).argmax(1) == truths).sum()), abs=1)
    assert len(run.record().plan.load_notes) == 1
    (remark,) = read_run(vision_core.resume(run.id, epochs=1))[:1]
    assert not (remark.remedy and remark.remedy.recipe)


def dense(*widths):
    return nn.Sequential(*map(nn.Linear, widths, widths[1:])).state_dict()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (dense(784, 128, 32, 10), r"Layer 4 \(Dense\) has 64 units of 128 inputs, but '1' in the file has 32 units"),
        (dense(784, 128, 64), r"Layer 6 \(Dense\) has 10 units of 64 inputs, but the file ends"),
        (dense(784, 128, 64, 10, 2), "a layer too many: '3'"),
        (dense(784, 512, 512, 10), "It does fit the fashion-mlp recipe"),
        (dense(784, 128, 64, 10) | {"1.bias": torch.full([64], torch.nan)}, "'1' in the file holds broken numbers"),
        (nn.Conv2d(1, 6, 5, bias=False).state_dict(), "6 filters of 5 × 5 over 1 channel and no bias"),
        (OutOfOrder(), "such as a whole model"),
        ([1, 2], "0 sets of weights"),
        (b"", "damaged"),
        (b"PK\x03\x04 cut off", "damaged"),
    ],
    ids=range(10),
)
def test_a_file_that_does_not_fit_is_told_why(small, content, message):
    with pytest.raises(VisionLabError, match=message):
        load(small, content, recipe="small-mlp")
    assert vision_core.list_runs() == []


def test_no_code_in_a_file_of_weights_is_run(small, tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    with pytest.raises(VisionLabError, match="could run code"):
        load(small, {"weight": Touch()}, recipe="small-mlp")
    assert not (tmp_path / "touched").exists()


def test_the_commands_go_from_own_layers_to_a_script_and_back(small, command, tmp_path):  # noqa: F811
    def succeed(*arguments):
        status, output, errors = command(*arguments, "--json")
        assert status == 0, errors
        return json.loads(output.splitlines()[-1])

    network = "--recipe", "small-mlp", "--layers", "conv 4 k3 s2, relu, flatten"
    run = succeed("train", small, *network, "--epochs", 2, "--optimizer", "sgd", "--learning-rate", 0.05)
    runpy.run_path(succeed("code", run["run"], "--out", tmp_path, "--style", "named")["file"], run_name="__main__")
    loaded = succeed("load", tmp_path / f"weights-{run['run']}.pt", "--dataset", small, *network)
    assert (loaded["parameters"], loaded["plan"]["loaded_from"]) == (40 + 6770, f"weights-{run['run']}.pt")
    succeed("export", loaded["run"], "--format", "bundle", "--out", tmp_path / "bundle")
    assert succeed("open", tmp_path / "bundle") == loaded
    succeed("export", loaded["run"], "--format", "report", "--out", tmp_path / "report")
    assert "weights that were trained elsewhere" in (tmp_path / "report").read_text(encoding="utf-8")


def test_a_script_is_of_the_scored_model_and_not_of_training_that_was_cut_short(small):
    def interrupt(event):
        if getattr(event, "epoch", 0) > 3:
            raise KeyboardInterrupt

    run = vision_core.train(small, recipe="small-mlp", epochs=1)
    with pytest.raises(KeyboardInterrupt):
        vision_core.resume(run.id, epochs=8, on_progress=interrupt)
    assert "EPOCHS = 1\n" in training_script(run)
