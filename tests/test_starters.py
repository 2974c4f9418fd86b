import pytest

from vision_core import VisionLabError, dataset_names, open_dataset
from vision_core.data.catalog import STARTER_FOLDER, STARTERS
from vision_core.data.copies import copy_groups, fingerprints
from vision_core.data.dataset import PARTS


@pytest.mark.parametrize("name", STARTERS)
def test_a_starter_is_balanced_and_keeps_copies_on_one_side(name):
    dataset = open_dataset(name)
    assert dataset.shape == (28, 28, 1)
    assert [dataset.class_counts(part).tolist() for part in PARTS] == [[900] * 10, [100] * 10, [200] * 10]
    assert "sample" in dataset.info.description
    groups = copy_groups(fingerprints(dataset.pictures(dataset.indices())), dataset.labels, area=28 * 28)
    train, validation, test = (set(groups[dataset.indices(part)]) for part in PARTS)
    assert not (train & validation or train & test or validation & test)


def test_the_starters_weigh_under_8_mb():
    assert 0 < sum(path.stat().st_size for path in STARTER_FOLDER.iterdir()) < 8_000_000


def test_the_showcase_takes_the_classes_in_turn():
    dataset = open_dataset("mnist-starter")
    shown = dataset.showcase("validation", 12)
    assert dataset.labels[shown].tolist() == [*range(10), 0, 1]
    assert set(shown) <= set(dataset.indices("validation"))


def test_datasets_are_found_by_name(small):
    assert dataset_names() == ["fashion-starter", "mnist-starter", small]
    with pytest.raises(VisionLabError, match=r"no dataset called '\.\./runs'"):
        open_dataset("../runs")
