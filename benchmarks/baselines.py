"""What Vision Lab is timed against: the tutorials' plain loop, and the train_mnist_fast recipe."""

import time

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader
from torchvision import transforms

from vision_core import Dataset
from vision_core.data.pictures import as_image
from vision_core.models.layer_code import network_code
from vision_core.training.recipe import Recipe
from vision_core.training.textbook import TEXTBOOK, textbook_blueprint


class Pictures(torch.utils.data.Dataset):
    """As torchvision's MNIST and CIFAR10 classes serve them: from an array in memory, through PIL."""

    def __init__(self, dataset: Dataset, indices: np.ndarray, transform: transforms.Compose) -> None:
        self.pixels, self.labels, self.transform = (
            dataset.pictures(indices),
            dataset.labels[indices].tolist(),
            transform,
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, place: int) -> tuple[torch.Tensor, int]:
        return self.transform(as_image(self.pixels[place])), self.labels[place]


def plain_loop(
    recipe: str, dataset: Dataset, train: np.ndarray, epochs: int, device: str = "cpu"
) -> tuple[float, float]:
    """Test accuracy and seconds."""
    book, blueprint = TEXTBOOK[recipe], textbook_blueprint(Recipe(recipe=recipe), dataset)
    size = blueprint.preprocessing
    steps = [transforms.Resize((size.height, size.width))] * bool(book.side) + [transforms.ToTensor()]
    transform = transforms.Compose(steps + [transforms.Normalize(size.mean, size.deviation)] * any(size.mean))
    exec(network_code(blueprint.layers, blueprint.layer_input, "subclass"), source := {"torch": torch, "nn": nn})
    torch.manual_seed(0)

    began = time.perf_counter()
    batches = DataLoader(Pictures(dataset, train, transform), book.batch_size, shuffle=True)
    tests = DataLoader(Pictures(dataset, dataset.indices("test"), transform), book.batch_size)
    model, criterion = source["Network"]().to(device), nn.CrossEntropyLoss()
    if book.optimizer == "adam":
        optimizer = torch.optim.Adam(model.parameters(), book.learning_rate)
    else:
        optimizer = torch.optim.SGD(
            model.parameters(), book.learning_rate, book.momentum, weight_decay=book.weight_decay
        )
    for _ in range(epochs):
        model.train()
        for pictures, labels in batches:
            loss = criterion(model(pictures.to(device)), labels.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            loss.item()
        accuracy = _accuracy(model, tests, device)
    return accuracy, time.perf_counter() - began


def mnist_fast(dataset: Dataset, train: np.ndarray) -> tuple[float, float]:
    """Test accuracy and seconds of the recipe as its authors describe it: one cycle, one epoch, data as one tensor."""

    def batches(indices: np.ndarray) -> list[tuple[torch.Tensor, torch.Tensor]]:
        pictures = (torch.from_numpy(dataset.pictures(indices)).view(-1, 1, 28, 28) / 255 - 0.1307) / 0.3081
        return list(zip(pictures.split(256), torch.from_numpy(dataset.labels[indices]).split(256), strict=True))

    torch.manual_seed(0)
    began = time.perf_counter()
    shuffled = batches(np.random.default_rng(0).permutation(train))
    model = nn.Sequential(
        *(nn.Conv2d(1, 24, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Conv2d(24, 32, 3), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(800, 256), nn.ReLU(), nn.Linear(256, 10)),
    )
    optimizer = torch.optim.Adam(model.parameters(), betas=(0.7, 0.9))
    cycle = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, len(shuffled), cycle_momentum=False)
    for pictures, labels in shuffled:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(pictures), labels).backward()
        optimizer.step()
        cycle.step()
    return _accuracy(model, batches(dataset.indices("test"))), time.perf_counter() - began


@torch.no_grad()
def _accuracy(model: nn.Module, batches: DataLoader | list, device: str = "cpu") -> float:
    model.eval()
    right = [model(pictures.to(device)).argmax(1).cpu() == labels for pictures, labels in batches]
    return torch.cat(right).float().mean().item()
