"""The three datasets of the tutorials, and how to know one whatever it was imported as."""

import hashlib
from dataclasses import dataclass

from vision_core.data.dataset import Dataset

TEST_PICTURES = 10_000


@dataclass(frozen=True)
class Classic:
    name: str
    title: str
    about: str
    credit: str
    classes: tuple[str, ...]
    shape: tuple[int, int, int]
    pictures: int
    megabytes: int
    repository: str  # on Hugging Face
    folder: str  # there, of the Parquet files
    torchvision_class: str
    test_digest: str | None  # see `_digest`


MNIST = Classic(
    name="mnist",
    title="MNIST",
    about="70,000 handwritten digits.",
    credit="Published by Yann LeCun, Corinna Cortes and Christopher Burges; CC BY-SA 3.0.",
    classes=tuple("0123456789"),
    shape=(28, 28, 1),
    pictures=70_000,
    megabytes=18,
    repository="ylecun/mnist",
    folder="mnist",
    torchvision_class="MNIST",
    test_digest="dac1794c13ce10e1",
)
FASHION = Classic(
    name="fashion-mnist",
    title="Fashion-MNIST",
    about="70,000 pictures of clothes and shoes.",
    credit="Published by Zalando SE under the MIT licence.",
    classes=("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
    shape=(28, 28, 1),
    pictures=70_000,
    megabytes=36,
    repository="zalando-datasets/fashion_mnist",
    folder="fashion_mnist",
    torchvision_class="FashionMNIST",
    test_digest="60295cb1d44ed3db",
)
CIFAR = Classic(
    name="cifar-10",
    title="CIFAR-10",
    about="60,000 tiny colour photos of animals and vehicles.",
    credit="Published by Alex Krizhevsky, 2009.",
    classes=("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"),
    shape=(32, 32, 3),
    pictures=60_000,
    megabytes=144,
    repository="uoft-cs/cifar10",
    folder="plain_text",
    torchvision_class="CIFAR10",
    test_digest=None,  # copies in JPEG are common, so it is known by its classes and counts
)
CLASSICS = {classic.name: classic for classic in (MNIST, FASHION, CIFAR)}


def recognise(dataset: Dataset) -> Classic | None:
    """The classic that this is, whole and unedited."""
    for classic in CLASSICS.values():
        if (dataset.shape, len(dataset.rows)) != (classic.shape, classic.pictures):
            continue
        if len(dataset.indices("test")) != TEST_PICTURES or len(dataset.classes) != len(classic.classes):
            continue
        same = _digest(dataset) == classic.test_digest if classic.test_digest else dataset.classes == classic.classes
        if same and not dataset.info.change:
            return classic
    return None


def _digest(dataset: Dataset) -> str:
    """Of each class's test pictures added up, so that neither their order nor the classes' names matter."""
    sums = (
        dataset.pictures(dataset.indices("test", label)).sum(axis=0, dtype="<u4").tobytes()
        for label in range(len(dataset.classes))
    )
    return hashlib.sha256(b"".join(sorted(sums))).hexdigest()[:16]
