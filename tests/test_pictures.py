"""A picture as people really save it reads as its clean 8-bit twin does."""

import numpy as np
import pytest
from made_up import encoded, photo
from PIL import Image

from vision_core.data.dataset import Frame
from vision_core.data.pictures import UnreadableError, frame_for, read_picture

CLEAN = photo(1, 0, (96, 64))
GREY = np.asarray(CLEAN.convert("L"))
FRAME = Frame(height=64, width=96, channels=3)


def difference(content, twin, frame=FRAME):
    ours, theirs = (read_picture(file, frame)[0].astype(int) for file in (content, encoded(twin)))
    return np.abs(ours - theirs).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "HEIF", "AVIF"])
def test_every_format_is_read(kind):
    assert difference(encoded(CLEAN, kind, **({} if kind == "TIFF" else {"quality": 95})), CLEAN) < 5


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG", "TIFF"])
def test_an_animation_gives_its_first_frame(kind):
    film = encoded(CLEAN, kind, save_all=True, append_images=[photo(0, 1, CLEAN.size)])
    assert difference(film, CLEAN) < 5
    assert "first frame used" in read_picture(film, FRAME)[1]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, "FLIP_LEFT_RIGHT"), (3, "ROTATE_180"), (5, "TRANSPOSE"), (6, "ROTATE_90"), (8, "ROTATE_270")],
)
def test_a_turned_photo_comes_out_upright(kind, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert difference(encoded(CLEAN.transpose(Image.Transpose[stored]), kind, exif=exif.tobytes()), CLEAN) < 5


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("1", "PNG"), ("L", "PNG")]
)
def test_other_colour_modes_are_converted(mode, kind):
    image, half = CLEAN.convert(mode), Frame(height=32, width=48, channels=3)
    assert difference(encoded(image, kind), image.convert("RGB"), half) < 3


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "RGB", "L", "I;16"])
def test_transparency_in_any_mode_is_laid_over_white(mode):
    ink = np.zeros((64, 96), np.uint8)
    ink[20:40, 30:60] = 100
    image, options = Image.fromarray(ink), {}
    if mode.endswith("A"):
        image = image.convert(mode)
        image.putalpha(Image.fromarray((ink > 0).astype(np.uint8) * 255))
    else:
        image = Image.fromarray(ink.astype(np.uint16) * 257) if mode == "I;16" else image.convert(mode)
        options = {"transparency": (0, 0, 0) if mode == "RGB" else 0}
    assert difference(encoded(image, **options), Image.fromarray(np.where(ink, ink, 255).astype(np.uint8))) == 0


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (GREY.astype(np.uint16) * 257, "PNG"),
        (GREY.astype(">u2") * np.array(257, ">u2"), "TIFF"),
        ((GREY * (4095 / 255)).round().astype(np.uint16), "PNG"),
        (GREY.astype(np.uint16), "PNG"),
        (np.where(GREY == 255, 1.02, GREY / 255).astype(np.float32), "TIFF"),
        (GREY.astype(np.int32) * 257, "TIFF"),
        (GREY.astype(np.float32) / 255, "TIFF"),
        (GREY.astype(np.float32), "TIFF"),
    ],
)
def test_deep_grey_is_scaled_and_not_clipped(values, kind):
    assert difference(encoded(Image.fromarray(values), kind), Image.fromarray(GREY)) == 0


def test_floats_of_any_range_span_black_to_white():
    values = np.linspace(-80, 20, 64 * 96, dtype=np.float32).reshape(64, 96)
    values[10, 10] = np.nan
    picture, _ = read_picture(encoded(Image.fromarray(values), "TIFF"), FRAME)
    assert (picture[0, 0, 0], picture[32, 0, 0], picture[-1, -1, 0]) == (0, 128, 255)


def test_stretch_and_pad_keep_both_ends_of_a_wide_picture_and_crop_does_not():
    wide = Image.new("RGB", (1220, 200), "blue")
    wide.paste("red", (0, 0, 100, 200))
    wide.paste("lime", (1120, 0, 1220, 200))
    fitted = {
        fit: read_picture(encoded(wide), Frame(height=60, width=60, channels=3, fit=fit))[0].tolist()
        for fit in ("stretch", "pad", "crop")
    }
    red, lime, blue, black = [255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0]
    corners = {fit: [rows[0][0], rows[30][0], rows[30][-1]] for fit, rows in fitted.items()}
    assert corners == {"stretch": [red, red, lime], "pad": [black, red, lime], "crop": [blue, blue, blue]}


def test_a_50_megapixel_photo_is_read_whole():
    assert difference(encoded(CLEAN.resize((8688, 5792), Image.Resampling.NEAREST), "JPEG"), CLEAN) < 3


def test_the_frame_follows_the_pictures():
    def shape(sizes):
        frame = frame_for(sizes)
        return frame.height, frame.width

    assert shape([(28, 28)] * 5) == (28, 28)
    assert shape([(596, 1220)] * 5) == (157, 320)
    assert shape([(3000, 4000), (4000, 3000)] * 5) == (224, 224)
    assert shape([(30, 40)] * 20 + [(5000, 100)]) == (30, 40)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"<html>not found</html>", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "not a picture"),
        (encoded(CLEAN, "JPEG")[:-400], "cut off"),
        (encoded(CLEAN)[:-400], "cut off"),
        (encoded(Image.new("1", (13_000, 13_000))), "150 megapixels"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_says_why(content, reason):
    with pytest.raises(UnreadableError, match=reason):
        read_picture(content, FRAME)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF"])
@pytest.mark.filterwarnings("ignore")
def test_a_file_with_spoiled_bytes_is_read_or_refused(kind):
    random, whole = np.random.default_rng(0), np.frombuffer(encoded(photo(0, 0), kind), np.uint8)
    refused = 0
    for _ in range(60):
        spoiled = whole.copy()
        spoiled[random.integers(0, 60, 2)] = random.integers(0, 40, 2)
        try:
            assert read_picture(spoiled.tobytes(), FRAME)[0].shape == (64, 96, 3)
        except UnreadableError:
            refused += 1
    assert refused
