"""Runs as they are stopped, killed, resumed, damaged and deleted, with a real worker."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from dashboard import wait_until
from test_training import same_weights

import vision_core
from vision_core import VisionLabError, list_runs, open_run
from vision_core.runs import execute
from vision_core.runs.records import ACTIVE
from vision_core.runs.store import draft_run, queue_run, waiting_runs
from vision_core.runs.supervisor import Supervisor
from vision_core.training.device import is_out_of_memory
from vision_core.training.recipe import Recipe


@pytest.fixture
def worker():
    supervisor = Supervisor()
    yield supervisor
    supervisor.close()


def queued(dataset, **settings):
    return queue_run(draft_run(dataset, Recipe(device="cpu", **settings)))


def ended(run):
    wait_until(lambda: run.record().status not in ACTIVE)
    return run.record()


def curve(run):
    return [(check.step, round(check.train_loss or 0, 9), check.validation_loss) for check in run.progress().checks]


def test_a_run_whose_worker_is_killed_again_and_again_ends_with_the_same_weights(small, worker):
    run, moments = queued(small, epochs=120), random.Random(0)
    for share in (0.0, 0.3, 0.6):
        wait_until(lambda at=share: worker.wake() or (run.progress().checks and run.progress().latest.done >= at))
        wait_until(lambda: run.record().status == "running")
        time.sleep(moments.random() / 10)
        psutil.Process(worker._process.pid).kill()
        assert ended(run).status == "interrupted"
        run.requeue()
    assert run.checkpoint_path.exists()
    vision_core.resume(run.id)

    undisturbed = vision_core.train(small, epochs=120, device="cpu")
    assert run.record().status == "finished"
    assert curve(run) == curve(undisturbed)
    assert same_weights(run, undisturbed)


@pytest.mark.parametrize("optimizer", ["muon", "adam", "sgd"])
def test_every_optimizer_resumes_to_the_same_weights(small, optimizer, monkeypatch):
    def interrupt(tick):
        if tick.done > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(execute, "CHECKPOINT_SECONDS", 0)
    settings = {"epochs": 4, "optimizer": optimizer, "mirror": True, "device": "cpu"}
    with pytest.raises(KeyboardInterrupt):
        vision_core.train(small, on_progress=interrupt, **settings)
    (listing,) = list_runs()
    assert listing.status == "interrupted"

    seen = []
    resumed = vision_core.resume(listing.run.id, on_progress=seen.append)
    assert seen[0].done > 0.4
    assert same_weights(resumed, vision_core.train(small, **settings))


def test_stop_keeps_the_best_model_so_far_and_resuming_finishes(small, monkeypatch):
    def stop(tick):
        if tick.epoch > 2.1:
            list_runs()[0].run.stop()

    monkeypatch.setattr("vision_core.training.loop.TICK_SECONDS", 0)
    run = vision_core.train(small, epochs=6, on_progress=stop, device="cpu")
    checks = run.progress().checks
    assert run.record().status == "stopped"
    assert 2 < checks[-1].epoch < 3
    assert run.outcome().step == min(checks, key=lambda check: check.validation_loss).step
    assert run.scores().accuracy > 0.6

    assert vision_core.resume(run.id).record().status == "finished"
    assert same_weights(run, vision_core.train(small, epochs=6, device="cpu"))


def test_a_finished_run_trains_further_and_repeats_whole(small):
    run = vision_core.train(small, epochs=1, device="cpu")
    before, first_curve = run.outcome(), curve(run)
    assert vision_core.resume(run.id).outcome() == before

    vision_core.resume(run.id, epochs=3)
    assert run.record().status == "finished"
    assert run.progress().latest.epoch == 4
    assert curve(run)[: len(first_curve)] == first_curve
    assert run.outcome().validation_accuracy > before.validation_accuracy
    assert run.outcome().seconds > before.seconds
    assert {path.name.split("-")[1] for path in run.folder.glob("step-*")} == {str(run.outcome().step)}
    assert same_weights(run, vision_core.repeat(run.id))


def test_a_result_outlasts_a_fault_in_further_training(small):
    def fail(_):
        raise MemoryError

    run = vision_core.train(small, epochs=1)
    accuracy = run.scores().accuracy
    assert vision_core.resume(run.id, epochs=1, on_progress=fail).record().status == "failed"
    assert run.scores().accuracy == accuracy


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full to stand for a full disk")
def test_each_fault_gets_a_plain_message_and_the_worker_goes_on(small, worker):
    diverging = queued(small, epochs=3, optimizer="sgd", learning_rate=1000)
    greedy = queued(small, epochs=1)
    plan = vision_core.train(small, epochs=1).record().plan
    greedy.update(plan=plan.model_copy(update={"batch_size": 10**10}))
    cramped = queued(small, epochs=1)
    (cramped.folder / ".checkpoint.safetensors.draft").symlink_to("/dev/full")
    healthy = queued(small, epochs=1)
    worker.wake()

    assert ended(healthy).status == "finished"
    failures = [run.record().failure for run in (diverging, greedy, cramped)]
    assert [failure.cause for failure in failures] == ["diverged", "memory", "disk"]
    for failure, advice in zip(failures, ("learning rate", "batch size", "Free some space"), strict=True):
        assert advice in failure.next_step
    with pytest.raises(VisionLabError, match="diverged"):
        diverging.requeue()
    assert same_weights(vision_core.resume(cramped.id), healthy)


def test_a_refused_allocation_is_known_as_lack_of_memory():
    import torch

    with pytest.raises(RuntimeError) as refused:
        torch.empty(2**60, dtype=torch.uint8)
    assert is_out_of_memory(refused.value)
    assert not is_out_of_memory(RuntimeError("shapes do not match"))


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b'{"format": 1}', b"\xff\x00", None])
def test_a_damaged_run_hides_no_other(small, content):
    first, damaged, last = (queued(small, epochs=1) for _ in range(3))
    record = damaged.folder / "run.json"
    record.unlink() if content is None else record.write_bytes(content)
    (damaged.folder.parent / "notes.txt").touch()

    listings = {listing.run: listing for listing in list_runs()}
    assert [listings[run].status for run in (first, damaged, last)] == ["queued", "failed", "queued"]
    assert "damaged" in listings[damaged].problem
    assert waiting_runs() == [first, last]
    damaged.delete()
    assert [listing.run for listing in list_runs()] == [last, first]


def test_damage_to_any_file_of_a_run_is_named(small):
    run = vision_core.train(small, epochs=1)
    step = run.outcome().step
    for path, read in ((run.model_path(step), run.classifier), (run.test_path(step), run.scores)):
        path.write_bytes(path.read_bytes()[:100])
        with pytest.raises(VisionLabError, match=path.name):
            read()
    run.checkpoint_path.write_bytes(b"x")
    assert "checkpoint.safetensors" in vision_core.resume(run.id, epochs=1).record().failure.message


def test_a_run_from_a_newer_release_says_so(small):
    path = queued(small).folder / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99, "novelty": True}))
    assert "newer Vision Lab" in list_runs()[0].problem


def test_a_run_in_training_cannot_be_taken_again_or_deleted(small):
    run = queued(small)
    with run.taken() as first, run.taken() as second:
        assert (first, second) == (True, False)
        with pytest.raises(VisionLabError, match="still training"):
            run.delete()
        with pytest.raises(VisionLabError, match="already running"):
            vision_core.resume(run.id)


def test_runs_are_named_and_deleted(small):
    run = queued(small)
    run.rename("  ../<b>Ünï</b>\n**x** ")
    assert open_run(run.id).record().name == "../<b>Ünï</b> **x**"
    with pytest.raises(VisionLabError, match="at most 80"):
        run.rename("x" * 81)
    run.delete()
    assert list(run.folder.parent.iterdir()) == []
    with pytest.raises(VisionLabError, match="no run"):
        open_run("../datasets")


def test_reading_a_run_does_not_import_torch(small):
    run = vision_core.train(small, epochs=1)
    script = f"""
import sys, vision_core, vision_core.cli, pages.widgets.live, pages.widgets.mistakes, pages.widgets.settings
vision_core.summarise(vision_core.open_run({run.id!r}))
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_list_of_runs_follows_every_change(small):
    run = vision_core.train(small, epochs=1)
    for name in ("one", "two", "six"):
        run.rename(name)
        assert [listing.record.name for listing in vision_core.list_runs()] == [name]
    (run.folder / "run.json").write_text("{")
    assert vision_core.list_runs()[0].problem
