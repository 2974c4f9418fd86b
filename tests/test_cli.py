import json
import subprocess
import sys

import numpy as np
import pytest
from dashboard import wait_until
from made_up import as_zip, class_files

from vision_core import list_runs

COMMAND = [sys.executable, "-c", "from vision_core.cli import main; main()"]


def vision_lab(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)


def answer(*arguments):
    result = vision_lab(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_train_show_resume_and_runs_follow_the_contract():
    assert answer("runs") == []
    trained = answer("train", "fashion-starter", "--epochs", 4, "--seed", 3, "--recipe", "auto")
    assert trained["status"] == "finished"
    assert trained["test_accuracy"] >= 0.86
    assert trained["seconds"] > 0
    assert trained["parameters"] > 1000
    confusion = np.array(trained["confusion"])
    assert confusion.sum(axis=1).tolist() == [200] * 10
    assert trained["test_accuracy"] == confusion.trace() / 2000
    assert trained["per_class_accuracy"] == dict(zip(trained["classes"], confusion.diagonal() / 200, strict=True))
    assert answer("show", trained["run"]) == trained
    assert f"{trained['test_accuracy']:.1%} on 2,000 pictures" in vision_lab("show", trained["run"]).stdout

    further = answer("resume", trained["run"], "--epochs", 1)
    assert (further["run"], further["status"]) == (trained["run"], "finished")
    assert further["seconds"] > trained["seconds"]

    digits = answer("train", "mnist-starter", "--seconds", 1)
    listed = [(row["run"], row["status"]) for row in answer("runs")]
    assert listed == [(digits["run"], "finished"), (trained["run"], "finished")]


def test_import_follows_the_contract(tmp_path):
    files = class_files(["a", "b"], 20) | {"a/notes.txt": b"hello"}
    files["b/again.png"] = files["a/0.png"]
    archive = as_zip(files, tmp_path / "set.zip")
    imported = answer("import", archive, "--name", "my set")
    assert (imported["name"], imported["classes"]) == ("my set", ["a", "b"])
    assert imported["counts"] == {"train": 31, "validation": 4, "test": 6}
    assert imported["skipped"] == [{"file": "a/notes.txt", "reason": "not a picture"}]
    assert imported["duplicates"] == [["a/0.png", "b/again.png"]]
    assert "already a dataset" in vision_lab("import", archive, "--name", "my set").stderr
    more = vision_lab("import", as_zip(class_files(["c"], 2, seed=1), tmp_path / "c.zip"), "--name", "my set", "--add")
    assert "3 classes" in more.stdout
    assert "Very few different pictures of c (2)" in vision_lab("train", "my set", "--epochs", 1).stderr


def test_a_killed_command_leaves_a_run_that_resumes(small):
    with subprocess.Popen([*COMMAND, "train", small, "--seconds", "4"], stderr=subprocess.DEVNULL) as process:
        run = wait_until(list_runs)[0].run
        wait_until(run.checkpoint_path.exists)
        assert run.record().status == "running"
        process.kill()
    shown = answer("show", run.id)
    assert (shown["status"], shown["test_accuracy"]) == ("interrupted", None)
    assert answer("resume", run.id)["status"] == "finished"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("train nothing", "no dataset called 'nothing'"),
        ("train", "Missing argument"),
        ("train mnist-starter --seconds 5 --epochs 1", "not both"),
        ("train mnist-starter --seconds nan", "seconds"),
        ("train mnist-starter --seconds soon", "--seconds"),
        ("train mnist-starter --epochs 0", "epochs should be greater than or equal to 1; got 0"),
        ("train mnist-starter --seed -1", "seed"),
        ("train mnist-starter --recipe magic", "'auto'"),
        ("train mnist-starter --device tpu", "'tpu'"),
        ("import nowhere --name x", "no folder or file"),
        ("import . --name mnist-starter", "built-in"),
        ("import . --name x --encoding klingon", "klingon"),
        ("show 20270101-000000-0000", "no run"),
        ("resume ../x", "no run"),
        ("fly", "No such command"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(arguments, words):
    result = vision_lab(*arguments.split(), "--json")
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert words in line
    assert list_runs() == []
