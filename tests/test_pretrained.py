"""Training from real pretrained weights, and fetching them from a hub on loopback."""

import os
import subprocess
import sys

import numpy as np
import pytest
from made_up import as_folder, class_files, encoded, photo
from mirror import serving
from test_training import plan_for, same_weights

import vision_core
from vision_core import VisionLabError
from vision_core.activity import Activity
from vision_core.models.backbones import BASE, SMALL
from vision_core.runs import execute
from vision_core.training.planner import resolve


@pytest.fixture
def photos(tmp_path):
    files = class_files(["disc", "cross"], 20, size=(120, 90))
    return vision_core.import_dataset(as_folder(files, tmp_path / "photos"), "photos")


def train_watched(name, **settings):
    """The run, and whether the backbone had to look at any picture."""
    events = []
    run = vision_core.train(name, on_progress=events.append, device="cpu", **settings)
    return run, any(isinstance(event, Activity) for event in events)


def test_auto_is_pretrained_for_photos_only(photos):
    assert resolve("auto", photos) == "quick"
    assert resolve("auto", vision_core.open_dataset("mnist-starter")) == "scratch"
    assert plan_for("photos", recipe="best").blueprint.frozen_backbone == BASE


def test_auto_reads_pictures_smaller_when_time_is_short(photos):
    sizes = [
        plan_for("photos", **length).blueprint.preprocessing.width for length in ({"seconds": 1}, {"seconds": 600}, {})
    ]
    assert sizes[0] < sizes[1] == sizes[2]


def test_features_are_computed_once_and_the_saved_model_gives_the_stored_score(photos, weights, tmp_path):
    run, looked = train_watched("photos")
    assert looked
    assert run.scores().accuracy == 1
    # Damped by the smoothing, a perfect model's loss would be -log(0.95), or 0.051.
    assert run.progress().checks[-1].validation_loss < 0.02
    predicted = run.classifier().probabilities(photos.pictures(photos.indices("test")))
    assert predicted == pytest.approx(run.scores().probabilities, abs=1e-4)

    vision_core.relabel("photos", photos.ids[:2], "disc")
    assert not train_watched("photos")[1]
    assert same_weights(run, vision_core.repeat(run.id))

    vision_core.undo("photos")
    vision_core.add_pictures(
        "photos", as_folder(class_files(["disc", "cross"], 5, (99, 99), seed=1), tmp_path / "more")
    )
    next((photos.folder / "features").rglob("*.safetensors")).write_bytes(b"spoiled")
    again, looked = train_watched("photos")
    assert looked
    assert again.scores().accuracy == 1


@pytest.mark.parametrize("recipe", ["scratch", "quick", "best", "finetune"])
def test_every_recipe_that_smooths_its_labels_sharpens_its_losses(photos, recipe):
    plan = plan_for("photos", recipe=recipe, epochs=1)
    assert (plan.label_smoothing, max(plan.sharpenings)) == (0.1, 2)


def test_five_grey_pictures_a_class_train_with_a_wide_interval(tmp_path, weights):
    files = {
        f"{kind}/{seed}.png": encoded(photo(kind, seed, (200, 90)).convert("L")) for kind in (0, 1) for seed in range(5)
    }
    vision_core.import_dataset(as_folder(files, tmp_path / "few"), "few")
    scores = vision_core.train("few").scores()
    assert scores.count == 2
    assert scores.interval[1] - scores.interval[0] > 0.6


@pytest.mark.parametrize("recipe", ["quick", "finetune"])
def test_a_pretrained_run_resumes_to_the_same_weights(photos, weights, recipe, monkeypatch):
    def interrupt(event):
        if not isinstance(event, Activity) and event.done > 0.6:
            raise KeyboardInterrupt

    monkeypatch.setattr(execute, "CHECKPOINT_SECONDS", 0)
    settings = {"recipe": recipe, "epochs": 4, "device": "cpu"}
    with pytest.raises(KeyboardInterrupt):
        vision_core.train("photos", on_progress=interrupt, **settings)
    resumed = vision_core.resume(vision_core.list_runs()[0].run.id)
    assert same_weights(resumed, vision_core.train("photos", **settings))
    assert resumed.scores().accuracy > 0.8
    assert (resumed.outcome().parameters > 20_000_000) == (recipe == "finetune")
    predicted = resumed.classifier().probabilities(photos.pictures(photos.indices("test")))
    assert predicted == pytest.approx(resumed.scores().probabilities, abs=1e-4)


def test_a_run_stopped_while_the_backbone_looks_can_be_resumed(photos, weights):
    run = vision_core.train("photos", on_progress=lambda _: vision_core.list_runs()[0].run.stop())
    assert (run.record().status, run.record().outcome) == ("stopped", None)
    assert vision_core.resume(run.id).record().status == "finished"


def test_settings_that_a_frozen_backbone_cannot_honour_are_refused(photos):
    for settings in ({"mirror": True}, {"shift": 2}, {"optimizer": "muon"}):
        with pytest.raises(VisionLabError, match=next(iter(settings))):
            vision_core.train("photos", **settings)


@pytest.fixture
def hub():
    with serving() as server:
        server.files[f"/timm/{SMALL.name}/resolve/main/model.safetensors"] = np.random.default_rng(0).bytes(300_000)
        yield server


def against(hub, script):
    # The hub's address is read when its client is imported, hence a process of its own.
    environment = os.environ | {"HF_ENDPOINT": hub.url}
    return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)


FETCH = "from vision_core.models.backbones import *; fetch_weights(SMALL, lambda _, done, total: print(done, total))"


def test_weights_arrive_whole_with_progress_and_are_kept_for_offline_use(hub):
    (whole,), hub.spoil = hub.files.values(), lambda content: content[::-1]
    assert "could not be downloaded" in against(hub, FETCH).stderr
    assert not SMALL.weights_path.exists()

    hub.spoil = bytes
    assert against(hub, FETCH).stdout.splitlines()[-1] == "300000 300000"
    assert SMALL.weights_path.read_bytes() == whole
    hub.files = {}
    assert against(hub, FETCH).returncode == 0


def test_without_weights_the_run_says_so_and_does_not_fall_back(photos, hub):
    hub.files = {}
    against(hub, "import vision_core; vision_core.train('photos')")
    record = vision_core.list_runs()[0].record
    assert (record.status, record.outcome, record.failure.cause) == ("failed", None, "weights")
    assert str(SMALL.weights_path) in record.failure.message
    assert "from scratch" in record.failure.next_step
