"""The classifiers of the classic PyTorch tutorials, each with its own optimizer, batch size and scaling."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from vision_core.data.dataset import Dataset
from vision_core.models.blueprint import Blueprint
from vision_core.models.layer_checks import first_fault
from vision_core.models.layers import Dense, Layer
from vision_core.models.notation import parse_layers
from vision_core.training.plan import Hardware, Plan, draft_plan
from vision_core.training.recipe import OptimizerName, Recipe, RecipeName
from vision_core.training.scratch import scratch_preprocessing

# PyTorch's own default, for an optimizer that the tutorial does not use.
USUAL_RATE = 0.001


@dataclass(frozen=True)
class Textbook:
    about: str
    written_for: str | None  # a classic dataset's name
    notation: str  # without the last layer, which has a unit for each class
    optimizer: OptimizerName = "adam"
    learning_rate: float = USUAL_RATE
    momentum: float = 0.0
    weight_decay: float = 0.0
    batch_size: int = 64
    epochs: int = 10
    mean: tuple[float, float, float] = (0, 0, 0)
    deviation: tuple[float, float, float] = (1, 1, 1)
    side: int | None = None  # of the square that every picture is stretched to

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        return parse_layers(self.notation)

    @property
    def least_side(self) -> int:
        return next(side for side in count(1) if first_fault(self.layers, (1, side, side)) is None)

    def rate_for(self, optimizer: OptimizerName) -> float:
        return self.learning_rate if optimizer == self.optimizer else USUAL_RATE


TEXTBOOK: dict[RecipeName, Textbook] = {
    "fashion-mlp": Textbook(
        "The usual first network: two dense layers that see the picture as one long row of pixels.",
        "fashion-mnist",
        "flatten, dense 512, relu, dense 512, relu",
        epochs=5,
    ),
    "fashion-cnn": Textbook(
        "A small convolutional network. It beats the dense one with a twelfth of the parameters.",
        "fashion-mnist",
        "conv 16 k5 p2, relu, pool 3/2, conv 32 k3 p2, relu, conv 64 k3 p1, relu, pool 3/2, flatten",
        epochs=5,
    ),
    "mnist-mlp": Textbook(
        "Three dense layers, trained slowly and steadily by plain gradient descent.",
        "mnist",
        "flatten, dense 512, relu, dense 256, relu, dense 128, relu",
        optimizer="sgd",
        learning_rate=0.01,
        weight_decay=0.0005,
        epochs=20,
    ),
    "mnist-cnn": Textbook(
        "The classic digit reader: two convolutions, then a wide dense layer with dropout.",
        "mnist",
        "conv 32 k5 p2, relu, pool 2, conv 64 k5 p2, relu, pool 2, flatten, dense 1024, relu, dropout 0.5",
        epochs=20,
    ),
    "sigmoid-mlp": Textbook(
        "One hidden layer with the sigmoid curve, as networks were built before ReLU.",
        "mnist",
        "flatten, dense 256, sigmoid",
    ),
    "small-mlp": Textbook(
        "Two narrow dense layers: about the smallest network that reads digits well.",
        "mnist",
        "flatten, dense 128, relu, dense 64, relu",
    ),
    "cifar-lenet": Textbook(
        "LeNet, a design from the 1990s, on colour photos. It learns from four pictures at a time.",
        "cifar-10",
        "conv 6 k5, relu, pool 2, conv 16 k5, relu, pool 2, flatten, dense 120, relu, dense 84, relu",
        optimizer="sgd",
        momentum=0.9,
        batch_size=4,
        epochs=2,
        mean=(0.5, 0.5, 0.5),
        deviation=(0.5, 0.5, 0.5),
    ),
    "alexnet": Textbook(
        "A half-width AlexNet, the winner of ImageNet 2012, for your own folders. It is slow to start learning.",
        None,
        "conv 48 k11, relu, pool 3/2, conv 128 k5 p2, relu, pool 3/2, conv 192 k3 p1, relu, conv 192 k3 p1, relu, "
        "conv 128 k3 p1, relu, pool 3/2, flatten, dense 2048, relu, dropout 0.5, dense 2048, relu, dropout 0.5",
        optimizer="sgd",
        learning_rate=0.01,
        momentum=0.9,
        weight_decay=0.0005,
        batch_size=256,
        epochs=2,
        mean=(0.485, 0.456, 0.406),
        deviation=(0.229, 0.224, 0.225),
        side=65,
    ),
}


def textbook_plan(recipe: Recipe, dataset: Dataset, hardware: Hardware, speed: Callable[[Plan], float]) -> Plan:
    book = TEXTBOOK[recipe.recipe]
    optimizer = recipe.optimizer or book.optimizer
    plan = draft_plan(
        recipe,
        dataset,
        # The tutorials compute in full precision.
        hardware.model_copy(update={"precision": "float32"}),
        textbook_blueprint(recipe, dataset),
        optimizer,
        learning_rate=book.rate_for(optimizer),
        batch_size=book.batch_size,
        momentum=book.momentum,
        weight_decay=book.weight_decay,
        schedule="constant",
        label_smoothing=0.0,
        class_weights=(1.0,) * len(dataset.classes),
    )
    if recipe.seconds:
        return plan.with_seconds(recipe.seconds, recipe.seconds * speed(plan), measured=True)
    return plan.with_epochs(recipe.epochs or book.epochs)


def textbook_blueprint(recipe: Recipe, dataset: Dataset) -> Blueprint:
    """The first layer adapts to the pictures, and the last to the classes."""
    book, usual = TEXTBOOK[recipe.recipe], scratch_preprocessing(dataset)

    def by_channel(colours: tuple[float, ...]) -> tuple[float, ...]:
        return colours if usual.frame.channels == 3 else (round(sum(colours) / 3, 3),)

    preprocessing = usual.model_copy(
        update={
            "height": book.side or max(usual.height, book.least_side),
            "width": book.side or max(usual.width, book.least_side),
            "mean": by_channel(tuple(map(float, book.mean))),
            "deviation": by_channel(tuple(map(float, book.deviation))),
        }
    )
    layers = book.layers if recipe.layers is None else recipe.layers
    return Blueprint(
        classes=dataset.classes, preprocessing=preprocessing, layers=(*layers, Dense(units=len(dataset.classes)))
    )
