"""What the tutorials report for their models, for a run that can be set beside it."""

from dataclasses import dataclass

from vision_core.data.classics import CLASSICS, recognise
from vision_core.data.dataset import Dataset
from vision_core.data.receipts import file_names
from vision_core.training.plan import Plan
from vision_core.training.recipe import Recipe
from vision_core.training.textbook import TEXTBOOK


@dataclass(frozen=True)
class Figure:
    words: str
    per_class: tuple[float, ...] = ()


# By recipe and optimizer.
PUBLISHED = {
    ("fashion-cnn", "adam"): Figure("about 90%"),
    ("fashion-cnn", "sgd"): Figure("about 74%"),
    ("mnist-cnn", "adam"): Figure("99.14 to 99.25%"),
    ("cifar-lenet", "sgd"): Figure("51%", (0.61, 0.61, 0.39, 0.20, 0.47, 0.60, 0.55, 0.63, 0.51, 0.53)),
}


@dataclass(frozen=True)
class Published:
    figure: Figure
    dataset: str  # its title
    differences: tuple[str, ...]  # of this run from the tutorial's


def published(recipe: Recipe, plan: Plan, dataset: Dataset) -> Published | None:
    """None unless the run has the tutorial's network and optimizer, and its whole dataset."""
    if not (figure := PUBLISHED.get((recipe.recipe, plan.optimizer))):
        return None
    book = TEXTBOOK[recipe.recipe]
    classic = CLASSICS[book.written_for or ""]
    if plan.blueprint.layers[:-1] != book.layers or recognise(dataset) is not classic:
        return None
    steps = sum(sum(stage.steps) for stage in plan.stages)
    differs = {
        "a JPEG copy of the pictures": file_names(dataset, dataset.indices()[:1])[0].lower().endswith(("jpg", "jpeg")),
        "a share of the training pictures": len(dataset.unused) > 0,
        "loaded weights": plan.loaded_from,
        "another length": not plan.loaded_from and steps != book.epochs * plan.steps_per_epoch,
        "another learning rate": (plan.learning_rate, plan.schedule) != (book.rate_for(plan.optimizer), "constant"),
        "another batch size": plan.batch_size != book.batch_size,
        "another momentum": plan.momentum != book.momentum,
        "another weight decay": plan.weight_decay != book.weight_decay,
        "augmentation": plan.shift or plan.mirror,
    }
    return Published(figure, classic.title, tuple(difference for difference in differs if differs[difference]))
