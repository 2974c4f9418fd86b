"""Which experiment goes with which settings."""

from collections.abc import Callable, Iterator
from typing import Any

from vision_core.lessons import classifiers, toys
from vision_core.lessons.messages import Settings
from vision_core.lessons.records import Result

EXPERIMENTS: dict[str, Callable[[Any], Iterator[Result]]] = {
    "adding": toys.learn_to_add,
    "sine": toys.learn_the_cosine,
    "rates": classifiers.try_rates,
    "convolution": classifiers.compare_networks,
    "memorising": classifiers.memorise,
    "giveaway": classifiers.plant_a_mark,
}


def experiment(settings: Settings) -> Iterator[Result]:
    """Experiments may take turns: each draws its random weights in one go, straight after seeding."""
    return EXPERIMENTS[settings.lesson](settings)
