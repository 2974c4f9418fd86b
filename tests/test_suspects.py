"""Finding wrong labels, fixing them, and the before and after."""

import shutil

import numpy as np
import pytest
from dashboard import ROOT
from faulty import DIGITS, digits, quietly, store_swapped
from made_up import store

import vision_core
from vision_core import Run, VisionLabError
from vision_core.analysis import suspects as finder
from vision_core.analysis.before_after import BeforeAfter, Paired
from vision_core.analysis.features import Viewer
from vision_core.data.dataset import TEST
from vision_core.data.edits import correct_labels
from vision_core.models.classifier import Classifier
from vision_core.models.tensor_file import read_tensors
from vision_core.runs import insight
from vision_core.runs.store import draft_follow_up, queue_run
from vision_core.training.learner import Checkpoint


def test_the_top_hundred_suspects_are_mostly_swapped_labels():
    pixels, labels, parts = digits()
    swapped = store_swapped("swapped", pixels, labels, parts)
    found = insight.suspects(vision_core.train("swapped", epochs=1), quietly)
    top = found[:100]
    assert swapped[top["picture"]].sum() >= 80
    assert (top["suggestion"] == labels[top["picture"]]).sum() >= 80
    assert swapped[found["picture"]].sum() > 0.8 * swapped[parts != TEST].sum()
    assert TEST not in parts[found["picture"]]


def test_a_model_that_has_memorised_its_wrong_labels_still_finds_them():
    swapped = store_swapped("swapped", *digits(1000, 20, 20))
    run = vision_core.train("swapped", epochs=16, shift=0, batch_size=64)
    plan, dataset = run.record().plan, run.dataset()
    tensors, _ = read_tensors(run.checkpoint_path, Checkpoint)
    last = {name.removeprefix("network/"): tensor for name, tensor in tensors.items() if name.startswith("network/")}
    viewer, train = Viewer(Classifier(plan.blueprint, last), plan, dataset, quietly), dataset.indices("train")
    assert (viewer.guesses(train) == dataset.labels[train])[swapped[train]].mean() > 0.9

    pictures, _ = finder.find_suspects(viewer, train)
    assert swapped[pictures].mean() > 0.8
    assert swapped[pictures].sum() > swapped[train].sum() / 2


def test_a_sample_votes_copies_do_not_and_small_classes_are_left_alone(monkeypatch):
    monkeypatch.setattr(finder, "MOST_VOTERS", 600)
    random = np.random.default_rng(0)
    kinds = np.repeat([0, 1, 2, 3, 0], [1000, 1000, 5, 2, 30])
    features = (np.eye(8)[kinds] + random.normal(0, 0.05, (len(kinds), 8))).astype(np.float32)
    labels, groups = kinds.copy(), np.arange(len(kinds))
    labels[[3, 1500]] = 1, 0
    # A burst of near-copies under the wrong name, which would vouch for each other.
    features[-30:, 7], labels[-30:], groups[-30:] = 0.5, 1, groups[-1]
    places, suggestions = finder.outvoted(features, labels, groups, quietly)
    assert sorted(places) == [3, 1500, *range(len(kinds) - 30, len(kinds))]
    assert (suggestions == kinds[places]).all()


def test_the_list_follows_edits_and_the_comparison_uses_the_new_labels():
    pixels, truth, parts = digits(1000, 400, 100)
    store_swapped("swapped", pixels, truth, parts)
    run = vision_core.train("swapped", epochs=2)
    dataset, found = run.dataset(), insight.suspects(run, quietly)
    ids = dataset.ids[found["picture"]]

    vision_core.remove_pictures("swapped", ids[:1])
    vision_core.rename_classes("swapped", {"0": "1", "1": "0", "2": "two"})
    listed = insight.open_suspects(run, found)
    names = listed.dataset.classes
    assert (listed.dealt_with, listed.dataset.ids[listed.pictures].tolist()) == (1, ids[1:].tolist())
    with pytest.raises(VisionLabError, match="no class called '2'"):
        correct_labels("swapped", {ids[1]: "2"})
    fixed = correct_labels("swapped", dict(zip(ids[1:], [names[label] for label in listed.suggestions], strict=True)))
    assert fixed.version == listed.dataset.version + 1
    assert insight.open_suspects(run, found).dealt_with == len(found)

    after = vision_core.resume(queue_run(draft_follow_up(run, run.record().recipe)).id)
    change = insight.before_and_after(after, quietly)
    validation = fixed.indices("validation")
    earlier_guesses = run.classifier().probabilities(fixed.pictures(validation)).argmax(1)
    assert change.validation.right_before == (earlier_guesses == fixed.labels[validation]).sum()
    assert change.validation.right_before / len(validation) > run.outcome().validation_accuracy
    assert change.test.right_after == after.scores().right
    assert f"{len(found) - 1} labels changed, 1 picture removed" in change.fairness
    run.delete()
    assert insight.before_and_after(after, quietly) is None


@pytest.mark.parametrize(
    ("right_after", "disagreements", "begins"),
    [(56, 6, "Better"), (55, 5, "No clear change"), (56, 30, "No clear change"), (40, 12, "Worse"), (50, 0, "It gets")],
)
def test_the_verdict_allows_for_luck_and_ignores_the_test(right_after, disagreements, begins):
    change = BeforeAfter(Paired(100, 50, right_after, disagreements), Paired(100, 0, 100, 100), ())
    assert change.verdict.startswith(begins)


def test_findings_are_kept_mended_and_dropped_with_their_model():
    store("some", DIGITS, *digits(300, 100, 20))
    run, told = vision_core.train("some", epochs=1), []
    first = insight.suspects(run, quietly)
    insight.suspects(run, lambda *report: told.append(report))
    assert told == []
    insight.finding_path(run, run.outcome().step, "suspects").write_bytes(b"cut off")
    assert np.array_equal(insight.suspects(run, lambda *report: told.append(report)), first)
    assert told
    vision_core.resume(run.id, epochs=3)
    assert list(run.folder.glob("*suspects*")) == []


def test_a_run_from_the_first_release_gets_it_all(home):
    shutil.copytree(ROOT / "tests" / "workspace-1", home)
    run = Run("20270102-122340-b323")
    dataset = run.dataset()
    assert insight.read_run(run)[-1].kind == "few tests"
    assert TEST not in dataset.rows["part"][insight.suspects(run, quietly)["picture"]]
    assert len(insight.feature_map(run, quietly)) == sum(len(dataset.indices(part)) for part in ("train", "validation"))
