"""Datasets and runs with a known fault, or a known place to look."""

import numpy as np
from made_up import store
from PIL import Image, ImageDraw

from vision_core.data.catalog import STARTER_FOLDER
from vision_core.data.dataset import TEST, TRAIN, VALIDATION

DIGITS = tuple("0123456789")


def quietly(*_):
    """A `Report` that tells nobody."""


def digits(train=9000, validation=1000, test=2000):
    """Pixels, labels and parts of some of the digits starter."""
    with np.load(STARTER_FOLDER / "mnist-starter.npz") as shipped:
        pixels, labels, parts = (shipped[name] for name in ("pixels", "labels", "parts"))
    counts = {TRAIN: train, VALIDATION: validation, TEST: test}
    chosen = np.concatenate([np.flatnonzero(parts == part)[:count] for part, count in counts.items()])
    return pixels[chosen], labels[chosen].astype(np.int64), parts[chosen]


def store_swapped(name, pixels, labels, parts):
    """With 5% of the labels changed to another digit. Returns which."""
    random = np.random.default_rng(1)
    swapped = np.isin(np.arange(len(labels)), random.choice(len(labels), len(labels) // 20, replace=False))
    store(name, DIGITS, pixels, (labels + swapped * random.integers(1, 10, len(labels))) % 10, parts)
    return swapped


def store_scenes(name, count, height, width, channels):
    """A disc, a dark cross or neither, beside a square that is in every picture. Returns where each object is."""
    random, pictures, centres = np.random.default_rng(0), [], []
    labels, reach = np.arange(count) % 3, min(height, width) / 7
    for label in labels:
        image = Image.fromarray(random.integers(100, 130, (height, width, 3), dtype=np.uint8))
        corners = random.permutation([(0.25, 0.25), (0.25, 0.75), (0.75, 0.25), (0.75, 0.75)])
        (y, x), (top, left) = (corners[:2] + random.uniform(-0.04, 0.04, (2, 2))) * (height, width)
        draw = ImageDraw.Draw(image)
        draw.rectangle((left - reach, top - reach, left + reach, top + reach), fill=(40, 200, 200))
        if label == 0:
            draw.ellipse((x - reach, y - reach, x + reach, y + reach), fill=(255, 255, 120))
        elif label == 1:
            draw.rectangle((x - reach, y - reach / 2, x + reach, y + reach / 2), fill=(60, 0, 0))
            draw.rectangle((x - reach / 2, y - reach, x + reach / 2, y + reach), fill=(60, 0, 0))
        pictures.append(np.asarray(image.convert("L" if channels == 1 else "RGB")).reshape(height, width, -1))
        centres.append((y, x))
    parts = np.array([TEST] * 6 + [VALIDATION] * 6 + [TRAIN] * (count - 12))
    store(name, ("disc", "cross", "neither"), np.stack(pictures), labels, parts)
    return np.array(centres)
