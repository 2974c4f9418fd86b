"""Looking inside every kind of model."""

import json

import numpy as np
import plotly.graph_objects as go
import pytest
from faulty import DIGITS, digits, quietly, store_scenes
from made_up import encoded, photo, store
from test_pages import no_worker, open_page, words  # noqa: F401

import vision_core
from vision_core.analysis.probe import Probe
from vision_core.analysis.structure import backbone_rows, model_rows
from vision_core.figures.feature_map import feature_map
from vision_core.figures.tiles import heat_overlay, hottest_place, response_sheet
from vision_core.runs import insight

# The picture's shape, the layers or a recipe's settings, and the kind and shape of the first filters.
MODELS = {
    "automatic": ((28, 28, 1), {"epochs": 4}, "whitening", (16, 3, 3, 1)),
    "one dense layer": ((20, 32, 3), "flatten", "classes", (3, 20, 32, 3)),
    "dense after pooling": ((32, 24, 1), "pool 2, flatten, dense 32, relu", "units", (32, 16, 12, 1)),
    "sigmoid": ((24, 36, 3), "conv 6 k3, sigmoid, pool 4, flatten", "convolution", (6, 3, 3, 3)),
    "wide": ((24, 24, 1), "conv 8 k3, relu, flatten, dropout 0.2", "convolution", (8, 3, 3, 1)),
    "frozen": ((70, 98, 3), {"recipe": "quick", "epochs": 30}, "patches", (384, 14, 14, 3)),
    "fine-tuned": ((70, 70, 1), {"recipe": "finetune", "epochs": 1, "batch_size": 6}, "patches", (384, 14, 14, 3)),
}


@pytest.mark.parametrize("kind", MODELS)
def test_every_kind_of_model_opens_up_and_its_heat_lies_on_the_object(kind, request):
    shape, how, filter_kind, filter_shape = MODELS[kind]
    if pretrained := filter_kind == "patches":
        request.getfixturevalue("weights")
    centres = store_scenes("scenes", 36 if pretrained else 240, *shape)
    plain = {"recipe": "scratch", "layers": how, "epochs": 16, "batch_size": 32, "learning_rate": 0.01, "shift": 0}
    run = vision_core.train("scenes", **(how if isinstance(how, dict) else plain))
    probe, dataset = Probe(run.classifier()), run.dataset()
    rows = model_rows(probe.blueprint)
    assert Probe(probe.classifier).encoder is probe.encoder  # a backbone is loaded once
    assert (probe.filters().kind, probe.filters().weights.shape) == (filter_kind, filter_shape)
    frozen = sum(row.parameters for row in backbone_rows(probe.blueprint))
    assert frozen == sum(weights.numel() for weights in probe.encoder.parameters())
    assert sum(row.parameters for row in rows) - frozen * (kind == "frozen") == run.outcome().parameters

    for index in (1,) if pretrained else (0, 1, 3, 4):
        sight = probe.look(dataset.pictures(np.array([index]))[0])
        assert sight.probabilities == pytest.approx(run.scores().probabilities[index], abs=1e-3)
        assert sight.probabilities.argmax() == dataset.labels[index]
        hottest = np.unravel_index(sight.heat.argmax(), sight.heat.shape)
        # The object and the decoy are half a picture apart.
        assert np.abs(np.divide(hottest, sight.heat.shape) - centres[index] / shape[:2]).max() < 0.2

    assert [response.shape for response in sight.responses] == [row.output for row in rows]
    for row, before, after in zip(rows[1:], sight.responses, sight.responses[1:], strict=False):
        if row.name == "ReLU":
            assert before.min() < 0
            assert np.array_equal(after, before.clip(min=0))
    assert all(response_sheet(response).std() > 0 for response in sight.responses)
    assert len(insight.suspects(run, quietly)) < 0.03 * len(dataset.labels)


def test_the_overlay_is_bright_where_the_heat_is_and_dark_where_there_is_none():
    picture, heat = np.full((20, 30, 1), 200, np.uint8), np.zeros((20, 30), np.float32)
    assert (hottest_place(heat), heat_overlay(picture, heat).max()) == (None, 70)
    heat[1:6, 22:28] = 2
    overlay = heat_overlay(picture, heat).mean(axis=2)
    assert hottest_place(heat) == "top right"
    assert overlay[30, 240] > 2 * overlay[160, 40]


def test_the_map_is_a_bounded_sample_in_which_classes_gather(monkeypatch):
    monkeypatch.setattr(insight, "MAP_PICTURES", 200)
    store("some", ("<b>0", *DIGITS[1:]), *digits(900, 100, 100))
    run = vision_core.train("some", epochs=2)
    points, dataset = insight.feature_map(run, quietly), run.dataset()
    labels, places = dataset.labels[points["picture"]], points["x"] + 1j * points["y"]
    nearest = np.abs(places[:, None] - places).argsort(axis=1)[:, 1]
    assert len(points) == 200
    assert (labels[nearest] == labels).mean() > 0.7
    assert np.array_equal(
        points["guess"], run.classifier().probabilities(dataset.pictures(points["picture"])).argmax(1)
    )

    figure = feature_map(points, dataset, lit=labels == 3)
    assert [len(trace.selectedpoints) > 0 for trace in go.Figure(figure).data] == [label == 3 for label in range(10)]
    assert "<b>" not in json.dumps(figure)
    points = np.array(points)
    points["x"], points["y"] = 50 * (labels == 9), 50 * (labels == 9)
    assert [sign["text"] for sign in feature_map(points, dataset)["layout"]["annotations"]] == ["&lt;b&gt;0", "9"]


def test_a_model_that_sees_nothing_in_six_pictures_still_shows_every_tab():
    store("blank", ("a", "b"), np.zeros((6, 3, 2, 1), np.uint8), np.arange(6) % 2, np.repeat([0, 1, 2], 2))
    run = vision_core.train("blank", epochs=1)
    assert "A picture passes through" in words(open_page("inside", run=run.id))
    assert "4 pictures" in words(open_page("inside", run=run.id, view="Map"))
    assert len(insight.suspects(run, quietly)) == 0

    app = open_page("inside", run=run.id, view="One picture")
    assert "No one part of the picture decided it." in words(app)
    app.file_uploader[0].set_value(("a.png", b"hello", "image/png")).run()
    assert "That file is not a picture." in words(app)
    app.file_uploader[0].set_value(("b.png", encoded(photo(0, 0)), "image/png")).run()
    assert "sure). " in words(app)
