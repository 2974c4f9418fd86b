"""What the user asks for. Whatever is left as None, the recipe decides."""

from collections.abc import Sized
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from vision_core.errors import VisionLabError
from vision_core.models.layers import Layer
from vision_core.models.notation import parse_layers
from vision_core.workspace import Frozen

TextbookName = Literal[
    "fashion-mlp", "fashion-cnn", "mnist-mlp", "mnist-cnn", "sigmoid-mlp", "small-mlp", "cifar-lenet", "alexnet"
]
RecipeName = Literal["auto", "scratch", "quick", "best", "finetune", TextbookName]
OptimizerName = Literal["muon", "adam", "sgd"]
Schedule = Literal["linear", "cosine", "constant"]
DeviceChoice = Literal["auto", "cuda", "mps", "cpu"]

OPTIMIZERS = {"muon": "Muon", "adam": "Adam", "sgd": "SGD"}
SCHEDULES = {
    "linear": "Falls in a straight line",
    "cosine": "Falls along a cosine",
    "constant": "Stays the same",
}
DEFAULT_SECONDS = 10.0
USUAL_MOMENTUM = 0.9
MAX_EPOCHS = 1000
MAX_BATCH_SIZE = 65_536
MAX_LEARNING_RATE = 1000.0
MAX_SEED = 2**32 - 1
MAX_SHIFT = 8
MAX_LAYERS = 60


class Recipe(Frozen):
    recipe: RecipeName = "auto"
    # In place of the recipe's own layers, and without the last, which has a unit for each class.
    layers: tuple[Layer, ...] | None = None
    seconds: Annotated[float, Field(ge=1, le=86_400)] | None = None
    epochs: Annotated[int, Field(ge=1, le=MAX_EPOCHS)] | None = None
    optimizer: OptimizerName | None = None
    learning_rate: Annotated[float, Field(gt=0, le=MAX_LEARNING_RATE)] | None = None
    momentum: Annotated[float, Field(ge=0, lt=1)] | None = None
    weight_decay: Annotated[float, Field(ge=0, le=1)] | None = None
    schedule: Schedule | None = None
    batch_size: Annotated[int, Field(ge=2, le=MAX_BATCH_SIZE)] | None = None
    shift: Annotated[int, Field(ge=0, le=MAX_SHIFT)] | None = None
    mirror: bool = False
    patience: Annotated[int, Field(ge=1)] | None = None
    # Of each class's training pictures. The validation and test parts stay whole.
    train_share: Annotated[float, Field(gt=0, le=1)] | None = None
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 0
    device: DeviceChoice = "auto"

    @field_validator("layers", mode="before")
    @classmethod
    def _read_layers(cls, layers: Any) -> Any:
        count = layers.count(",") + 1 if isinstance(layers, str) else len(layers) if isinstance(layers, Sized) else 0
        if count > MAX_LAYERS:
            raise VisionLabError(f"A network can have {MAX_LAYERS} layers before its last; got {count:,}.")
        return parse_layers(layers) if isinstance(layers, str) else layers

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.seconds is not None and self.epochs is not None:
            raise VisionLabError("Give either seconds or epochs, not both.")
        return self


def make_recipe(**settings: Any) -> Recipe:
    """A recipe, or an error that names the setting, the rule and the value given."""
    try:
        return Recipe(**settings)
    except ValidationError as error:
        first = error.errors()[0]
        rule = "is not a setting" if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Input ")
        raise VisionLabError(f"{first['loc'][0]} {rule}; got {first['input']!r}.") from None
