import itertools
import math

import numpy as np
import pytest
import torch
from made_up import store
from torch.nn.functional import cross_entropy
from torch.utils.flop_counter import FlopCounterMode

import vision_core
from vision_core import VisionLabError, open_dataset
from vision_core.data.dataset import TEST
from vision_core.models.layers import multiplications
from vision_core.runs.differences import differing_settings
from vision_core.runs.store import draft_run
from vision_core.training.augment import line_orders, preview
from vision_core.training.batches import Batches, reordered
from vision_core.training.device import pick_hardware
from vision_core.training.estimates import estimate_seconds
from vision_core.training.events import Check
from vision_core.training.focus import Focus
from vision_core.training.inputs import prepare_inputs
from vision_core.training.learner import Learner
from vision_core.training.loop import train
from vision_core.training.plan import Leg, Stage
from vision_core.training.planner import make_plan
from vision_core.training.recipe import Recipe


def plan_for(name, speed=None, **settings):
    return make_plan(Recipe(**settings), open_dataset(name), pick_hardware("cpu"), lambda plan: speed)


def learner_for(name, **settings):
    plan = plan_for(name, **settings)
    return Learner(plan, prepare_inputs(plan, open_dataset(name), lambda *_: None))


def same_weights(first, second):
    ours, theirs = (run.classifier().network.state_dict() for run in (first, second))
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


@pytest.mark.parametrize("optimizer", ["muon", "adam", "sgd"])
def test_every_optimizer_learns(small, optimizer):
    assert vision_core.train(small, epochs=6, optimizer=optimizer).scores().accuracy > 0.7


def test_the_seed_alone_decides_a_run_of_epochs(small):
    first, again, other = (vision_core.train(small, epochs=3, seed=seed, device="cpu") for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert not same_weights(first, other)


def test_a_run_of_epochs_ignores_the_clock(small):
    def curve(clock):
        learner = learner_for(small, epochs=2)
        list(train(learner, clock, lambda: False))
        return np.array([(check.step, check.train_loss or 0, check.validation_loss) for check in learner.checks])

    assert curve(lambda: 0.0) == pytest.approx(curve(itertools.count(step=100).__next__), rel=1e-12)


def test_a_timed_run_repeats_exactly_from_its_plan(small):
    timed = vision_core.train(small, seconds=1, device="cpu")
    (stage,) = timed.record().plan.stages
    assert stage.seconds is None
    assert sum(stage.steps) == timed.progress().checks[-1].step
    assert same_weights(timed, vision_core.repeat(timed.id))


@pytest.mark.parametrize("slowdown", [0.4, 1, 3])
def test_a_timed_run_keeps_its_budget_when_the_machine_changes_speed(small, slowdown):
    learner = learner_for(small, speed=1000, seconds=10)

    def clock():
        return 0.1 * min(learner.steps, 40) + 0.1 * slowdown * max(learner.steps - 40, 0)

    list(train(learner, clock, lambda: False))
    assert clock() == pytest.approx(10, rel=0.05)


def test_more_time_or_a_quicker_device_buys_a_larger_network():
    def size(speed, seconds):
        blueprint = plan_for("fashion-starter", speed, seconds=seconds).blueprint
        return multiplications(blueprint.layers, blueprint.layer_input)

    assert size(5000, 1) < size(5000, 30) < size(5000, 600)
    assert size(5000, 10) < size(500_000, 10)


def test_validation_is_checked_inside_an_epoch():
    plan = plan_for("fashion-starter", epochs=1)
    assert plan.stages[0].legs >= 4
    assert sum(plan.stages[0].steps) == math.ceil(9000 / plan.batch_size)


@pytest.mark.parametrize(("schedule", "quarter"), [("linear", 0.75), ("cosine", 0.8536), ("constant", 1)])
def test_schedules(small, schedule, quarter):
    plan = plan_for(small, epochs=1, schedule=schedule)
    assert plan.stages[0].legs == 4
    assert next(plan.rates(Leg(0, 0, 5))) == 1
    assert next(plan.rates(Leg(0, 1, 5))) == pytest.approx(quarter, abs=1e-4)


def test_the_kept_model_has_the_lowest_validation_loss_and_early_stopping_waits(small):
    run = vision_core.train(small, epochs=200, patience=3, schedule="constant", shift=0, device="cpu")
    checks, dataset = run.progress().checks, run.dataset()
    best = min(checks, key=lambda check: check.validation_loss)
    assert run.record().status == "finished"
    assert run.outcome().step == best.step == checks[-4].step

    validation, classifier = dataset.indices("validation"), run.classifier()
    scores = classifier.network.score(classifier.inputs(dataset.pictures(validation)))
    labels = torch.tensor(dataset.labels[validation])
    loss = min(cross_entropy(factor * scores, labels).item() for factor in run.record().plan.sharpenings)
    assert loss == pytest.approx(best.validation_loss, abs=0.003)


def test_the_test_part_steers_nothing(small, clothes):
    pixels, labels, parts = clothes
    spoiled = np.where((parts == TEST)[:, None, None, None], 255 - pixels, pixels)
    store("spoiled", open_dataset(small).classes, spoiled, np.where(parts == TEST, 0, labels), parts)
    assert same_weights(*(vision_core.train(name, epochs=2, device="cpu") for name in (small, "spoiled")))


def test_the_stored_score_is_what_the_saved_model_gives(small):
    run = vision_core.train(small, epochs=1)
    dataset, classifier = run.dataset(), run.classifier()
    test = dataset.indices("test")
    one_by_one = [classifier.probabilities(picture[None]).argmax() for picture in dataset.pictures(test)]
    assert run.outcome().test_accuracy == np.mean(one_by_one == dataset.labels[test])
    with pytest.raises(VisionLabError, match=r"\(count, 28, 28, 1\)"):
        classifier.probabilities(np.zeros((1, 28, 28, 1)))


def test_an_epoch_shows_every_picture_with_its_own_label(small):
    dataset, plan = open_dataset(small), plan_for(small, epochs=1, shift=0, batch_size=100)
    batches, train_part = Batches(*prepare_inputs(plan, dataset, None).train, plan), dataset.indices("train")
    expected = set(zip(map(bytes, dataset.pictures(train_part)), dataset.labels[train_part], strict=True))
    count = plan.steps_per_epoch
    for epoch in range(2):
        steps = [batches.batch(batches.choice(epoch * count + step)) for step in range(count)]
        pictures, labels = (torch.cat(column).numpy() for column in zip(*steps, strict=True))
        assert set(zip(map(bytes, pictures), labels, strict=True)) == expected
    assert not torch.equal(batches.choice(0), batches.choice(count))


@pytest.mark.parametrize("seed", range(3))
def test_a_focus_favours_hard_pictures_and_weighs_them_back(seed):
    random, focus = np.random.default_rng(seed), Focus(3000, torch.device("cpu"))
    hard = random.random(3000) < 0.2
    focus.doubts[torch.from_numpy(~hard)] = 0.001
    focus.adjust()
    drawn = np.concatenate([focus.draw(random, 1000) for _ in range(20)])
    assert hard[drawn].mean() > 2.5 * hard.mean()
    assert len(set(drawn)) > 2500
    assert np.average(hard[drawn], weights=focus.weights.numpy()[drawn]) == pytest.approx(hard.mean(), abs=0.005)


@pytest.mark.parametrize("saved_at", [3, 29, 33, 39])
def test_a_focused_run_resumes_to_the_same_weights(small, tmp_path, saved_at):
    whole, resumed = (learner_for(small, speed=1000, seconds=1, batch_size=32) for _ in range(2))
    assert (whole.plan.focus, whole.plan.steps_per_epoch) == (True, 29)
    for _ in range(saved_at):
        whole.step(1.0)
    whole.save(tmp_path / "checkpoint")
    resumed.restore(tmp_path / "checkpoint")
    resumed.steps = saved_at
    for learner in (whole, resumed):
        while learner.steps < 45:
            learner.step(1.0)
    assert whole.batches.focus.weights.max() > 1
    assert all(map(torch.equal, whole.trained, resumed.trained))


@pytest.mark.parametrize("mirror", [False, True])
def test_augmentation_only_shifts_and_mirrors(mirror):
    picture = np.random.default_rng(0).integers(0, 256, (6, 8, 3), dtype=np.uint8)
    padded = np.pad(picture, ((1, 1), (1, 1), (0, 0)), mode="edge")
    allowed = [padded[top : top + 6, left : left + 8] for top in range(3) for left in range(3)]
    allowed += [shifted[:, ::-1] for shifted in allowed] if mirror else []
    assert {seen.tobytes() for seen in preview(picture, 1, mirror, 400)} == {one.tobytes() for one in allowed}


@pytest.mark.parametrize("shape", [(6, 9, 3), (7, 4, 1)])
def test_a_batch_is_reordered_as_plain_indexing_would(shape):
    random = np.random.default_rng(0)
    pixels = random.integers(0, 256, (20, *shape), dtype=np.uint8)
    rows, columns = (random.choice(line_orders(side, 2, mirror=True), 20) for side in shape[:2])
    expected = [picture[row][:, column] for picture, row, column in zip(pixels, rows, columns, strict=True)]
    assert np.array_equal(reordered(*map(torch.from_numpy, (pixels, rows, columns))), expected)


@pytest.mark.parametrize(("own", "shifted_legs"), [({}, 4), ({"mirror": True}, 4), ({"shift": 1}, 6)])
def test_a_short_timed_run_ends_unshifted_unless_the_shift_was_asked_for(small, own, shifted_legs):
    plan = plan_for(small, speed=3000, seconds=1, **own)
    plan = plan.model_copy(update={"stages": (Stage(legs=6, steps=(1,) * 6),)})
    learner = Learner(plan, prepare_inputs(plan, open_dataset(small), lambda *_: None))
    shifted = []
    for event in train(learner, lambda: 0, lambda: False):
        if event.step:
            choice = learner.batches.choice(event.step)
            seen, stored = learner.batches.batch(choice)[0], learner.batches.inputs[choice[0]]
            same, mirrored = ((seen == form).flatten(1).all(1) for form in (stored, stored.flip(2)))
            shifted.append(not (same | mirrored).all())
            assert shifted[-1] or (mirrored & ~same).any() == plan.mirror
    assert shifted == [True] * shifted_legs + [False] * (6 - shifted_legs)
    unshifted = plan.model_copy(update={"shift": 0, "shifted_share": 1.0})
    records = [draft_run(small, Recipe()).model_copy(update={"plan": each}) for each in (unshifted, plan)]
    words = "1" if shifted_legs == 6 else "1 in the first 67% of the run"
    assert differing_settings(records) == {"Shift, in pixels": ["0", words]}


def test_digits_are_never_mirrored():
    assert not plan_for("mnist-starter", epochs=20).mirror
    with pytest.raises(VisionLabError, match="mirrored digit"):
        vision_core.train("mnist-starter", mirror=True)


def test_the_layer_list_predicts_the_networks_cost(small):
    learner = learner_for(small, epochs=50)
    with FlopCounterMode(display=False) as counter:
        learner.network(learner.inputs.validation[0][:2])
    assert counter.get_total_flops() == 2 * 2 * multiplications(learner.plan.blueprint.layers, (1, 28, 28))


@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 40, 3), (33, 17, 1), (64, 64, 3), (90, 300, 1)])
def test_any_picture_shape_trains(shape):
    labels = np.arange(60) % 2
    noise = np.random.default_rng(0).integers(0, 60, (60, *shape))
    pixels = (noise + 150 * labels[:, None, None, None]).astype(np.uint8)
    store("odd", ("dark", "light"), pixels, labels, np.arange(60) // 20)
    assert vision_core.train("odd", recipe="scratch", epochs=20).scores().accuracy == 1


def test_progress_is_reported_as_events(small):
    events = []
    run = vision_core.train(small, epochs=2, on_progress=events.append)
    assert tuple(event for event in events if isinstance(event, Check)) == run.progress().checks
    assert (events[0].done, events[-1].done, events[-1].epoch) == (0, 1, 2)


@pytest.mark.parametrize(("cuda", "mps", "expected"), [(1, 1, "cuda"), (0, 1, "mps"), (0, 0, "cpu")])
def test_cuda_comes_before_mps_before_the_cpu(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "A card")
    monkeypatch.setattr("vision_core.training.device.matrix_speed", lambda *_: 1)
    monkeypatch.setattr(torch.mps, "is_available", lambda: mps)
    assert pick_hardware().device == expected
    assert pick_hardware("cpu").device == "cpu"


def test_a_rare_class_is_still_learned():
    starter = open_dataset("fashion-starter")
    # Pullovers against coats, fifty to one in training and validation, and even in the test.
    counts = {"train": (900, 18), "validation": (100, 2), "test": (200, 200)}
    chosen = np.concatenate(
        [starter.indices(part, label)[:n] for part in counts for label, n in zip((2, 4), counts[part], strict=True)]
    )
    store(
        "uneven",
        ("pullover", "coat"),
        starter.pictures(chosen),
        starter.labels[chosen] // 4,
        starter.rows["part"][chosen],
    )
    runs = [vision_core.train("uneven", epochs=5, seed=seed) for seed in range(5)]
    common, rare = np.median([[score.accuracy for score in run.scores().per_class] for run in runs], axis=0)
    assert common > 0.8
    assert rare > 0.2


def test_five_hundred_classes_train():
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(500), 5)
    patterns = random.integers(0, 200, (500, 12, 12, 1))
    pixels = (patterns[labels] + random.integers(0, 50, (2500, 12, 12, 1))).astype(np.uint8)
    store("many", tuple(map(str, range(500))), pixels, labels, np.tile([0, 0, 0, 1, 2], 500))
    assert vision_core.train("many", epochs=10).scores().accuracy > 0.9


def test_a_last_batch_of_one_trains(small):
    one_short = len(open_dataset(small).indices("train")) - 1
    assert vision_core.train(small, epochs=8, batch_size=one_short).scores().accuracy > 0.5


def test_the_stored_validation_score_is_what_the_saved_model_gives(small):
    run = vision_core.train(small, epochs=1)
    dataset, validation = run.dataset(), run.dataset().indices("validation")
    guesses = run.classifier().probabilities(dataset.pictures(validation)).argmax(1)
    assert run.outcome().validation_accuracy == np.mean(guesses == dataset.labels[validation])


def test_a_model_file_with_a_renamed_tensor_is_called_damaged(small):
    run = vision_core.train(small, epochs=1)
    path = run.model_path(run.outcome().step)
    path.write_bytes(path.read_bytes().replace(b"layers.0.weight", b"layers.0.wright"))
    with pytest.raises(VisionLabError, match="do not fit the layers"):
        run.classifier()


def test_a_quick_bfloat16_matrix_product_does_not_shorten_the_estimate():
    def estimate(bfloat16):
        speeds = {"precision": "bfloat16", "multiplications_per_second": {"float32": 1e11, "bfloat16": bfloat16}}
        hardware = pick_hardware("cpu").model_copy(update=speeds)
        return estimate_seconds(Recipe(epochs=8), open_dataset("fashion-starter"), hardware)

    assert estimate(1e12) == estimate(1e11)
