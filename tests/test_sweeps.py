"""Sweeps: what they refuse, what they claim, and what they survive."""

import io
import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from dashboard import wait_until
from scipy import stats
from test_runs import worker  # noqa: F401
from test_training import same_weights
from typer.testing import CliRunner

import vision_core
from vision_core import VisionLabError, list_runs, open_dataset, open_run, open_sweep, summarise_sweep
from vision_core.analysis.spread import Group, pictures_p_value, seeds_p_value, which_is_best, would_more_help
from vision_core.cli import app
from vision_core.runs import execute
from vision_core.runs.records import MOST_RECOVERIES
from vision_core.runs.script import script_pictures
from vision_core.runs.store import recover_sweeps, waiting_runs
from vision_core.runs.summary import settings_in_words
from vision_core.runs.sweeps import draft_sweep, queue_sweep, read_variations, sweep_recipes, sweep_seconds
from vision_core.training.device import pick_hardware

SIMPLE = {"recipe": "small-mlp", "device": "cpu"}
SIMPLE_OPTIONS = [f"--{name}={value}" for name, value in SIMPLE.items()]


def drafted(dataset, *lines, repeats=1, **settings):
    return draft_sweep(dataset, sweep_recipes(read_variations(lines), repeats, {"device": "cpu", **settings}))


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def group(label, *accuracies, pictures=1000):
    """Runs that get the first so many pictures right."""
    right = np.mean([np.arange(pictures) < round(accuracy * pictures) for accuracy in accuracies], axis=0)
    return Group(label, {}, accuracies, (), "", 100, lambda: right)


def test_two_values_twice_make_four_runs_with_their_mean_and_spread(small):
    result = command(
        "sweep",
        small,
        "--vary",
        "epochs=1,2",
        "--repeats",
        2,
        "--seed",
        5,
        "--optimizer",
        "adam",
        *SIMPLE_OPTIONS,
        "--json",
    )
    summary = json.loads(result.stdout)
    records = [open_run(run).record() for run in summary["runs"]]
    assert [(record.recipe.epochs, record.plan.seed) for record in records] == [(1, 5), (2, 5), (1, 6), (2, 6)]
    assert {(record.status, record.plan.optimizer) for record in records} == {("finished", "adam")}
    assert result.stderr.startswith("4 runs will take about")
    for value, own in zip(summary["values"], (records[::2], records[1::2]), strict=True):
        scores = [record.outcome.validation_accuracy for record in own]
        assert value["settings"] == {"epochs": own[0].recipe.epochs}
        assert (value["mean"], value["spread"]) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))
    assert summary["verdict"] in command("resume-sweep", summary["sweep"]).stdout

    vision_core.resume(summary["runs"][0], epochs=1)
    later = summarise_sweep(open_sweep(summary["sweep"]))
    assert (later["values"][0]["note"], later["values"][0]["spread"]) == ("1 trained further", None)
    assert "leaves out 1 of the 4" in later["verdict"]


def test_several_settings_make_a_grid_and_any_kind_of_value_is_read(small):
    drafts = drafted(small, "layers=flatten; flatten, dense 8, relu", "mirror=on,off", "learning-rate=1e-3,auto")
    seen = {(len(draft.recipe.layers), draft.recipe.mirror, draft.recipe.learning_rate) for draft in drafts}
    assert seen == {(size, mirror, rate) for size in (1, 3) for mirror in (True, False) for rate in (0.001, None)}
    assert len({draft.name for draft in drafts}) == 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Name a setting"),
        ("--vary epochs", "NAME=A,B"),
        ("--vary epochs=", "list of values"),
        ("--vary colour=1", "not a setting"),
        ("--vary epochs=1,x", "epochs should be a valid integer"),
        ("--vary learning_rate=1,1.0", "listed twice"),
        ("--vary epochs=1 --vary epochs=2", "varied twice"),
        ("--vary epochs=1 --seconds 2", "not both"),
        ("--vary epochs=1 --repeats 0", "at least 1"),
        ("--vary epochs=1,2 --repeats 1000000000000", "can have 100 runs"),
        ("--vary seed=1,2 --repeats 2", "already change the seed"),
        ("--vary epochs=1 --seed 4294967295 --repeats 2", "seed should be"),
        ("--vary train_share=0,1", "train_share should be"),
        ("--vary optimizer=sgd,adam --vary momentum=0.5", "With optimizer adam, momentum 0.5"),
    ],
)
def test_a_bad_sweep_queues_nothing(small, arguments, message):
    with pytest.raises(VisionLabError, match=message):
        command("sweep", small, *arguments.split())
    assert list_runs() == []


def test_a_sweep_that_is_refused_part_way_is_taken_back(small):
    def limited(draft):
        if len(list_runs()) == 2:
            raise VisionLabError("Too many.")
        return draft

    with pytest.raises(VisionLabError, match="Too many"):
        queue_sweep(map(limited, drafted(small, "epochs=1,2,3")))
    assert list_runs() == []


def test_the_estimate_adds_up_the_runs_and_shares_them_out(small):
    drafts, hardware = drafted(small, "seconds=10,30", repeats=3), pick_hardware("cpu")
    assert [sweep_seconds(drafts, hardware, slots) for slots in (1, 2, 50)] == pytest.approx([120, 60, 30], rel=0.02)


def test_a_value_that_diverges_is_a_finding(small):
    sweep = vision_core.sweep(small, {"learning_rate": [0.01, 1000]}, optimizer="sgd", epochs=3, **SIMPLE)
    good, wild = summarise_sweep(sweep)["values"]
    assert (good["mean"] > 0.1, wild["mean"], wild["note"], sweep.resumable) == (True, None, "1 diverged", [])


def test_the_tests_agree_with_scipy():
    random = np.random.default_rng(0)
    first, second = random.normal(0.8, 0.01, 4), random.normal(0.82, 0.03, 3)
    assert seeds_p_value(list(first), list(second)) == pytest.approx(stats.ttest_ind(first, second, equal_var=False)[1])
    first, second = random.integers(0, 4, (2, 200)) / 3
    assert pictures_p_value(first, second) == pytest.approx(stats.ttest_rel(first, second)[1])


@pytest.mark.parametrize(
    ("groups", "start"),
    [
        ([group("a", 0.7, 0.71, 0.72), group("b", 0.9, 0.91, 0.92)], "The best is b, at 91.0%. It is 20.0 points"),
        ([group("a", 0.80, 0.84, 0.88), group("b", 0.82, 0.86, 0.90)], "No clear winner"),
        ([group("a", 0.8, 0.8), group("b", 0.8, 0.8)], "No clear winner"),
        ([group("a", 0.5), group("b", 0.9)], "The highest score is 90.0%, with b, but that could be luck"),
        # Every seed agrees, but on one picture.
        ([group("a", 0.9, 0.9, pictures=20), group("b", 0.95, 0.95, pictures=20)], "No clear winner"),
        # It beats the second, but not the third, which is all over the place.
        ([group("a", 0.9, 0.901), group("b", 0.8, 0.801), group("c", 0.6, 0.95)], "No clear winner: a averages"),
    ],
)
def test_a_winner_is_named_only_beyond_luck(groups, start):
    assert which_is_best(groups).startswith(start)


def test_more_pictures_are_promised_only_beyond_luck():
    low, near, high = group("", 0.7, 0.71, 0.72), group("", 0.7, 0.72, 0.73), group("", 0.8, 0.81, 0.82)
    assert would_more_help(low, high).startswith("Yes")
    assert would_more_help(low, near).startswith("No clear sign")
    assert would_more_help(high, low).startswith("More pictures would not help")
    assert would_more_help(low, group("", 0.99)).startswith("It takes repeats")


def test_shares_are_stratified_seeded_and_nested_and_leave_the_other_parts(small):
    whole = open_dataset(small)
    tiny, quarter, half, full = (whole.with_train_share(share, 1) for share in (1e-9, 0.25, 0.5, 1))
    sets = [set(dataset.indices("train")) for dataset in (tiny, quarter, half, full)]
    assert sets[0] < sets[1] < sets[2] < sets[3] == set(whole.indices("train"))
    assert (tiny.class_counts("train") == 1).all()
    assert np.abs(quarter.class_counts("train") - whole.class_counts("train") / 4).max() <= 0.5
    assert set(whole.with_train_share(0.5, 1).indices("train")) == sets[2]
    assert set(whole.with_train_share(0.5, 2).indices("train")) != sets[2]
    assert all(np.array_equal(half.indices(part), whole.indices(part)) for part in ("validation", "test"))
    assert half.is_like(whole)


def test_the_ready_made_sweep_trains_on_growing_shares_and_its_runs_say_so(small):
    summary = json.loads(
        command("sweep", small, "--more-pictures", "--epochs", 1, "--repeats", 2, *SIMPLE_OPTIONS, "--json").stdout
    )
    runs = list(map(open_run, summary["runs"]))
    sizes, whole = [run.record().plan.train_pictures for run in runs[:4]], len(open_dataset(small).indices("train"))
    assert sizes == pytest.approx([whole / 8, whole / 4, whole / 2, whole], abs=5)
    assert f"from {sizes[2]} to {whole} training pictures" in summary["verdict"]
    assert len(np.load(io.BytesIO(script_pictures(runs[0])))["train_labels"]) == sizes[0]
    assert same_weights(runs[4], vision_core.repeat(runs[4].id))


def test_a_run_on_a_share_says_so_and_travels_in_a_bundle(small, tmp_path, monkeypatch):
    (run,) = vision_core.sweep(small, {"train_share": [0.25]}, epochs=1, **SIMPLE).runs
    used = run.dataset().indices("train")
    assert settings_in_words(run)["Learned from"] == f"{len(used)} pictures, 25% of the training part"
    vision_core.export(run.id, "bundle", tmp_path / "run.visionlab")
    monkeypatch.setenv("VISION_LAB_HOME", str(tmp_path / "elsewhere"))
    opened = vision_core.open_bundle(tmp_path / "run.visionlab")
    assert np.array_equal(opened.dataset().indices("train"), used)
    assert opened.record().sweep == ""


def test_ctrl_c_cancels_the_rest_and_resuming_loses_nothing(small, monkeypatch):
    def interrupt(run, *arguments):
        if run.record().recipe.epochs == 2:
            raise KeyboardInterrupt
        conclude(run, *arguments)

    conclude = execute._conclude
    with monkeypatch.context() as patch:
        patch.setattr(execute, "_conclude", interrupt)
        result = command("sweep", small, "--vary", "epochs=1,2,3", *SIMPLE_OPTIONS)
    assert result.exit_code == 128 + signal.SIGINT
    recover_sweeps()
    assert [listing.status for listing in list_runs()] == ["stopped", "interrupted", "finished"]

    runs = json.loads(command(*result.stderr.split("vision-lab")[-1].split(), "--json").stdout)["runs"]
    assert [listing.status for listing in list_runs()] == ["finished"] * 3
    assert same_weights(open_run(runs[1]), vision_core.train(small, epochs=2, **SIMPLE))


def test_a_run_that_keeps_dying_stops_being_recovered(small):
    (run,) = queue_sweep(drafted(small, "epochs=1")).runs
    for _ in range(MOST_RECOVERIES + 1):
        assert waiting_runs() == [run]
        with run.taken():
            pass
        recover_sweeps()
    assert (run.record().status, run.record().pending) == ("interrupted", False)


def test_a_command_and_a_worker_share_a_sweep_and_take_no_run_twice(small, worker, monkeypatch):  # noqa: F811
    def execute_here(run):
        here.append(run)
        # The worker goes through the same queue while this process holds a run.
        worker.wake()
        wait_until(lambda: sum(listing.status == "finished" for listing in list_runs()) >= 3)
        train(run)

    (orphan,) = queue_sweep(drafted(small, "epochs=1", **SIMPLE)).runs
    with orphan.taken():  # by a process that then dies
        pass
    here, train = [], execute.execute
    with monkeypatch.context() as patch:
        patch.setattr(execute, "execute", execute_here)
        shared = vision_core.sweep(small, {"epochs": [1, 2]}, repeats=3, **SIMPLE)
    assert 0 < len(here) <= 4
    assert orphan.record().status == "finished"
    undisturbed = vision_core.sweep(small, {"epochs": [1, 2]}, repeats=3, **SIMPLE)
    for run, alone in zip(shared.runs, undisturbed.runs, strict=True):
        assert run.record().status == "finished"
        assert same_weights(run, alone)


def test_processes_that_race_for_the_same_runs_get_each_once(small):
    runs = queue_sweep(drafted(small, "epochs=1", repeats=60)).runs
    script = """
from vision_core.runs.store import recover_sweeps, waiting_runs
print("ready", flush=True)
input()
while recover_sweeps() or (waiting := waiting_runs()):
    with waiting[0].taken() as ours:
        if ours:
            print(waiting[0].id)
            waiting[0].update(status="finished")
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(3)]
    assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 3
    for racer in racers:
        print(file=racer.stdin, flush=True)
    taken = [racer.communicate()[0].split() for racer in racers]
    assert sorted(run for own in taken for run in own) == sorted(run.id for run in runs)
    assert [racer.returncode for racer in racers] == [0] * 3
    assert {listing.status for listing in list_runs()} == {"finished"}
