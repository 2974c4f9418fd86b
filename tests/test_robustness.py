"""Damaged files, awkward names, input past the limits, a full disk, and what a killed process leaves."""

import errno
import gzip
import io
import random
import shutil
import struct
import tarfile
import tracemalloc
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from made_up import as_folder, as_zip, class_files, placed
from mangling import collections, mangled, mangled_file, mangled_line
from test_packed_sets import idx_bytes
from typer.testing import CliRunner

import vision_core
from vision_core import VisionLabError, cli, import_dataset, open_dataset, open_run, workspace
from vision_core.classroom.door import Door
from vision_core.data import label_table, limits
from vision_core.errors import LONGEST_MESSAGE, DamagedError
from vision_core.models.notation import layers_as_text
from vision_core.models.state_dicts import read_state_dict
from vision_core.runs.sweeps import read_variations, sweep_recipes
from vision_core.training.recipe import make_recipe

STORED, RUN = Path(__file__).parent / "workspace-1", "20270102-122340-b323"
COLLECTIONS = collections()
PICTURES = {f"{number}.png": content for number, content in enumerate(class_files("ab", 2).values())}
TABLE = b"file,label\n0.png,a\n1.png,b\n"
NAMES = ["<b>x</b>", "**x** `y`", "=A1+1", "\"'; --", "../../x", "..", "C:\\x", "CON", "nul.txt", "{0} %s", "é" * 80]


@pytest.fixture
def stored(home):
    shutil.copytree(STORED, home)


def accepted(action):
    """Anything but a refusal of one short line fails the test."""
    try:
        action()
    except VisionLabError as error:
        assert len(str(error).splitlines()) == 1 and len(str(error)) <= LONGEST_MESSAGE
        return False
    return True


def use(run_id, name, out):
    """Each thing that reads stored files without torch, and whether it went through."""

    def pictures():
        return open_dataset(name).pictures(open_dataset(name).indices())

    actions = (
        vision_core.list_runs,
        pictures,
        lambda: vision_core.summarise(open_run(run_id)),
        lambda: vision_core.summarise_dataset(open_dataset(name)),
        lambda: vision_core.export(run_id, "bundle", out),
    )
    return list(map(accepted, actions))


@pytest.mark.parametrize("kind", COLLECTIONS)
def test_a_damaged_collection_is_read_or_refused(tmp_path, kind):
    files = COLLECTIONS[kind]
    first = tmp_path / "in" / next(iter(files))
    as_folder(files, first.parent)
    assert len(import_dataset(first, "whole").rows) == 6
    outcomes = []
    for seed in range(25):
        first.write_bytes(mangled(files[first.name], random.Random(seed)))
        outcomes.append(accepted(partial(import_dataset, first, str(seed))))
    assert not all(outcomes)
    assert len(vision_core.dataset_names()) == 3 + sum(outcomes)


def test_a_damaged_file_in_the_workspace_is_read_or_named(stored, home, tmp_path):
    run = open_run(RUN)
    workspace.write_array(
        run.folder / "step-5-validation.npy", run.dataset().labels[run.dataset().indices("validation")]
    )
    assert all(use(RUN, "shapes", tmp_path / "out"))
    refusals = 0
    for path in sorted([*home.glob("datasets/*/*"), *run.folder.glob("*.json"), *run.folder.glob("*.npy")]):
        whole = path.read_bytes()
        for seed in range(6):
            path.write_bytes(mangled_file(path.name, whole, random.Random(f"{path.name}{seed}")))
            refusals += not all(use(RUN, "shapes", tmp_path / "out"))
        path.write_bytes(whole)
    assert refusals > 20


def test_a_run_with_a_score_and_no_plan_is_damaged(stored):
    open_run(RUN).update(plan=None)
    with pytest.raises(DamagedError, match=r"run\.json"):
        vision_core.write_script(RUN, "unused")


def test_a_damaged_bundle_is_refused_or_works(stored, home, tmp_path):
    bundle = vision_core.export(RUN, "bundle", tmp_path / "whole").file
    with zipfile.ZipFile(bundle) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if name != "checkpoint.safetensors"}
    changes = [
        {name: mangled_file(name, members[name], random.Random(f"{name}{seed}"))}
        for name in members
        for seed in range(4)
    ]
    shutil.rmtree(home)
    not_numbers = {"model.safetensors": members["model.safetensors"][:-64] + b"\xff" * 64}
    assert not accepted(partial(vision_core.open_bundle, as_zip(members | not_numbers, bundle)))
    for change in [{}, *changes]:
        shutil.rmtree(home)
        if accepted(partial(vision_core.open_bundle, as_zip(members | change, bundle))):
            (listing,) = vision_core.list_runs()
            assert all(use(listing.run.id, listing.record.dataset, tmp_path / "out"))
        else:
            assert change and not vision_core.list_runs() and not any(home.glob("datasets/*"))


@pytest.mark.filterwarnings("ignore")
def test_damaged_weights_are_read_or_refused():
    torch.save({"weight": torch.ones(2, 3), "bias": torch.ones(2)}, file := io.BytesIO())
    files = (io.BytesIO(mangled(file.getvalue(), random.Random(seed))) for seed in range(100))
    assert {accepted(partial(read_state_dict, each)) for each in files} == {True, False}


def test_mistyped_layers_and_variations_are_read_or_refused():
    def layers(line):
        recipe = make_recipe(layers=line)
        assert make_recipe(layers=layers_as_text(recipe.layers)) == recipe

    def variations(line):
        sweep_recipes(read_variations([line]), 1, {})

    for read, line in (
        (layers, "conv 16 k5 p2 s2, pool 3/2, flatten, dense 64, dropout 0.5"),
        (variations, "learning-rate=0.1,0.25,auto"),
        (variations, "layers=flatten; flatten, dense 8"),
    ):
        lines = (mangled_line(line, random.Random(seed)) for seed in range(150))
        assert {accepted(partial(read, each)) for each in lines} == {True, False}


def idx_set(name, images, labels):
    return {f"{name}-images-idx3-ubyte": images, f"{name}-labels-idx1-ubyte": labels}


def tar_header(**fields):
    member = tarfile.TarInfo("a/x.png")
    for name, value in fields.items():
        setattr(member, name, value)
    return member.tobuf(tarfile.PAX_FORMAT if "pax_headers" in fields else tarfile.GNU_FORMAT)


ONE_PICTURE, ONE_LABEL = idx_bytes(np.ones((1, 2, 2), int)), idx_bytes(np.ones(1, int))
ZEROS = [
    gzip.compress(b"\0\0\x08" + head + bytes(200_000))
    for head in (struct.pack(">B3I", 3, 200_000, 1, 1), struct.pack(">BI", 1, 200_000))
]
TOO_MUCH = {
    "rows": (PICTURES | {"l.csv": TABLE + b"\n" * 2_000_000}, "2,000,000 rows"),
    "cells": (PICTURES | {"l.csv": TABLE + b"x\n" * 5000 + b"," * 5000}, "20,000,000 cells"),
    "label": (PICTURES | {"l.csv": TABLE + b"2.png," + b"x" * 256}, "255 characters"),
    "IDX sets": ({k: v for number in range(50) for k, v in idx_set(number, *ZEROS).items()}, "250,000 pictures"),
    "IDX picture": (idx_set("a", b"\0\0\x08\x03" + struct.pack(">3I", 1, 13_000, 13_000), ONE_LABEL), "150 megapixels"),
    "IDX labels": (idx_set("a", ONE_PICTURE, idx_bytes(np.full(1, np.nan), "f")), "whole numbers"),
    "pickle": ({"test_batch": b"\x80\x02}r\xff\xff\xff\x00."}, "damaged"),
    "tar name": (tar_header(type=b"L", size=2**60) + bytes(1024), "cut off"),
    "tar names": ((tar_header(type=b"L", size=1) + b"a" * 512) * 2000, "cut off"),
    "tar holes": (tar_header(pax_headers={"GNU.sparse.map": "x,y"}) + bytes(1024), "cut off"),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_a_small_file_that_asks_for_much_is_refused_in_little_memory(tmp_path, case):
    (content, words), path = TOO_MUCH[case], tmp_path / "in"
    path.write_bytes(content) if isinstance(content, bytes) else as_zip(content, path)
    tracemalloc.start()
    try:
        with pytest.raises(VisionLabError, match=words):
            import_dataset(path, "x")
        assert tracemalloc.get_traced_memory()[1] < 40 * 2**20
    finally:
        tracemalloc.stop()


def test_too_many_batches_or_files_are_refused_unread(bring, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PICTURES", 3)
    with pytest.raises(VisionLabError, match="can hold 3 pictures"):
        bring({f"data_batch_{number}": bytes(3073 * 2) for number in (1, 2)})
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    with pytest.raises(VisionLabError, match="can hold 3 files"):
        bring(PICTURES)


def test_frames_that_share_a_name_are_not_compared_with_every_row(bring, monkeypatch):
    compared, likeness = [], label_table._likeness
    monkeypatch.setattr(label_table, "_likeness", lambda *given: compared.append(given) or likeness(*given))
    files = class_files([f"film {number}/frames" for number in range(40)], 1)
    labels = {name: "ab"[number % 2] for number, name in enumerate(files)}
    table = "file,label\n" + "".join(f"D:/{name},{label}\n" for name, label in labels.items())
    assert {name: label for name, (label, _) in placed(bring(files | {"l.csv": table})).items()} == labels
    assert len(compared) <= len(files)


def test_a_column_of_parts_with_a_slip_in_it_is_not_dropped_in_silence(bring):
    dataset = bring(PICTURES | {"l.csv": "file,label,split\n0.png,a,train\n1.png,b,tset\n"})
    assert "'split' was not used, because 'tset' is not" in vision_core.summarise_dataset(dataset)["notes"][0]


def test_numbered_classes_are_in_order_of_size(bring):
    assert bring(class_files(["10", "b", "2", "007", "A"], 1)).classes == ("2", "007", "10", "A", "b")


def test_any_name_stays_text_and_inside_the_workspace(tmp_path, stored, home):
    archive = as_zip(class_files("ab", 1), tmp_path / "in.zip")
    for name in NAMES:
        assert import_dataset(archive, name).name == name
        assert vision_core.rename_classes(name, {"a": name}).classes == (name, "b")
        open_run(RUN).rename(name)
        assert open_run(RUN).record().name == name
        assert not accepted(partial(open_run, name)) and not accepted(partial(vision_core.open_sweep, name))
    assert set(NAMES) <= set(vision_core.dataset_names())
    assert sorted(tmp_path.iterdir()) == [home, archive]
    assert all(set(path.name) <= set("abcdefghijklmnopqrstuvwxyz0123456789-") for path in home.glob("datasets/*"))
    assert import_dataset(archive, "a\x1b\0b").name == "a b"


@pytest.mark.parametrize("text", ["~nobody-at-all/x", "x" * 100_000, "a\0b", "a\n\udcff/b"], ids=range(4))
def test_text_that_names_nothing_is_refused_in_a_line(stored, tmp_path, text):
    for action in (
        partial(import_dataset, text, "x"),
        partial(import_dataset, tmp_path, "x", encoding=text),
        partial(vision_core.add_pictures, "shapes", text),
        partial(vision_core.open_bundle, text),
        partial(vision_core.load_model, text),
        partial(vision_core.load_weights, text, "shapes", "small-mlp"),
        partial(vision_core.export, RUN, "bundle", text),
        lambda: list(vision_core.predict(RUN, text)),
        partial(vision_core.train, text),
        partial(vision_core.train, "shapes", recipe=text),
        partial(vision_core.sweep, "shapes", {text: [1]}),
        partial(vision_core.sweep, "shapes", {"epochs": [1]}, repeats=10**5000),
    ):
        assert not accepted(action)


def test_the_longest_file_name_can_be_written(stored, tmp_path):
    assert zipfile.is_zipfile(vision_core.export(RUN, "bundle", tmp_path / ("x" * 255)).file)


def test_a_name_cannot_command_the_terminal(tmp_path):
    archive = as_zip(class_files(["\x1b]0;title\x07", "b"], 1), tmp_path / "in.zip")
    printed = CliRunner().invoke(cli.app, ["import", str(archive), "--name", "x"]).output
    assert "?]0;title?" in printed and "\x1b" not in printed


def no_room(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_failed_or_killed_edit_leaves_nothing_behind(stored, tmp_path, monkeypatch):
    folder, archive = open_dataset("shapes").folder, as_zip(class_files("ab", 2, seed=5), tmp_path / "in.zip")
    before = set(folder.iterdir())
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(workspace, "write_array", no_room)
        vision_core.add_pictures("shapes", archive)
    assert set(folder.iterdir()) == before

    as_folder(dict.fromkeys(["pixels-4.npy", "receipt-4.json", ".receipt-4.json.draft"], b"half"), folder)
    vision_core.undo("shapes")
    assert {path.name for path in set(folder.iterdir()) - before} == {"version-4.json", "version-4.npy"}


def test_a_killed_deletion_is_finished_by_the_next(stored, home, monkeypatch):
    first, second = (listing.run for listing in vision_core.list_runs())
    with monkeypatch.context() as patch, suppress(OSError):
        patch.setattr(shutil, "rmtree", no_room)
        first.delete()
    assert len(list((home / "runs").iterdir())) == 2
    second.delete()
    assert list((home / "runs").iterdir()) == []


def test_on_a_full_disk_a_class_opens_and_a_newcomer_is_told(monkeypatch):
    Door()
    with monkeypatch.context() as patch:
        patch.setattr(workspace, "write_file", no_room)
        door = Door()
        with pytest.raises(VisionLabError, match="disk is full"):
            door.admit("Ada", door.passcode, "tablet")
    assert door.holder(door.admit("Ada", door.passcode, "tablet")) == "Ada #1"
