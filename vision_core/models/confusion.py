"""Which classes a model takes for which."""

import numpy as np

from vision_core.data.dataset import Indices


def count_confusion(labels: Indices, guesses: Indices, classes: int) -> Indices:
    """Counts, with a row for each true class and a column for each guess."""
    return np.bincount(labels * classes + guesses, minlength=classes**2).reshape(classes, classes)
