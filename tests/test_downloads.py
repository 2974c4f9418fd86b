"""The classic datasets, from servers on loopback."""

import gzip
import hashlib
import socket

import huggingface_hub.constants
import numpy as np
import pytest
from made_up import as_folder, as_tar, skipped
from mirror import hub_files, parquet, serving
from test_packed_sets import idx_bytes, python_2_batch
from torchvision import datasets

from vision_core import VisionLabError, dataset_names, import_dataset, open_dataset, train
from vision_core.data import fetching
from vision_core.data.classics import CIFAR, CLASSICS, FASHION, MNIST
from vision_core.data.downloads import download_classic, official_files
from vision_core.data.jobs import Cancelled


def point_at(url, monkeypatch):
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(datasets.CIFAR10, "url", f"{url}/cifar-10-python.tar.gz")
    for source in (datasets.MNIST, datasets.FashionMNIST):
        monkeypatch.setattr(source, "mirrors", [f"{url}/"])


@pytest.fixture
def server(monkeypatch):
    with serving() as running:
        point_at(running.url, monkeypatch)
        yield running


def sample(classic):
    return np.random.default_rng(0).integers(0, 256, (300, *classic.shape), dtype=np.uint8), np.arange(300) % 10


def serve_official(server, classic, monkeypatch, tmp_path):
    pixels, labels = sample(classic)
    parts = slice(200), slice(200, 300)
    if classic is CIFAR:
        batches = [python_2_batch(pixels[part].transpose(0, 3, 1, 2), labels[part].tolist()) for part in parts]
        archive = as_tar(dict(zip(("c/data_batch_1", "c/test_batch"), batches, strict=True)), tmp_path / "c.tgz")
        server.files["/cifar-10-python.tar.gz"] = archive.read_bytes()
        monkeypatch.setattr(datasets.CIFAR10, "tgz_md5", hashlib.md5(archive.read_bytes()).hexdigest())
        return
    source = getattr(datasets, classic.torchvision_class)
    contents = [gzip.compress(idx_bytes(values[part])) for part in parts for values in (pixels[..., 0], labels)]
    files = dict(zip((name for name, _ in source.resources), contents, strict=True))
    server.files |= {f"/{name}": content for name, content in files.items()}
    monkeypatch.setattr(source, "resources", [(name, hashlib.md5(files[name]).hexdigest()) for name in files])


def nothing_is_left(home):
    return dataset_names()[2:] == [] and not list(home.glob("scratch/*"))


def test_the_official_addresses_are_torchvisions():
    assert [len(official_files(classic)) for classic in CLASSICS.values()] == [4, 4, 1]
    assert official_files(CIFAR)[0][0] == "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz"


@pytest.mark.parametrize("source", ["hub", "official"])
@pytest.mark.parametrize("classic", CLASSICS.values(), ids=CLASSICS)
def test_a_classic_arrives_from_either_source_with_progress(server, monkeypatch, tmp_path, classic, source):
    pixels, labels = sample(classic)
    if source == "hub":
        spelled = [name.replace("-", " - ") for name in classic.classes]
        server.files = hub_files(classic, pixels, labels, spelled, "img" if classic is CIFAR else "image")
    else:
        serve_official(server, classic, monkeypatch, tmp_path)
    reports = []
    dataset = download_classic(classic, lambda *report: reports.append(report))
    test = dataset.indices("test")
    assert (dataset.name, dataset.classes, dataset.info.credit) == (classic.name, classic.classes, classic.credit)
    assert dataset.info.never_mirror == (classic is MNIST)
    assert np.array_equal(dataset.pictures(test), pixels[200:])
    assert np.array_equal(dataset.labels[test], labels[200:])
    assert len(dataset.indices("train")) + len(dataset.indices("validation")) == 200
    assert any(what.startswith("Downloading") and done == total > 1000 for what, done, total in reports)

    server.files = {}
    assert download_classic(classic, None).is_like(dataset)


@pytest.mark.parametrize("spoil", [lambda content: content[::-1], lambda content: content[:100]])
def test_a_spoiled_download_leaves_nothing_and_says_what_to_fetch(server, monkeypatch, tmp_path, home, spoil):
    serve_official(server, MNIST, monkeypatch, tmp_path)
    server.spoil = spoil
    with pytest.raises(VisionLabError, match=r"ylecun/mnist.*t10k-labels-idx1-ubyte.gz.*Data page.*--name mnist"):
        download_classic(MNIST, lambda *_: None)
    assert nothing_is_left(home)
    with pytest.raises(VisionLabError, match="not been downloaded"):
        open_dataset("mnist")


def test_a_server_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(fetching, "ANSWER_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        point_at(f"http://127.0.0.1:{silent.getsockname()[1]}", monkeypatch)
        with pytest.raises(VisionLabError, match=r"cifar-10-python\.tar\.gz"):
            download_classic(CIFAR, lambda *_: None)


def test_a_cancelled_download_leaves_nothing(server, home):
    def cancel(_, done, total):
        if done:
            raise Cancelled

    server.files = hub_files(FASHION, *sample(FASHION), FASHION.classes)
    with pytest.raises(Cancelled):
        download_classic(FASHION, cancel)
    assert nothing_is_left(home)


def test_training_on_a_classic_downloads_it_first(server):
    server.files = hub_files(MNIST, *sample(MNIST), MNIST.classes)
    with pytest.raises(VisionLabError, match="epochs should be"):
        train("mnist", epochs=0)
    assert "mnist" not in dataset_names()
    assert train("mnist", recipe="small-mlp", epochs=1).scores().count == 100
    # With its usage reports on, the hub would be told of torch too.
    assert all("hf_hub/" in agent and "torch/" not in agent for agent in server.agents)


def test_named_parquet_labels_are_in_the_order_of_the_alphabet(tmp_path):
    files = {"train.parquet": parquet(sample(MNIST)[0], ["zebra", "ox", "cat"] * 100)}
    assert import_dataset(as_folder(files, tmp_path / "files"), "named").classes == ("cat", "ox", "zebra")


def test_parquet_files_fetched_by_hand_import(tmp_path):
    pixels, labels = sample(MNIST)
    labels[5] = -1
    files = {
        "train-00000-of-00001.parquet": parquet(pixels[:200], labels[:200]),
        "test-00000-of-00001 (1).parquet": parquet(pixels[200:], labels[200:]),
    }
    folder = as_folder(files, tmp_path / "files")
    dataset = import_dataset(folder / "train-00000-of-00001.parquet", "mnist")
    assert (dataset.classes, len(dataset.indices("test"))) == (MNIST.classes, 100)
    assert skipped(dataset) == {"train-00000-of-00001/000005": "has no label"}

    for content, message in ((b"PAR1", "damaged or cut off"), (parquet(pixels, labels, column="x"), "image or img")):
        (folder / "train-00000-of-00001.parquet").write_bytes(content)
        with pytest.raises(VisionLabError, match=message):
            import_dataset(folder, "again")
