"""All that a model is, apart from its weights. It is stored in the same file as they are."""

import io

import numpy as np
from PIL import Image

from vision_core.data.dataset import Frame, Pixels
from vision_core.data.pictures import as_image, opened, read_picture, upright_size
from vision_core.models.backbones import BACKBONES, Backbone
from vision_core.models.ink import Ink, is_on_black
from vision_core.models.layers import Layer, Shape
from vision_core.workspace import Frozen, Stored

PAGE_SIDE = 512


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
        picture, _ = read_picture(content, self.frame)
        if self.ink is None:
            return picture
        with opened(io.BytesIO(content)) as image:
            height, width = upright_size(image)
        # One of the dataset's own kind is left alone, so that it gets the answer that Results shows.
        if (height, width) == picture.shape[:2] and is_on_black(picture):
            return picture
        scale = PAGE_SIDE / max(height, width)
        page = Frame(height=max(1, round(height * scale)), width=max(1, round(width * scale)), channels=1)
        return self.ink.redraw(read_picture(content, page)[0], self.frame)

    def resize(self, pictures: Pixels) -> Pixels:
        if pictures.shape[1:3] == (self.height, self.width):
            return pictures
        resized = np.empty((len(pictures), self.height, self.width, pictures.shape[3]), np.uint8)
        for picture, place in zip(pictures, resized, strict=True):
            image = as_image(picture).resize((self.width, self.height), Image.Resampling.BICUBIC)
            place[:] = np.asarray(image).reshape(place.shape)
        return resized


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
