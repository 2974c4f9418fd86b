"""Collections as people really bring them."""

import io
import os
import subprocess
import sys
import unicodedata
from types import SimpleNamespace

import numpy as np
import pytest
from made_up import as_folder, as_legacy_zip, as_tar, as_zip, class_files, encoded, photo, placed, skipped

import vision_core
from vision_core import VisionLabError, dataset_names, import_dataset, summarise_dataset
from vision_core.data import limits
from vision_core.data.checks import findings
from vision_core.data.dataset import ASIDE, TEST, TRAIN, VALIDATION
from vision_core.data.names import mend
from vision_core.data.survey import survey_source

FLAT = {f"images/p{number}.png": encoded(photo(0, number)) for number in range(6)}


def kinds(dataset):
    return [finding.kind for finding in findings(dataset)]


def test_a_folder_a_zip_and_a_tar_give_the_same_dataset(tmp_path):
    files = class_files(["cat", "dog"], 70) | class_files(["fox"], 70, size=(40, 30), seed=1)
    backwards = {f"./{name}": files[name] for name in reversed(files)}
    sources = (
        as_folder(files, tmp_path / "folder"),
        as_zip(files, tmp_path / "a.zip"),
        as_tar(backwards, tmp_path / "a.tgz"),
    )
    first, *others = (import_dataset(source, source.name) for source in sources)
    assert first.class_counts().tolist() == [70, 70, 70]
    for other in others:
        assert placed(other) == placed(first)
        assert np.array_equal(other.pictures(other.indices()), first.pictures(first.indices()))
    assert {path.relative_to(sources[0]).as_posix(): path.read_bytes() for path in sources[0].glob("*/*")} == files


def test_each_picture_keeps_its_own_label_and_pixels(bring):
    dataset = bring(dict(reversed(class_files(["cat", "dog"], 80).items())))
    for name, picture, label in zip(placed(dataset), dataset.pictures(dataset.indices()), dataset.labels, strict=True):
        assert name.startswith(dataset.classes[label])
        assert np.array_equal(picture, photo(label, int(name[4:-4])))


@pytest.mark.parametrize(
    ("folders", "classes"),
    [
        (["a/b/c/cat", "a/b/c/dog"], ["cat", "dog"]),
        (["cat/2021/june", "cat/2022", "dog"], ["cat", "dog"]),
        (["cat/one", "dog/one"], ["cat", "dog"]),
        (["train/cat", "train/dog"], ["cat", "dog"]),
        (["bus", "car", "train"], ["bus", "car", "train"]),
        (["car", "train/steam", "train/diesel"], ["car", "train"]),
        (["wrapper/cat"], ["cat"]),
        (["toy_train/red", "toy_train/blue", "steam_train/old", "car"], ["car", "steam_train", "toy_train"]),
        (["valid", "not_valid"], ["not_valid", "valid"]),
        ([".22 cal", ".45 cal"], [".22 cal", ".45 cal"]),
        (["猫", "two words", "1", "<b>x<b>", "**x**", "=A1"], ["**x**", "1", "<b>x<b>", "=A1", "two words", "猫"]),
        ([unicodedata.normalize("NFD", "café"), "tea"], ["café", "tea"]),
        (["../../cat", "../../dog"], ["cat", "dog"]),
    ],
)
def test_classes_are_the_folder_names(bring, folders, classes):
    dataset = bring(class_files(folders, 4))
    assert (list(dataset.classes), len(dataset.rows)) == (classes, 4 * len(folders))


def test_a_zip_with_backslashes_has_folders(bring):
    files = {name.replace("/", "\\"): content for name, content in class_files(["cat", "dog"], 4).items()}
    assert bring(files).classes == ("cat", "dog")


@pytest.mark.parametrize(
    "names",
    [
        ("train", "val", "test"),
        ("Training", "VALID", "Testing"),
        ("train_0", "Validation", "TEST"),
        ("train", "eval", "test_set"),
    ],
)
@pytest.mark.parametrize("pattern", ["data/{part}/{label}", "{part}/{part}/{label}", "{label}/{part}"])
def test_given_parts_are_kept(bring, names, pattern):
    folders = {
        pattern.format(part=name, label=label): (label, part) for part, name in enumerate(names) for label in "ab"
    }
    dataset = bring(class_files(folders, 5))
    assert placed(dataset) == {
        f"{folder}/{number}.png": place for folder, place in folders.items() for number in range(5)
    }


@pytest.mark.parametrize(
    ("folders", "tested"),
    [
        (["pets_train/a", "pets_train/b", "pets_test/a", "pets_test/b"], ["pets_test/a", "pets_test/b"]),
        (["a", "b", "test/a", "test/b"], ["test/a", "test/b"]),
        (["a/train", "a/test", "b"], ["a/test", "b"]),
        (["train/a", "train/b", "unlabeled"], ["train/a", "train/b"]),
        (["a", "b", "test"], ["a", "b"]),
    ],
)
def test_a_part_never_becomes_a_class(bring, folders, tested):
    dataset = bring(class_files(folders, 8))
    assert dataset.classes == ("a", "b")
    assert sorted({name.rpartition("/")[0] for name, (_, part) in placed(dataset).items() if part == TEST}) == tested


def test_a_class_absent_from_a_part_shifts_no_label(bring):
    dataset = bring(class_files(["train/a", "train/b", "train/c", "val/B", "val/c", "test/c/deep"], 6))
    assert [dataset.class_counts(part).tolist() for part in ("train", "validation", "test")] == [
        [6, 6, 6],
        [0, 6, 6],
        [0, 0, 6],
    ]
    assert [score.accuracy for score in vision_core.train(dataset.name, epochs=1).scores().per_class][:2] == [
        None,
        None,
    ]


@pytest.mark.parametrize("folder", ["test", "test/unknown"])
def test_an_unlabelled_test_folder_is_reported_and_a_test_part_is_carved(bring, folder):
    dataset = bring(class_files(["train/a", "train/b", folder], 20))
    assert dataset.classes == ("a", "b")
    assert dataset.class_counts("test").tolist() == [3, 3]
    assert [reason[:10] for reason in skipped(dataset).values()] == ["unlabelled"] * 20


def test_junk_is_ignored_and_bad_files_are_named(bring):
    files = class_files(["set/a", "set/b"], 5)
    picture = encoded(photo(0, 99), "JPEG")
    junk = [
        "__MACOSX/set/a/._0.png",
        "set/a/._0.png",
        "set/.DS_Store",
        "set/a/Thumbs.db",
        "set/.ipynb_checkpoints/x.jpg",
    ]
    bad = {"set/a/cut.jpg": picture[:-200], "set/a/empty.png": b"", "set/c/page.jpg": b"<html>", "README.md": b"# Hi"}
    odd = {name: encoded(photo(0, len(name)), "JPEG") for name in ("set/a/LOUD.JPG", "set/a/bare", "set/b/wrong.txt")}
    dataset = bring(files | dict.fromkeys(junk, picture) | bad | odd | {"cover.jpg": picture})
    assert dataset.classes == ("a", "b")
    assert placed(dataset).keys() == files.keys() | odd.keys()
    assert skipped(dataset) == {
        "README.md": "not a picture",
        "cover.jpg": "unlabelled: not in the folder of a class",
        "set/a/cut.jpg": "damaged or cut off",
        "set/a/empty.png": "empty",
        "set/c/page.jpg": "not a picture",
    }


def test_grey_sets_stay_grey_and_one_colour_picture_keeps_its_colour(bring):
    files = {f"{number % 2}/{number:03}.png": encoded(photo(0, number).convert("L")) for number in range(300)}
    grey = bring(files)
    assert grey.shape == (24, 24, 1)
    assert np.array_equal(grey.pictures(grey.indices()[-1:])[0, ..., 0], photo(0, 299).convert("L"))
    mixed = bring(files | {"1/z.png": encoded(photo(1, 0).convert("P"))})
    assert mixed.shape == (24, 24, 3)
    assert summarise_dataset(mixed)["repaired"] == [{"file": "1/z.png", "reason": "colours converted"}]


@pytest.mark.parametrize(
    ("encoding", "names"), [("cp932", ["猫", "表"]), ("cp850", ["Bär", "Bör"]), ("cp866", ["кот", "пёс"])]
)
def test_names_in_a_legacy_code_page_stay_apart_and_can_be_mended(tmp_path, encoding, names):
    archive = as_legacy_zip(class_files(names, 4), tmp_path / "old.zip", encoding)
    dataset = import_dataset(archive, "old")
    assert "garbled" in summarise_dataset(dataset)["notes"][0]
    assert sorted(mend(name, encoding) for name in dataset.classes) == names
    assert list(import_dataset(archive, "told", encoding=encoding).classes) == names


def test_a_zip_from_macos_needs_no_mending(tmp_path):
    dataset = import_dataset(as_legacy_zip(class_files(["Bär", "猫"], 4), tmp_path / "mac.zip", "utf-8"), "mac")
    assert (dataset.classes, summarise_dataset(dataset)["notes"]) == (("Bär", "猫"), [])


def test_copies_are_reported_and_never_both_learned_and_scored(bring):
    files = class_files(["train/a", "train/b", "test/a", "test/b"], 10, size=(80, 80))
    files["train/a/twice.png"] = files["train/a/0.png"]
    files["train/b/misfiled.png"] = files["train/a/1.png"]
    files["train/a/leak.jpg"] = encoded(photo(2, 0, (80, 80)).resize((160, 160)), "JPEG", quality=60)
    dataset = bring(files)
    places = placed(dataset)
    assert sorted(summarise_dataset(dataset)["duplicates"]) == [
        ["test/a/0.png", "train/a/leak.jpg"],
        ["train/a/0.png", "train/a/twice.png"],
        ["train/a/1.png", "train/b/misfiled.png"],
    ]
    assert (places["test/a/0.png"][1], places["train/a/leak.jpg"][1]) == (TEST, ASIDE)
    assert places["train/a/0.png"] == places["train/a/twice.png"]
    assert places["train/a/1.png"][1] == places["train/b/misfiled.png"][1] == TRAIN
    freed = vision_core.remove_pictures(dataset.name, {dataset.ids[list(places).index("test/a/0.png")]})
    assert placed(freed)["train/a/leak.jpg"][1] == TRAIN
    assert [(finding.kind, len(finding.pictures)) for finding in findings(dataset)] == [
        ("conflict", 2),
        ("leak", 2),
        ("copies", 2),
    ]


def test_a_burst_stays_on_one_side(bring):
    files = {
        f"{label}/{scene}-{frame}.jpg": encoded(
            photo(kind, scene, (100, 100)).rotate(frame / 10), "JPEG", quality=70 + frame
        )
        for kind, label in enumerate("ab")
        for scene in range(6)
        for frame in range(25)
    }
    dataset = bring(files | {"b/misfiled.jpg": encoded(photo(0, 0, (100, 100)), "JPEG", quality=50)})
    assert kinds(dataset) == ["conflict", "copies"]
    sides = {(name.partition("-")[0], part) for name, (_, part) in placed(dataset).items() if "-" in name}
    assert len(sides) == 12
    assert {part for _, part in sides} == {TRAIN, VALIDATION, TEST}


def test_what_cannot_train_is_explained_with_what_to_add(bring):
    with pytest.raises(VisionLabError, match=r"only one class.*other class"):
        vision_core.train(bring(class_files(["cat"], 9)).name)
    with pytest.raises(VisionLabError, match="at least 3 different"):
        vision_core.train(bring(class_files(["cat", "dog"], 2)).name)
    assert vision_core.list_runs() == []
    with pytest.raises(VisionLabError, match="No pictures were found"):
        bring({"a/notes.txt": b"x"})
    with pytest.raises(VisionLabError, match="no labels"):
        bring({"a.png": FLAT["images/p0.png"]})

    assert kinds(bring(class_files(["a", "b"], 10))) == []
    assert kinds(bring(class_files(["a", "b"], 10) | class_files(["c"], 2, seed=1))) == ["tiny", "uneven"]


@pytest.mark.parametrize("pack", [as_zip, as_tar])
def test_a_cut_off_archive_is_refused(tmp_path, pack):
    archive = pack(class_files(["a", "b"], 20), tmp_path / "archive")
    archive.write_bytes(archive.read_bytes()[:-3000])
    with pytest.raises(VisionLabError, match="cut off"):
        import_dataset(archive, "cut")


def test_several_uploaded_archives_stand_like_folders(tmp_path):
    uploads = [(f"{name}.zip", io.BytesIO(as_zip(FLAT, tmp_path / "a.zip").read_bytes())) for name in ("cats", "dogs")]
    assert survey_source(uploads).classes == ("cats", "dogs")


@pytest.mark.skipif(os.name == "nt", reason="links need special rights on Windows")
def test_links_are_followed_but_not_in_circles(tmp_path):
    folder = as_folder(class_files(["a", "b"], 3), tmp_path / "set")
    (folder / "a" / "up").symlink_to(folder)
    (folder / "c").symlink_to(as_folder(FLAT, tmp_path / "elsewhere"))
    assert import_dataset(folder, "links").class_counts().tolist() == [3, 3, 6]


def test_input_past_a_limit_is_refused_before_any_decoding(bring, monkeypatch):
    events = []
    with pytest.raises(VisionLabError, match="1,000 classes"):
        bring({f"{number}/a.png": b"" for number in range(1001)}, on_progress=events.append)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(VisionLabError, match="MB of disk"):
        bring(class_files("ab", 5), on_progress=events.append)
    monkeypatch.setattr(limits, "MAX_PICTURES", 9)
    with pytest.raises(VisionLabError, match="can hold 9 pictures"):
        bring(class_files("ab", 5), on_progress=events.append)
    assert events == []


def test_a_cancelled_or_killed_import_leaves_nothing(tmp_path, home):
    def cancel(_):
        raise KeyboardInterrupt

    folder = as_folder(class_files("ab", 5), tmp_path / "set")
    with pytest.raises(KeyboardInterrupt):
        import_dataset(folder, "mine", on_progress=cancel)
    assert list(home.rglob("*.npy")) == []

    script = """
import os, sys, vision_core
vision_core.import_dataset(sys.argv[1], "mine", on_progress=lambda _: os._exit(9))
"""
    assert subprocess.run([sys.executable, "-c", script, folder]).returncode == 9
    assert "mine" not in dataset_names()
    import_dataset(folder, "mine")
    assert list((home / "scratch").iterdir()) == []


@pytest.mark.parametrize("name", ["../x", "CON", "a/b", "Ünï 猫", ".", "<b>x</b>"])
def test_any_name_stays_inside_the_workspace_and_is_never_overwritten(tmp_path, home, name):
    folder = as_folder(class_files("ab", 3), tmp_path / "set")
    assert import_dataset(folder, name).folder.parent == home / "datasets"
    assert name in dataset_names()
    with pytest.raises(VisionLabError, match="already a dataset"):
        import_dataset(folder, name)
