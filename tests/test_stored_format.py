"""What a released version stored opens in every later one. `workspace-1` is never regenerated."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import vision_core
from vision_core.runs.predicting import Predictor


def test_a_workspace_of_format_1_opens_whole(home):
    shutil.copytree(Path(__file__).with_name("workspace-1"), home)
    stopped, finished = vision_core.list_runs()
    assert (stopped.status, stopped.record.plan.blueprint.frozen_backbone.title) == ("stopped", "DINOv2 Small")
    assert (finished.status, finished.record.name) == ("finished", "First try")

    run, scores = finished.run, finished.run.scores()
    assert (scores.classes, scores.count, scores.accuracy) == (
        ("cross", "disc"),
        4,
        finished.record.outcome.test_accuracy,
    )
    answers = run.classifier().probabilities(run.dataset().pictures(scores.pictures))
    assert answers == pytest.approx(scores.probabilities, abs=1e-4)
    assert run.classifier().temperature != 1
    pictures = run.dataset().pictures(scores.pictures)
    noise = np.random.default_rng(0).integers(0, 256, pictures[:1].shape, np.uint8)
    judged = Predictor.of(run).answers(np.concatenate([pictures, noise]))
    assert [answer.unfamiliar for answer in judged] == [False] * 4 + [True]
    assert vision_core.summarise_dataset(run.dataset())["skipped"][0]["file"] == "disc/bad.jpg"
    assert vision_core.resume(run.id, epochs=1).progress().latest.epoch == 21

    latest = vision_core.open_dataset("shapes")
    assert (latest.classes, len(latest.pictures(latest.indices()))) == (("cross", "ring"), 28)
    assert vision_core.undo("shapes").classes == ("cross", "disc")
