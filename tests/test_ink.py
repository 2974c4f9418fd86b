"""A digit on paper or on a pad is made to look like the training pictures."""

import itertools

import numpy as np
import pytest
from made_up import encoded
from PIL import Image, ImageChops, ImageDraw, ImageFilter

import vision_core
from vision_core.data.pictures import as_image, read_picture
from vision_core.training.scratch import scratch_preprocessing


def on_page(digit, random, pen, paper):
    side = int(random.integers(120, 300))
    mark = as_image(digit).resize((224, 224), Image.Resampling.BICUBIC).point(lambda value: 255 * (value > 110))
    mark = (mark.filter(pen) if pen else mark).resize((side, side))
    layer = Image.new("L", (640, 480))
    layer.paste(mark, (int(random.integers(0, 640 - side)), int(random.integers(0, 480 - side))))
    if paper == "pad":
        return encoded(Image.merge("LA", [Image.new("L", layer.size), layer]))
    if paper == "chalk":
        return encoded(layer)
    shaded = np.linspace(150, 230, 640) + random.normal(0, 3, (480, 640))
    return encoded(
        ImageChops.multiply(Image.fromarray(shaded.astype(np.uint8)), layer.point(lambda v: 255 - v * 0.8)), "JPEG"
    )


def test_digits_are_read_small_off_centre_thin_thick_and_on_shaded_paper():
    run = vision_core.train("mnist-starter", epochs=3)
    classifier, dataset, random = run.classifier(), run.dataset(), np.random.default_rng(0)
    chosen = dataset.showcase("validation", 200)
    digits = dataset.pictures(chosen)
    as_stored = np.mean(classifier.probabilities(digits).argmax(axis=1) == dataset.labels[chosen])
    assert as_stored > 0.9
    for pen in (None, ImageFilter.MinFilter(7), ImageFilter.MaxFilter(9)):
        pages = zip(digits, itertools.cycle(("pad", "chalk", "photo")))
        seen = np.concatenate([classifier.read(on_page(digit, random, pen, paper)) for digit, paper in pages])
        assert np.mean(classifier.probabilities(seen).argmax(axis=1) == dataset.labels[chosen]) >= as_stored - 0.05
        assert seen.mean() == pytest.approx(digits.mean(), rel=0.25)

    assert all(np.array_equal(classifier.read(encoded(as_image(digit)))[0], digit) for digit in digits)
    assert not classifier.read(encoded(Image.new("RGB", (300, 2), "white"))).any()


def test_a_shadow_is_not_ink_and_a_photo_is_not_redrawn():
    dataset = vision_core.open_dataset("mnist-starter")
    preprocessing, page = scratch_preprocessing(dataset), Image.new("L", (640, 480), 220)
    ImageDraw.Draw(page).line([(200, 100), (330, 100), (250, 300)], fill=90, width=8)
    clean = preprocessing.read(encoded(page)).astype(int)
    ImageDraw.Draw(page).polygon([(640, 380), (640, 480), (540, 480)], fill=150)
    assert np.abs(preprocessing.read(encoded(page)) - clean).mean() < 1

    scene = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
    photo = encoded(Image.fromarray(scene).resize((1600, 1200), Image.Resampling.BICUBIC), "JPEG")
    # So is a digit of the dataset's own kind that was saved at another size.
    larger = encoded(as_image(dataset.pictures(dataset.indices("test")[:1])[0]).resize((32, 32)))
    for file in (photo, larger):
        assert np.array_equal(preprocessing.read(file), read_picture(file, preprocessing.frame)[0])


def test_clothes_are_not_taken_for_ink():
    assert scratch_preprocessing(vision_core.open_dataset("fashion-starter")).ink is None
