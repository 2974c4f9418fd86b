"""Runs on a real Ray, which the tests start on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from dashboard import ROOT, Dashboard, wait_until
from ray_head import LOOPBACK_ONLY
from test_cli import COMMAND, vision_lab
from test_runs import ended, queued
from test_sweeps import SIMPLE, SIMPLE_OPTIONS
from test_training import same_weights

import vision_core
from vision_core import VisionLabError, list_runs, open_run
from vision_core.runs import cluster
from vision_core.training.device import USUAL_THREADS


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    for name, value in LOOPBACK_ONLY.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@pytest.fixture(scope="module")
def head(tmp_path_factory):
    note = tmp_path_factory.mktemp("ray") / "address"
    command = [sys.executable, Path(__file__).with_name("ray_head.py"), note, str(USUAL_THREADS), "0"]
    # The node knows nothing of the workspace: each task has to bring it.
    environment = os.environ | LOOPBACK_ONLY | {"PYTHONPATH": str(ROOT), "VISION_LAB_HOME": str(note.parent / "unused")}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, cwd=note.parent) as process:
        process.address = wait_until(lambda: note.exists() and note.read_text())
        yield process


def family(head):
    return psutil.Process(head.pid).children(recursive=True)


def training_process(head, run):
    """The one, among this Ray's, that holds the run's lock."""
    for process in family(head):
        with suppress(psutil.NoSuchProcess):
            if any(file.path.endswith(f"{run.id}-train.lock") for file in process.open_files()):
                return process
    return None


def test_results_equal_the_local_ones_even_if_a_ray_worker_is_killed(small, head):
    arguments = ["sweep", small, "--vary", "epochs=60,1", *SIMPLE_OPTIONS, "--ray", head.address, "--json"]
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE) as command:
        long = wait_until(lambda: len(listings := list_runs()) == 2 and listings[-1].run)
        wait_until(lambda: long.progress().checks)
        listening = [c.laddr.ip for p in family(head) for c in p.net_connections() if c.status == psutil.CONN_LISTEN]
        training_process(head, long).kill()
        runs = list(map(open_run, json.loads(command.communicate()[0])["runs"]))

    assert {address.removeprefix("::ffff:") for address in listening} - {"::1"} == {"127.0.0.1"}
    assert [(run.record().status, run.record().recoveries) for run in runs] == [("finished", 1), ("finished", 0)]
    for run, local in zip(runs, vision_core.sweep(small, {"epochs": [60, 1]}, **SIMPLE).runs, strict=True):
        assert run.outcome().validation_accuracy == local.outcome().validation_accuracy
        assert same_weights(run, local)
        assert (run.scores().probabilities == local.scores().probabilities).all()


def test_the_dashboard_sends_its_runs_to_the_cluster(small, home, head):
    run = queued(small, epochs=1000)
    with Dashboard(home, [*COMMAND, "--ray", head.address]):
        wait_until(lambda: run.progress().checks)
        assert training_process(head, run)
        run.stop()
        assert ended(run).outcome


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs a path that differs from process to process")
def test_a_node_that_cannot_see_the_workspace_is_named(small, home, head, monkeypatch):
    with monkeypatch.context() as patch:
        patch.chdir(home.parent)
        patch.setenv("VISION_LAB_HOME", f"/proc/self/cwd/{home.name}")
        result = vision_lab("sweep", small, "--vary", "epochs=1", "--ray", head.address)
    assert result.returncode == 2
    assert result.stderr.startswith("The Ray node 127.0.0.1 cannot see the workspace")
    assert list_runs() == []


def test_a_bad_address_or_a_missing_extra_is_refused_before_anything_is_queued(small, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # ours, but not listening
        silent = f"127.0.0.1:{unused.getsockname()[1]}"
        for address, message in ((silent, "No Ray cluster answers"), ("local", "HOST:PORT"), ("", "HOST:PORT")):
            with pytest.raises(VisionLabError, match=message):
                vision_core.sweep(small, {"epochs": [1]}, ray=address)
        result = vision_lab("--ray", silent)
        assert (result.returncode, result.stderr.count("\n")) == (2, 1)
        monkeypatch.setattr(cluster, "find_spec", lambda _: None)
        with pytest.raises(VisionLabError, match="needs the ray extra"):
            vision_core.sweep(small, {"epochs": [1]}, ray=silent)
    assert list_runs() == []
