"""The one reader of picture files."""

import io
import math
import statistics
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import IO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from vision_core.data.dataset import Fit, Frame, Pixels
from vision_core.data.limits import MAX_PIXELS
from vision_core.errors import VisionLabError

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `opened` has a limit of its own, with a plainer message

# Named, because Pillow would hand some other formats to outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "HEIF", "PPM")
SUFFIXES = tuple(
    f".{suffix}"
    for suffix in "jpg jpeg jfif png webp bmp gif tif tiff avif heic heif ppm pgm pbm".split()  # noqa: SIM905
)
STORED_AREA = 224 * 224
MOST_OBLONG = 8
# Pictures this large take turns, so that memory does not grow with the number of cores.
HUGE_PIXELS = 20_000_000
_one_huge_picture = threading.Lock()


class UnreadableError(VisionLabError):
    """The message completes the sentence "This file is…"."""


@contextmanager
def opened(file: bytes | IO[bytes]) -> Iterator[Image.Image]:
    if not file:
        raise UnreadableError("empty")
    try:
        with Image.open(io.BytesIO(file) if isinstance(file, bytes) else file, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise UnreadableError(f"larger than {MAX_PIXELS // 10**6} megapixels")
            yield image
    except UnidentifiedImageError:
        raise UnreadableError("not a picture") from None
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:  # each decoder has exceptions of its own
        raise UnreadableError("damaged or cut off") from error


def upright_size(image: Image.Image) -> tuple[int, int]:
    """Height and width once the picture is turned as its camera meant."""
    sideways = _orientation(image) in (5, 6, 7, 8) and image.format != "TIFF"  # Pillow turns a TIFF itself
    return (image.width, image.height) if sideways else (image.height, image.width)


def read_picture(content: bytes, frame: Frame) -> tuple[Pixels, list[str]]:
    """One picture, height × width × channels, and what had to be done to read it."""
    with opened(content) as image:
        return read_opened(image, frame)


def read_opened(image: Image.Image, frame: Frame) -> tuple[Pixels, list[str]]:
    repairs = ["first frame used"] if image.format != "MPO" and getattr(image, "is_animated", False) else []
    turned = _orientation(image) in range(2, 9)
    sideways = turned and upright_size(image) != (image.height, image.width)
    # A JPEG can be decoded at an eighth, a quarter or half of its size, in far less time.
    image.draft(None, (frame.height, frame.width) if sideways else (frame.width, frame.height))
    with _one_huge_picture if image.width * image.height > HUGE_PIXELS else nullcontext():
        if turned:
            ImageOps.exif_transpose(image, in_place=True)
            repairs.append("turned upright")
        clean = _eight_bit(image, repairs)
        if frame.channels == 1 and clean.mode == "RGB":
            repairs.append("made grey, like the dataset")
        return fit_to_frame(clean, frame), repairs


def fit_to_frame(image: Image.Image, frame: Frame) -> Pixels:
    size = (frame.width, frame.height)
    if image.size != size:
        if frame.fit == "crop":
            image = ImageOps.fit(image, size, Image.Resampling.BILINEAR)
        elif frame.fit == "pad":
            scale = min(frame.width / image.width, frame.height / image.height)
            inner = _resized(image, (max(1, round(image.width * scale)), max(1, round(image.height * scale))))
            image = Image.new(inner.mode, size)
            image.paste(inner, ((frame.width - inner.width) // 2, (frame.height - inner.height) // 2))
        else:
            image = _resized(image, size)
    mode = "L" if frame.channels == 1 else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode)).reshape(*size[::-1], -1)


def resize_all(pictures: Pixels, height: int, width: int) -> Pixels:
    if pictures.shape[1:3] == (height, width):
        return pictures
    resized = np.empty((len(pictures), height, width, pictures.shape[3]), np.uint8)
    for picture, place in zip(pictures, resized, strict=True):
        image = as_image(picture).resize((width, height), Image.Resampling.BICUBIC)
        place[:] = np.asarray(image).reshape(place.shape)
    return resized


def as_image(picture: Pixels) -> Image.Image:
    return Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture)


def frame_for(sizes: Sequence[tuple[int, int]], fit: Fit = "stretch") -> Frame:
    """The shape that most of these pictures have, or a square if they disagree; never larger than they are."""
    ratios = sorted(width / height for height, width in sizes)
    tenth = len(ratios) // 10
    ratio = statistics.median(ratios) if ratios[-1 - tenth] / ratios[tenth] < 1.5 else 1.0
    ratio = min(max(ratio, 1 / MOST_OBLONG), MOST_OBLONG)
    area = min(statistics.median(height * width for height, width in sizes), STORED_AREA)
    height, width = (max(1, round(math.sqrt(side))) for side in (area / ratio, area * ratio))
    return Frame(height=height, width=width, channels=3, fit=fit)


def to_bytes_range(values: np.ndarray) -> Pixels:
    """Grey values of any number type as 0..255: from the usual range that holds them, or else from their own."""
    low, high = float(values.min()), float(values.max())
    # Scanners and microscopes put 12 bits in a 16-bit file. Filters overshoot a little in floating point.
    tops, slack = ((1, 255), 0.1) if values.dtype.kind == "f" else ((255, 4095, 65535), 0)
    fitting = [top for top in tops if -slack * top <= low and high <= (1 + slack) * top]
    low, high = (0, fitting[0]) if fitting else (low, high)
    scaled = (values.astype(np.float32) - low) * np.float32(255 / ((high - low) or 1))
    return np.asarray(scaled.round(out=scaled).clip(0, 255, out=scaled), np.uint8)


def _orientation(image: Image.Image) -> int:
    # Asking a PNG with no EXIF in its header would decode all of it.
    has_exif = image.format != "PNG" or "exif" in image.info
    return int(image.getexif().get(ExifTags.Base.Orientation) or 1) if has_exif else 1


def _resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)


def _eight_bit(image: Image.Image, repairs: list[str]) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
        grey = to_bytes_range(values)
        if "transparency" in image.info:
            grey[values == image.info["transparency"]] = 255
        repairs.append("scaled to 8 bits")
        return Image.fromarray(grey)
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        alpha = layer.getchannel("A")
        image = Image.new("RGB", layer.size, "white")
        image.paste(layer, mask=alpha)
        if alpha.getextrema()[0] != 255:
            repairs.append("laid over white")
    elif image.mode not in ("RGB", "L"):
        image = image.convert("RGB")
        repairs.append("colours converted")
    return image
