"""All that a model is, apart from its weights. It is stored in the same file as they are."""

from vision_core.data.dataset import Frame, Pixels
from vision_core.data.pictures import read_picture, resize_all
from vision_core.models.backbones import BACKBONES, Backbone
from vision_core.models.ink import Ink, read_mark
from vision_core.models.layers import Layer, Shape
from vision_core.workspace import Frozen, Stored


class Preprocessing(Frozen):
    """A file is read into `frame`, resized to `height` × `width`, and its 0..1 values scaled by channel."""

    frame: Frame
    height: int
    width: int
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    ink: Ink | None = None

    def read(self, content: bytes) -> Pixels:
        """A picture file as the dataset would hold it."""
        return read_mark(content, self.frame, self.ink) if self.ink else read_picture(content, self.frame)[0]

    def resize(self, pictures: Pixels) -> Pixels:
        return resize_all(pictures, self.height, self.width)


class Pretrained(Frozen):
    name: str
    # A frozen backbone runs once for each picture, and its weights stay out of the model's file.
    frozen: bool

    @property
    def backbone(self) -> Backbone:
        return BACKBONES[self.name]


class Blueprint(Stored):
    classes: tuple[str, ...]
    preprocessing: Preprocessing
    pretrained: Pretrained | None = None
    layers: tuple[Layer, ...]  # the whole network, or what follows the backbone

    @property
    def frozen_backbone(self) -> Backbone | None:
        return self.pretrained.backbone if self.pretrained and self.pretrained.frozen else None

    @property
    def layer_input(self) -> Shape:
        if self.pretrained:
            return (self.pretrained.backbone.features,)
        return (self.preprocessing.frame.channels, self.preprocessing.height, self.preprocessing.width)
