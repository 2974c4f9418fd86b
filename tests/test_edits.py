import numpy as np
import pytest
from made_up import as_folder, class_files, encoded, photo, placed
from PIL import Image

import vision_core
from vision_core import VisionLabError, add_pictures, open_dataset, relabel, remove_pictures, rename_classes, undo


@pytest.fixture
def pets(tmp_path):
    return vision_core.import_dataset(as_folder(class_files(["cat", "dog", "fox"], 20), tmp_path / "pets"), "pets")


def counts(dataset):
    return dict(zip(dataset.classes, dataset.class_counts().tolist(), strict=True))


def test_edits_make_versions_and_undo_walks_back_through_them(pets, tmp_path):
    history = [
        pets,
        relabel("pets", pets.ids[:3], "dog"),
        remove_pictures("pets", pets.ids[-5:]),
        rename_classes("pets", {"cat": "<b>Kitten</b>"}),
        rename_classes("pets", {"fox": "dog"}),
        add_pictures("pets", as_folder(class_files(["dog", "owl"], 10, seed=1), tmp_path / "more")),
    ]
    assert counts(history[2]) == {"cat": 17, "dog": 23, "fox": 15}
    assert counts(open_dataset("pets")) == {"<b>Kitten</b>": 17, "dog": 48, "owl": 10}
    assert [dataset.info.change for dataset in history[1:]] == [
        "Relabelled 3 pictures as dog",
        "Removed 5 pictures",
        "Renamed cat to <b>Kitten</b>",
        "Merged fox into dog",
        "Added 20 pictures",
    ]
    for earlier in reversed(history[:-1]):
        assert placed(undo("pets")) == placed(earlier)
    with pytest.raises(VisionLabError, match="no edit to undo"):
        undo("pets")


def test_an_earlier_run_keeps_its_pictures_and_labels(pets):
    run = vision_core.train("pets", epochs=2)
    before = vision_core.summarise(run)
    relabel("pets", pets.ids[pets.indices("test")], "fox")
    remove_pictures("pets", pets.ids[pets.indices(label=0)])
    assert open_dataset("pets").classes == ("dog", "fox")
    assert vision_core.summarise(run) == before
    assert np.array_equal(run.dataset().pictures(pets.indices()), pets.pictures(pets.indices()))
    assert vision_core.repeat(run.id).record().dataset_version == 1
    assert vision_core.train("pets", epochs=1).record().dataset_version == 3


def test_added_pictures_move_no_old_one_and_follow_their_copies(pets, tmp_path):
    before = placed(pets)
    copies = {
        f"{name[:3].title()}/copy {name[4:]}": encoded(
            Image.open(tmp_path / "pets" / name), "JPEG", quality=98, subsampling=0
        )
        for name in before
    }
    fresh = {f"owl/{number}.jpg": encoded(photo(5, number, (90, 60)), "JPEG") for number in range(20)}
    dataset = add_pictures("pets", as_folder(copies | fresh, tmp_path / "more"))
    after = placed(dataset)
    assert {name: after[name] for name in before} == before
    assert all(after[f"{name[:3].title()}/copy {name[4:]}"] == place for name, place in before.items())
    assert [dataset.class_counts(part)[3] for part in ("train", "validation", "test")] == [15, 2, 3]
    assert dataset.pictures(dataset.indices()).shape == (140, 24, 24, 3)


def test_one_class_folder_or_one_part_can_be_added_but_nothing_twice(pets, tmp_path):
    with pytest.raises(VisionLabError, match="already in"):
        add_pictures("pets", tmp_path / "pets")
    as_folder(class_files(["dog"], 4, seed=1), tmp_path / "pets")
    assert counts(add_pictures("pets", tmp_path / "pets" / "dog"))["dog"] == 24
    more = as_folder(class_files(["test/cat", "test/dog"], 5, seed=2), tmp_path / "more")
    assert add_pictures("pets", more).class_counts("test")[0] == pets.class_counts("test")[0] + 5


def test_bad_edits_change_nothing(pets):
    for edit, words in (
        (lambda: remove_pictures("pets", pets.ids), "no pictures"),
        (lambda: relabel("pets", [7], "cat"), "no longer"),
        (lambda: rename_classes("pets", {"cow": "x"}), "no class called"),
        (lambda: rename_classes("pets", {"cat": " "}), "Give the class a name"),
    ):
        with pytest.raises(VisionLabError, match=words):
            edit()
    assert relabel("pets", pets.ids[:1], "cat").version == 1


def test_deleting_a_dataset_takes_its_runs_and_no_others(pets, small):
    _, kept = (vision_core.train(name, epochs=1) for name in ("pets", small))
    vision_core.delete_dataset("pets")
    assert [listing.run for listing in vision_core.list_runs()] == [kept]
    assert "pets" not in vision_core.dataset_names()
