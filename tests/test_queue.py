"""Whose turn it is, and how long a turn may last."""

import pytest
from made_up import store

import vision_core
from vision_core.runs.execute import Turn
from vision_core.runs.store import draft_run, queue_run, waiting_runs
from vision_core.runs.trainers import ThisComputer
from vision_core.training.recipe import Recipe


def queued(dataset, epochs=1, **fields):
    return queue_run(
        draft_run(dataset, Recipe(recipe="small-mlp", device="cpu", epochs=epochs)).model_copy(update=fields)
    )


def serve():
    run = waiting_runs()[0]
    with run.taken():
        run.update(status="finished")
    return run.record().owner


def test_owners_take_turns_also_as_new_runs_arrive(small):
    for owner in "aaaabbc":
        queued(small, owner=owner)
    assert [run.record().owner for run in waiting_runs()] == list("abcabaa")
    assert [serve(), serve()] == list("ab")
    queued(small, owner="d")
    assert [run.record().owner for run in waiting_runs()] == list("cabdaa")
    assert [serve() for _ in range(6)] == list("cabdaa")


def test_a_stream_of_newcomers_starves_nobody(small):
    for owner in "aaa":
        queued(small, owner=owner)
    served = []
    for owner in "uvwxyz":
        served.append(serve())
        queued(small, owner=owner)
    assert served.count("a") == 3


def test_a_single_run_goes_before_its_owners_sweep(small):
    swept, single = queued(small, sweep="20270101-000000-abcd"), queued(small)
    assert waiting_runs() == [single, swept]


def test_the_worker_picks_afresh_after_each_run(small):
    first, second, third = (queued(small, owner="a") for _ in range(3))
    late = []

    def waiting():
        if first.record().status == "finished" and not late:
            late.append(queued(small, owner="b"))
        return waiting_runs()

    ThisComputer().drain(waiting, pytest.fail)
    assert sorted([second, third, *late], key=lambda run: run.record().started) == [second, *late, third]


def test_the_time_cap_ends_each_turn_and_keeps_the_best_model(small, monkeypatch):
    ticks = []
    monkeypatch.setattr(Turn, "seconds", lambda _: len(ticks))
    run = queued(small, 8, time_cap=3)
    record = vision_core.resume(run.id, on_progress=ticks.append).record()
    assert (record.status, record.capped) == ("stopped", True)
    assert record.outcome.validation_accuracy > 0.15
    first = run.progress().latest.step

    ticks.clear()
    assert vision_core.resume(run.id, on_progress=ticks.append).record().capped
    assert run.progress().latest.step > first
    run.update(time_cap=None)
    record = vision_core.resume(run.id).record()
    assert (record.status, record.capped) == ("finished", False)


def test_the_time_cap_counts_preparation(clothes):
    pixels, labels, parts = clothes
    store("large", tuple("abcdefghij"), pixels.repeat(3, 1).repeat(3, 2), labels, parts)
    run = queue_run(draft_run("large", Recipe(recipe="scratch", epochs=1)).model_copy(update={"time_cap": 0}))
    record = vision_core.resume(run.id).record()
    assert (record.status, record.capped, record.outcome) == ("stopped", True, None)
