"""The tutorials' recipes, and networks of the user's own."""

import random

import numpy as np
import pytest
import torch
from made_up import store
from test_training import learner_for, plan_for

import vision_core
from vision_core import VisionLabError, open_dataset
from vision_core.analysis.published import published
from vision_core.data import classics
from vision_core.models.layer_checks import first_fault
from vision_core.models.layers import Dense, parameter_counts, shapes
from vision_core.models.network import Network
from vision_core.models.notation import layers_as_text, parse_layers
from vision_core.runs.store import draft_run
from vision_core.training.estimates import estimate_seconds
from vision_core.training.recipe import Recipe, make_recipe
from vision_core.training.textbook import TEXTBOOK

GREY, COLOUR = (28, 28, 1), (32, 32, 3)
# Pictures, classes and parameters; optimizer, rate, momentum, weight decay, batch size and epochs.
TABLE = {
    "fashion-mlp": (GREY, 10, 669_706, ("adam", 0.001, 0, 0, 64, 5)),
    "fashion-cnn": (GREY, 10, 54_922, ("adam", 0.001, 0, 0, 64, 5)),
    "mnist-mlp": (GREY, 10, 567_434, ("sgd", 0.01, 0, 0.0005, 64, 20)),
    "mnist-cnn": (GREY, 10, 3_274_634, ("adam", 0.001, 0, 0, 64, 20)),
    "sigmoid-mlp": (GREY, 10, 203_530, ("adam", 0.001, 0, 0, 64, 10)),
    "small-mlp": (GREY, 10, 109_386, ("adam", 0.001, 0, 0, 64, 10)),
    "cifar-lenet": (COLOUR, 10, 62_006, ("sgd", 0.001, 0.9, 0, 4, 2)),
    "alexnet": (COLOUR, 2, 14_585_538, ("sgd", 0.01, 0.9, 0.0005, 256, 2)),
}


def noise(shape, classes=2, parts=(8, 2, 2), name="noise"):
    count = sum(parts)
    pixels = np.random.default_rng(0).integers(0, 256, (count, *shape), dtype=np.uint8)
    store(name, tuple(map(str, range(classes))), pixels, np.arange(count) % classes, np.repeat([0, 1, 2], parts))
    return name


@pytest.mark.parametrize("recipe", TEXTBOOK)
def test_each_recipe_is_the_tutorials(recipe):
    shape, classes, parameters, settings = TABLE[recipe]
    plan = plan_for(noise(shape, classes, (300, 10, 10)), recipe=recipe)
    with torch.device("meta"):
        assert sum(tensor.numel() for tensor in Network(plan.blueprint).parameters()) == parameters
    assert sum(parameter_counts(plan.blueprint.layers, plan.blueprint.layer_input)) == parameters
    epochs = sum(plan.stages[0].steps) / plan.steps_per_epoch
    assert (plan.optimizer, plan.learning_rate, plan.momentum, plan.weight_decay, plan.batch_size, epochs) == settings
    assert (plan.schedule, plan.label_smoothing, plan.shift, plan.hardware.precision) == ("constant", 0, 0, "float32")


@pytest.mark.parametrize(
    ("recipe", "black", "white"), [("fashion-cnn", 0, 1), ("cifar-lenet", -1, 1), ("alexnet", -2.118, 2.249)]
)
def test_pixels_are_scaled_as_in_the_tutorial(recipe, black, white):
    scale = Network(plan_for(noise(COLOUR), recipe=recipe, layers="flatten").blueprint).encoder
    reds = scale(torch.tensor([0, 255], dtype=torch.uint8).view(2, 1, 1, 1).expand(2, 1, 1, 3))[:, 0].flatten()
    assert reds.tolist() == pytest.approx([black, white], abs=1e-3)


@pytest.mark.parametrize("shape", [GREY, COLOUR, (9, 40, 3), (120, 70, 1)], ids=str)
@pytest.mark.parametrize("recipe", TEXTBOOK)
def test_every_model_takes_grey_colour_and_oblong_pictures(recipe, shape):
    learner = learner_for(noise(shape, classes=3), recipe=recipe, batch_size=2)
    before = [tensor.clone() for tensor in learner.network.parameters()]
    learner.step(1.0)
    assert not any(map(torch.equal, before[-2:], list(learner.network.parameters())[-2:]))
    assert all(tensor.isfinite().all() for tensor in learner.network.parameters())
    assert learner.network.score(learner.inputs.test).shape == (2, 3)


def test_adam_learns_far_sooner_than_the_tutorials_plain_sgd(small):
    adam, sgd = (vision_core.train(small, recipe="fashion-cnn", epochs=3, optimizer=name) for name in ("adam", "sgd"))
    assert (sgd.record().plan.learning_rate, sgd.record().plan.momentum) == (0.001, 0)
    assert adam.scores().accuracy > 0.55 > 0.3 > sgd.scores().accuracy


def test_a_textbook_recipe_takes_a_time_budget(small):
    run = vision_core.train(small, recipe="small-mlp", seconds=1)
    assert run.record().status == "finished"
    assert run.progress().latest.step > 0


def test_estimates_grow_with_the_work(small):
    def estimate(**settings):
        return estimate_seconds(Recipe(**settings), open_dataset(small), plan_for(small, epochs=1).hardware)

    assert estimate(recipe="small-mlp", epochs=2) < estimate(recipe="mnist-cnn", epochs=2) < estimate(recipe="alexnet")
    assert estimate(recipe="mnist-cnn", epochs=20) > 5 * estimate(recipe="mnist-cnn", epochs=2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layers": "conv 8 k3, dense 10, flatten"}, r"Layer 2 \(Dense\).*8 × 26 × 26. Put Flatten before"),
        ({"layers": "conv 8 k3"}, r"Layer 2 \(Dense\).*Put Flatten"),
        ({"layers": "flatten, pool 2"}, r"Layer 2 \(Max-pooling\).*784 numbers"),
        ({"layers": "pool 4, pool 4, conv 8 k3, flatten"}, r"Layer 3 \(Convolution\).*3 × 3.*only 1 × 1"),
        ({"layers": "relu, whiten 2, flatten"}, r"Layer 2 \(Whitening\)"),
        ({"layers": "flatten, dense 1000000, relu, dense 1000000"}, r"GB of memory.*Layer 4 needs most"),
        ({"layers": "conv 100000 k1 p200, pool 256, flatten"}, r"GB of memory.*Layer 1 needs most"),
        ({"layers": "flatten, dense 0"}, r"In layer 2, units should be greater"),
        ({"layers": "conv 8"}, "written like 'conv 16 k5 p2'"),
        ({"layers": "lstm 8"}, "should be one of conv"),
        ({"layers": "relu, " * 61}, "can have 60 layers"),
        ({"optimizer": "muon"}, "adam or sgd with the small-mlp recipe"),
        ({"momentum": 0.5}, "setting of the sgd optimizer"),
        ({"recipe": "scratch", "layers": "flatten", "optimizer": "muon"}, "without a convolution"),
        ({"recipe": "scratch", "weight_decay": 0.1}, "needs the adam or sgd"),
        ({"recipe": "quick", "layers": "flatten"}, "scratch or a textbook one"),
    ],
)
def test_an_impossible_network_is_refused_with_its_cause(small, settings, message):
    with pytest.raises(VisionLabError, match=message):
        vision_core.train(small, **{"recipe": "small-mlp", **settings})
    assert vision_core.list_runs() == []


@pytest.mark.parametrize("recipe", ["small-mlp", "auto"])
def test_any_list_of_layers_is_either_explained_or_trains(recipe):
    draw, name = random.Random(recipe), noise((11, 14, 3))
    pictures = [
        "conv 4 k3",
        "conv 3 k2 p1 s2",
        "conv 2 k5 p2 unbiased identity",
        "pool 2",
        "pool 3/1",
        "norm",
        "whiten 2",
        "whiten 3/2 keep 16",
    ]
    anywhere = ["relu", "sigmoid", "dropout 0.0", "dropout 0.5", "flatten"]
    trained = 0
    for _ in range(40):
        above, below = draw.choices(pictures + anywhere[:4], k=4), draw.choices(["dense 5", *anywhere], k=3)
        layers = parse_layers(", ".join([*above, "flatten", *below]))
        assert parse_layers(layers_as_text(layers)) == layers
        if first_fault((*layers, Dense(units=2)), (3, 11, 14)):
            with pytest.raises(VisionLabError, match=r"^Layer \d"):
                draft_run(name, Recipe(recipe=recipe, layers=layers))
            continue
        draft_run(name, Recipe(recipe=recipe, layers=layers))
        learner = learner_for(name, recipe=recipe, layers=layers, epochs=1)
        learner.step(1.0)
        blueprint, flowing = learner.plan.blueprint, learner.network.encoder(learner.inputs.test)
        assert learner.parameters == sum(parameter_counts(blueprint.layers, blueprint.layer_input))
        for module, shape in zip(learner.network.layers, shapes(blueprint.layers, (3, 11, 14))[1:], strict=True):
            assert (flowing := module(flowing)).shape[1:] == shape
        trained += 1
    assert 10 < trained < 40


def test_own_layers_are_stored_with_the_run_and_learn(small):
    run = vision_core.train(small, recipe="small-mlp", layers="Conv 8 k3,relu, pool 2 , flatten", epochs=8)
    assert run.outcome().parameters == 8 * 10 + 10 * (8 * 13 * 13 + 1)
    assert layers_as_text(run.record().recipe.layers) == "conv 8 k3 p0, relu, pool 2/2, flatten"
    assert run.scores().accuracy > 0.6


def test_a_published_figure_needs_the_tutorials_dataset_and_network(clothes, monkeypatch):
    pixels, labels, parts = clothes
    store("mine", classics.FASHION.classes, *clothes)
    store("shuffled", classics.FASHION.classes, pixels[::-1], labels[::-1], parts[::-1])
    store("mirrored", classics.FASHION.classes, pixels[:, :, ::-1], labels, parts)
    stand_in = {"pictures": len(labels), "test_digest": classics._digest(open_dataset("mine"))}
    monkeypatch.setitem(classics.CLASSICS, "fashion-mnist", classics.Classic(**vars(classics.FASHION) | stand_in))
    monkeypatch.setattr(classics, "TEST_PICTURES", 200)

    def found(name, recipe="fashion-cnn", **settings):
        plan = plan_for(name, recipe=recipe, **settings)
        result = published(make_recipe(recipe=recipe, **settings), plan, open_dataset(name))
        return result and (result.figure.words, *result.differences)

    assert found("mine") == found("shuffled") == ("about 90%",)
    assert found("mine", optimizer="sgd") == ("about 74%",)
    assert found("mine", epochs=1, batch_size=8) == ("about 90%", "another length", "another batch size")
    assert [found("mirrored"), found("fashion-starter"), found("mine", layers="flatten")] == [None] * 3
    assert [found("mine", "fashion-mlp"), found("mine", "mnist-cnn")] == [None] * 2
    vision_core.relabel("mine", open_dataset("mine").ids[:20], "Bag")
    assert found("mine") is None
