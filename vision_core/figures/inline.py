"""What a page or a report carries itself, so that it fetches nothing from outside."""

import base64
import io
from importlib.util import find_spec
from pathlib import Path

from vision_core.data.dataset import Pixels
from vision_core.data.pictures import as_image

CRISP_UP_TO = 96


def is_small(shape: tuple[int, ...]) -> bool:
    """Small pictures are enlarged pixel by pixel, not smoothly."""
    return max(shape) <= CRISP_UP_TO


def data_address(picture: Pixels, *, crisp: bool = False) -> str:
    kind, encoded = "png" if crisp or is_small(picture.shape) else "jpeg", io.BytesIO()
    as_image(picture).save(encoded, kind, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(encoded.getvalue()).decode()}"


def plotly_script() -> Path:
    package = find_spec("plotly")
    assert package and package.origin
    return Path(package.origin).with_name("package_data") / "plotly.min.js"
