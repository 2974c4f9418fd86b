"""What the core lets a visitor to a shared dashboard see and do."""

import ast
import io
import re
import shutil
import socket
import threading
import zipfile
from types import SimpleNamespace

import psutil
import pytest
import segno
from dashboard import ROOT
from made_up import as_folder, as_tar, as_zip, class_files, store
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

import vision_core
from pages.widgets import gate, visitor
from pages.widgets.invitation import Invitation
from vision_core import VisionLabError, dataset_names, list_runs, open_dataset
from vision_core.classroom import allowance, door, network
from vision_core.data import access
from vision_core.data.catalog import STARTERS
from vision_core.data.collection import Collection
from vision_core.data.edits import correct_labels
from vision_core.data.fetching import fetch_address
from vision_core.data.importing import add_survey, import_survey
from vision_core.data.jobs import ImportJob, find_job
from vision_core.data.survey import survey_source
from vision_core.runs.store import draft_run
from vision_core.training.recipe import Recipe

ADA, BEN = "Ada #1", "Ben #2"
FILES = class_files(["cat", "dog"], 12)


@pytest.fixture
def become(monkeypatch):
    """As in the server, a thread is nobody until it is told."""
    here = threading.current_thread()
    return lambda who: monkeypatch.setattr(
        access, "_identify", lambda: who if threading.current_thread() is here else access.NOBODY
    )


def uploaded(files):
    return survey_source([("pictures.zip", as_zip(files, io.BytesIO()))])


def upload(name):
    return import_survey(uploaded(FILES), name, "stretch", lambda *_: None)


def refusal(action, *arguments, **options):
    with pytest.raises(VisionLabError) as caught:
        action(*arguments, **options)
    return str(caught.value)


def test_what_is_hidden_is_just_like_what_is_absent(become, clothes):
    become(ADA)
    names = ("holiday", f"pets · {BEN}", "mnist")
    absent = [refusal(open_dataset, name) for name in names]
    become(access.HOST)
    upload("holiday"), store("mnist", STARTERS["fashion-starter"].classes, *clothes)
    become(BEN)
    upload("pets")
    become(ADA)
    assert [refusal(open_dataset, name) for name in names] == absent
    assert dataset_names() == list(STARTERS)

    own = [upload(name).name for name in names]
    assert dataset_names() == [*STARTERS, *sorted(own)]
    become(access.HOST)
    assert set(dataset_names()) == {*STARTERS, *names, *own}


def test_a_shared_dataset_can_be_seen_but_not_changed(become):
    dataset = upload("holiday")
    access.share(dataset.folder, True)
    become(ADA)
    assert open_dataset("holiday").is_like(dataset)
    for name in ("holiday", "mnist-starter"):
        picture = open_dataset(name).ids[0]
        for edit, *arguments in (
            (vision_core.relabel, [picture], "new"),
            (vision_core.remove_pictures, [picture]),
            (vision_core.rename_classes, {"cat": "dog"}),
            (vision_core.undo,),
            (correct_labels, {picture: "dog"}),
            (lambda name: add_survey(uploaded(FILES), name, lambda *_: None),),
        ):
            assert "Only the host" in refusal(edit, name, *arguments)
        assert "not yours" in refusal(visitor.delete_dataset, name)
    assert "Only the host" in refusal(access.share, dataset.folder, False)
    own = upload("holiday")
    assert vision_core.rename_classes(own.name, {"cat": "lion"}).classes == ("lion", "dog")


def test_pictures_that_the_host_adds_to_a_starter_stay_private(become):
    added = add_survey(uploaded(FILES), "mnist-starter", lambda *_: None)
    become(ADA)
    assert open_dataset("mnist-starter").classes == tuple("0123456789")
    assert "no longer shares" in refusal(open_dataset, "mnist-starter", added.version)


def test_a_visitor_reaches_no_path_and_starts_no_download(become, tmp_path):
    folder = as_folder(FILES, tmp_path / "private")
    become(ADA)
    assert refusal(survey_source, folder) == refusal(survey_source, tmp_path / "absent")
    assert "Only the host" in refusal(vision_core.open_bundle, folder / "cat/0.png")
    assert "Only the host" in refusal(fetch_address, "no address", "", tmp_path, print)
    assert "Only the host" in refusal(survey_source, [("a.tgz", as_tar(FILES, tmp_path / "a.tgz").open("rb"))])

    table = f"file,label\nown.png,cat\nother.png,dog\n{folder}/cat/1.png,cat\n../private/cat/2.png,cat"
    survey = uploaded({"own.png": FILES["cat/0.png"], "other.png": FILES["dog/0.png"], "labels.csv": table})
    assert [item.file for item in survey.items] == ["own.png", "other.png"]


def test_uploads_that_unpack_to_too_much_are_refused(become, monkeypatch):
    become(ADA)
    assert "50 MB" in refusal(uploaded, {"cat/0.png": bytes(51 * 2**20)})
    assert "2,000 files" in refusal(uploaded, {f"cat/{number}.png": b"" for number in range(2001)})
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("cat/0.png", FILES["cat/0.png"])
    assert "ordinary zip" in refusal(survey_source, [("pictures.zip", packed)])

    upload("first")
    monkeypatch.setattr(access, "STORED_MEGABYTES", 0.06)
    assert "Delete a dataset" in refusal(upload, "second")
    assert "Delete a dataset" in refusal(Collection("").add, "cat", [("a.png", bytes(30_000))])
    become(BEN)
    upload("first")


def test_collections_and_imports_belong_to_their_maker(become):
    become(ADA)
    Collection("").add("mug", [("a.png", FILES["cat/0.png"])])
    go = threading.Event()
    job = ImportJob(lambda _: go.wait() and upload("pets").name)
    assert "has not ended" in refusal(ImportJob, print)
    go.set(), job._thread.join()
    assert find_job(job.id).dataset == f"pets · {ADA}"
    for other in (BEN, access.HOST):
        become(other)
        assert (Collection("").classes(), find_job(job.id)) == ({}, None)
        Collection("").clear()
    become(ADA)
    assert list(Collection("").classes()) == ["mug"]


def test_a_visitors_runs_are_capped_and_counted(become):
    become(ADA)
    draft = draft_run("mnist-starter", Recipe(epochs=500))
    first, *_ = runs = [visitor.queue(draft) for _ in range(allowance.MOST_WAITING)]
    assert {(run.record().owner, run.record().time_cap) for run in runs} == {(ADA, allowance.TIME_CAP)}
    assert "in the queue" in refusal(visitor.queue, draft)
    first.stop(), visitor.queue(draft)
    assert "in the queue" in refusal(visitor.requeue, first)
    runs[1].stop(), visitor.requeue(first)
    assert (first.record().status, first.record().time_cap) == ("queued", allowance.TIME_CAP)

    become(BEN)
    assert visitor.runs() == []
    assert "not yours" in refusal(visitor.requeue, runs[1])
    become(access.HOST)
    assert visitor.queue(draft).record().time_cap is None
    assert visitor.runs() == list_runs()


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"seconds": 120}, "60 seconds"),
        ({"recipe": "quick"}, "not on the host's computer"),
        ({"batch_size": 1024}, "batch size"),
        ({"recipe": "scratch", "layers": "flatten, dense 28000"}, "may take 1 GB"),
    ],
)
def test_a_visitor_cannot_queue_what_would_burden_the_host(become, settings, reason):
    become(ADA)
    assert reason in refusal(visitor.queue, draft_run("mnist-starter", Recipe(**settings)))


def test_a_visitor_cannot_delete_the_hosts_run_with_their_dataset(become):
    become(ADA)
    name = upload("pets").name
    become(access.HOST)
    (run := visitor.queue(draft_run(name, Recipe()))).stop()
    become(ADA)
    assert "only the host" in refusal(visitor.delete_dataset, name)
    run.delete(), visitor.delete_dataset(name)
    assert name not in dataset_names()


def test_a_thread_of_a_shared_dashboard_is_not_the_host(monkeypatch):
    monkeypatch.setattr(gate, "door", door.Door())
    assert visitor.me() == access.NOBODY


def test_pages_reach_runs_and_files_only_through_the_guards():
    """Each of these finds, makes or queues a run whoever asks, or reads a dataset with no question."""
    unguarded = {"list_runs", "open_run", "runs_on", "waiting_runs", "open_sweep", "queue_run", "own_run", "adopt_run"}
    unguarded |= {"requeue", "taken", "train", "resume", "repeat", "sweep", "queue_sweep", "load_weights", "predict"}
    unguarded |= {"delete_dataset", "read_dataset", "save_dataset", "home", "runs_folder", "identify_by", "Run"}
    unguarded |= {"compare", "resume_sweep", "export", "write_script"}
    found = set()
    for path in (ROOT / "pages").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and not (called := ast.unparse(node.func)).startswith("visitor."):
                found.add((path.name, called.rpartition(".")[2]))
            elif isinstance(node, ast.ImportFrom):
                found |= {(path.name, alias.name) for alias in node.names if alias.name != "Run"}
    assert {(file, name) for file, name in found if name in unguarded and file != "visitor.py"} <= {
        ("reading.py", "Run"),  # the one that a visible run follows
        ("live.py", "waiting_runs"),  # these three only count
        ("queue.py", "waiting_runs"),
        ("queue.py", "list_runs"),
        ("sweep_form.py", "queue_sweep"),  # these two pass each run through visitor.signed
        ("sweeps.py", "resume"),
    }


def test_guessing_is_slowed_for_the_guesser_alone():
    now = [0.0]
    entrance = door.Door(lambda: now[0])
    for _ in range(door.FREE_GUESSES):
        assert "not the passcode" in refusal(entrance.admit, "Eve", "1", "eve's")
    assert "Too many" in refusal(entrance.admit, "Eve", entrance.passcode, "eve's")
    assert entrance.holder(entrance.admit("Ada", entrance.spoken_passcode, "ada's")) == ADA
    assert entrance.holder(entrance.admit("Ben", entrance.class_key, "eve's")) == BEN
    now[0] += door.SECONDS_A_GUESS
    assert "not the passcode" in refusal(entrance.admit, "Eve", "2", "eve's")
    assert "Too many" in refusal(entrance.admit, "Eve", "3", "eve's")


def test_after_a_restart_a_visitor_needs_the_new_passcode_and_is_known_again():
    before, after = door.Door(), door.Door()
    ada, host = before.admit("Ada", before.passcode, ""), before.admit_host(before.host_key)
    assert (before.holder(host), after.holder(host), after.holder(ada)) == (access.HOST, None, None)
    assert before.holder(ada[:-4] + host[-4:]) is None
    assert after.admit_host(before.host_key) is after.admit_host(after.class_key) is None
    tries = [("ada", ada), ("Ben", ada), ("Ada", ""), ("Ada #1", host)]
    owners = [after.holder(after.admit(name, after.passcode, "", cookie)) for name, cookie in tries]
    assert owners == [ADA, BEN, "Ada #3", "Ada #1 #4"]


def test_the_qr_code_asks_only_for_a_name(monkeypatch):
    monkeypatch.setattr(gate, "door", entrance := door.Door())
    monkeypatch.setattr(segno, "make_qr", str)
    tablet = TestClient(gate.Gate(PlainTextResponse("inside")))
    form = tablet.get(Invitation(entrance).code("")).text
    key = re.search(r'type="hidden" name="passcode" value="(.+)"', form)[1]
    assert entrance.passcode not in form and "no longer works" in tablet.get("/join?key=old").text
    assert tablet.post("/join", data={"name": "Ada", "passcode": key}).text == "inside"


def test_a_bundle_does_not_carry_its_owner(home, tmp_path):
    shutil.copytree(ROOT / "tests" / "workspace-1", home)
    run = next(listing.run for listing in list_runs() if listing.record.outcome)
    run.update(owner=ADA, time_cap=60)
    file = vision_core.export(run.id, "bundle", tmp_path / "run.visionlab").file
    run.delete()
    record = vision_core.open_bundle(file).record()
    assert (record.owner, record.time_cap) == (access.HOST, None)


def test_addresses_come_from_the_interfaces(monkeypatch):
    own = {"lo": "127.0.0.1", "docker": "172.17.0.1", "wifi": "192.168.1.5", "unplugged": "10.0.0.2"}
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=address)] for name, address in own.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {n: SimpleNamespace(isup=n != "unplugged") for n in own})
    assert network.addresses(network.EVERYWHERE) == ["192.168.1.5", "172.17.0.1"]
    assert {"--browser.serverAddress=192.168.1.5", "--server.allowedHosts=172.17.0.1"} < {
        *network.streamlit_flags(network.EVERYWHERE)
    }
    assert "one of this computer's own" in refusal(network.addresses, "10.0.0.2")
    del entries["wifi"], entries["docker"]
    assert "no network" in refusal(network.addresses, network.EVERYWHERE)
