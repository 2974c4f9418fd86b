"""Each diagnosis on a run made to have that fault, and each remedy on that same run."""

import subprocess
import sys

import numpy as np
import pytest
from dashboard import ROOT
from faulty import DIGITS, digits, quietly, store_scenes
from made_up import store
from test_pages import no_worker, open_page, press, words  # noqa: F401

import vision_core
from vision_core import list_runs
from vision_core.data.dataset import TEST
from vision_core.figures.curves import learning_curve
from vision_core.runs.insight import before_and_after, draft_remedy, read_run, validation_guesses
from vision_core.runs.store import queue_run


@pytest.fixture
def some():
    store("some", DIGITS, *digits(900, 500, 200))
    return "some"


def kinds(run):
    return [remark.kind for remark in read_run(run)]


def remedied(run):
    return vision_core.resume(queue_run(draft_remedy(run, read_run(run)[0].remedy)).id)


def assert_better(run):
    assert before_and_after(run, quietly).verdict.startswith("Better than the run before")


def test_a_healthy_run_gets_no_diagnosis_and_no_button():
    run = vision_core.train("mnist-starter", epochs=2)
    validation_guesses(run, quietly)
    (remark,) = read_run(run)
    assert (remark.kind, remark.remedy) == ("healthy", None)
    assert vision_core.summarise(run)["reading"] == [{"kind": "healthy", "text": remark.text}]


@pytest.mark.parametrize(
    ("settings", "label"),
    [
        ({"batch_size": 128}, "Train for 3 epochs"),
        ({"optimizer": "sgd", "learning_rate": 0.0003}, "Train with the usual learning rate"),
    ],
)
def test_still_improving(some, settings, label):
    run = vision_core.train(some, epochs=1, **settings)
    assert [(remark.kind, remark.remedy.label) for remark in read_run(run)] == [("improving", label)]
    assert_better(remedied(run))


def test_memorising():
    store("few", DIGITS, *digits(100, 500, 200))
    run = vision_core.train("few", epochs=25, shift=0)
    assert kinds(run) == ["memorising"]
    assert_better(remedied(run))

    (remark,) = read_run(vision_core.train("few", recipe="small-mlp", epochs=60))
    assert (remark.kind, remark.remedy.recipe.recipe) == ("memorising", "auto")


def test_photos_memorised_from_scratch_are_sent_to_a_pretrained_network():
    random = np.random.default_rng(0)
    pixels = random.integers(0, 255, (96, 9, 9, 3), dtype=np.uint8).repeat(8, 1).repeat(8, 2)
    store("noise", ("a", "b"), pixels, np.arange(96) % 2, np.repeat([0, 1, 2], [16, 60, 20]))
    remark = read_run(vision_core.train("noise", recipe="scratch", epochs=12, shift=0))[0]
    assert (remark.kind, remark.remedy.recipe.recipe) == ("memorising", "auto")


def test_diverged_has_one_button_and_its_run_learns(some):
    run = vision_core.train(some, epochs=2, optimizer="sgd", learning_rate=1000, seed=3)
    assert kinds(run) == ["diverged"]
    press(open_page("results", run=run.id), "Train with a lower learning rate")
    after = vision_core.resume(list_runs()[0].run.id)
    assert (after.record().recipe.optimizer, after.record().recipe.seed) == ("sgd", 3)
    assert after.outcome().validation_accuracy > 0.8
    assert before_and_after(after, quietly) is None


def test_always_one_class_from_too_high_a_rate(some):
    run = vision_core.train(some, epochs=2, learning_rate=10)
    validation_guesses(run, quietly)
    (remark,) = read_run(run)
    assert remark.headline == f"It always says {DIGITS[run.scores().guesses[0]]}."
    assert_better(remedied(run))


def test_always_one_class_from_stalled_sigmoids_is_seen_without_the_model(some):
    layers = "flatten" + ", dense 64, sigmoid" * 3
    run = vision_core.train(some, recipe="small-mlp", layers=layers, optimizer="sgd", momentum=0.5, epochs=1)
    for path in run.folder.glob("step-*-validation.npy"):
        path.unlink()
    (remark,) = read_run(run)
    assert remark.kind == "one class"
    assert remark.remedy.recipe.layers == run.record().recipe.layers
    assert_better(remedied(run))


def test_labels_that_mean_nothing_are_no_better_than_guessing():
    pixels, labels, parts = digits(900, 500, 200)
    store("shuffled", DIGITS, pixels, np.random.default_rng(0).permutation(labels), parts)
    run = vision_core.train("shuffled", epochs=2)
    validation_guesses(run, quietly)
    assert kinds(run) == ["guessing"]


def test_two_names_for_one_thing_are_merged_and_said_once():
    pixels, labels, parts = digits(1500, 600, 200)
    labels[(labels == 7) & (np.random.default_rng(0).random(len(labels)) < 0.5)] = 10
    store("twins", (*DIGITS, "<b>seven"), pixels, labels, parts)
    run = vision_core.train("twins", epochs=5)
    validation_guesses(run, quietly)
    assert [remark.headline for remark in read_run(run)] == ["It cannot tell 7 from <b>seven."]

    app = open_page("results", run=run.id)
    assert "It cannot tell 7 from &lt;b&gt;seven." in words(app)
    assert "commonest mistake" not in words(app)
    press(app, "Merge them and train again")
    after = vision_core.resume(list_runs()[0].run.id)
    assert "7 or <b>seven" in after.dataset().classes
    assert after.outcome().validation_accuracy > run.outcome().validation_accuracy + 0.02
    change = before_and_after(after, quietly)
    assert "pair" not in kinds(after)
    # The earlier model is not blamed for a distinction that is gone.
    assert change.validation.right_before / 600 > run.outcome().validation_accuracy + 0.02
    assert "1 class merged into another" in change.fairness


def test_too_few_test_pictures_leads_to_adding_some():
    store_scenes("scenes", 60, 16, 16, 1)
    run = vision_core.train("scenes", epochs=4)
    assert "With 6 test pictures, a single answer moves the score by 16.7%." in read_run(run)[-1].text
    app = open_page("results", run=run.id)
    app.button(key="remedy-few tests").click().run()
    assert (app.query_params["bring"], app.query_params["dataset"]) == ("more", "scenes")
    assert len(list_runs()) == 1


def test_the_test_labels_steer_nothing():
    pixels, labels, parts = digits(900, 500, 200)
    readings = []
    for name, changed in (("true", labels), ("false", np.where(parts == TEST, 3, labels))):
        store(name, DIGITS, pixels, changed, parts)
        run = vision_core.train(name, epochs=1, batch_size=128)
        readings.append((read_run(run), before_and_after(remedied(run), quietly).verdict))
    assert readings[0] == readings[1]


def test_results_opens_without_torch_and_counts_in_steps(some):
    run = remedied(vision_core.train(some, epochs=1, batch_size=128))
    before_and_after(run, quietly)
    script = f"""
import sys
from streamlit.testing.v1 import AppTest
from pages.widgets.server import worker
worker.keep_alive = lambda: None
app = AppTest.from_file({str(ROOT / "tests" / "app_entry.py")!r}, default_timeout=60).run()
app.switch_page({str(ROOT / "pages" / "results.py")!r}).run()
assert not app.exception and any("Better than" in element.proto.body for element in app.get("html"))
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
    curve = learning_curve(run.progress(), "loss", along="step")
    assert curve["data"][1]["x"] == [check.step for check in run.progress().checks]


def test_one_pass_over_the_pictures_is_never_called_memorising(some):
    run = vision_core.train(some, epochs=1)
    *earlier, last = run.progress().checks
    for epoch, expected in ((1.0, False), (2.0, True)):
        lopsided = {"epoch": epoch, "train_accuracy": 1.0, "train_loss": 0.01, "validation_accuracy": 0.6}
        checks = [check.model_copy(update=lopsided) for check in (*earlier, last)]
        run.report(run.progress().model_copy(update={"checks": tuple(checks)}))
        assert ("memorising" in kinds(run)) == expected


def test_results_draw_no_training_that_came_after_the_score(some):
    run = vision_core.train(some, epochs=1)
    checks = run.progress().checks
    later = checks[-1].model_copy(update={"step": 999, "epoch": 77.125, "seconds": 10**6, "validation_loss": 0.0})
    run.report(run.progress().model_copy(update={"checks": (*checks, later)}))
    run.update(status="interrupted")
    drawn = " ".join(str(chart.proto) for chart in open_page("results", run=run.id).get("bidi_component"))
    assert "Model kept" in drawn
    assert "77.125" not in drawn


def test_the_report_owns_up_to_a_share_a_stop_and_an_edit(some, tmp_path):
    run = vision_core.train(some, epochs=1, train_share=0.5)
    used = len(run.dataset().indices("train"))
    run.update(status="stopped")
    vision_core.rename_classes(some, {"0": "nought"})
    report = vision_core.export(run.id, "report", tmp_path / "report.html").file.read_text(encoding="utf-8")
    said = ("900 pictures to learn from", f"learned from {used} of", "was stopped before", "has been edited since")
    assert [sentence for sentence in said if sentence not in report] == []
