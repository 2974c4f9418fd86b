"""All that a model is, apart from its weights. It is stored in the same file as they are."""

from vision_core.models.layers import Layer, Shape
from vision_core.workspace import Frozen, Stored


class Preprocessing(Frozen):
    """The pictures that a model takes, and how their 0..1 values are scaled, channel by channel."""

    height: int
    width: int
    mean: tuple[float, ...]
    deviation: tuple[float, ...]

    @property
    def shape(self) -> Shape:
        return (len(self.mean), self.height, self.width)


class Blueprint(Stored):
    classes: tuple[str, ...]
    preprocessing: Preprocessing
    layers: tuple[Layer, ...]
