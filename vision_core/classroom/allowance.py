"""How much training a visitor gets. docs/classroom.md states the same limits."""

from vision_core.data import access
from vision_core.data.catalog import open_dataset
from vision_core.errors import VisionLabError
from vision_core.runs.records import ACTIVE, RunRecord
from vision_core.runs.store import Listing
from vision_core.training.memory import layer_bytes
from vision_core.training.planner import plain_blueprint, resolve
from vision_core.training.pretrained import CHOICES
from vision_core.training.scratch import LARGEST_BATCH
from vision_core.training.textbook import TEXTBOOK

TIME_CAP = 60.0
MOST_WAITING = 12  # which is the ready-made sweep
MOST_BATCH = 512
MOST_FINE_TUNING_BATCH = 32
NETWORK_GIGABYTES = 1


def require_place(own: list[Listing], more: int = 1) -> None:
    """In the queue and on the disk, for someone who has these runs."""
    waiting = sum(listing.status in ACTIVE for listing in own)
    if waiting + more > MOST_WAITING:
        raise VisionLabError(
            f"A visitor can have {MOST_WAITING} runs in the queue, and this would make {waiting + more}. "
            + ("Wait for one to end." if more == 1 else "Ask for fewer.")
        )
    if access.bytes_in(listing.run.folder for listing in own) > access.STORED_MEGABYTES * 2**20:
        raise VisionLabError(f"A visitor can keep {access.STORED_MEGABYTES} MB of runs. Delete one on Results first.")


def require_modest(record: RunRecord) -> None:
    """Refuse a run that would make the worker download, or take the memory that the class needs."""
    recipe, dataset = record.recipe, open_dataset(record.dataset, record.dataset_version)
    name = resolve(recipe.recipe, dataset)
    if (recipe.seconds or 0) > TIME_CAP:
        raise VisionLabError(f"A visitor's run can take {TIME_CAP:.0f} seconds at most. Choose a shorter time.")
    if (recipe.batch_size or 0) > (most := MOST_FINE_TUNING_BATCH if name == "finetune" else MOST_BATCH):
        raise VisionLabError(f"A visitor's batch size can be {most} at most here; got {recipe.batch_size}.")
    if name in CHOICES:
        if not (backbone := CHOICES[name][0]).weights_path.exists():
            raise VisionLabError(
                f"{backbone.title} is not on the host's computer yet. "
                "Choose From scratch, or ask the host to download it on the Class page."
            )
    elif name in TEXTBOOK or recipe.layers is not None:
        batch_size = recipe.batch_size or (TEXTBOOK[name].batch_size if name in TEXTBOOK else LARGEST_BATCH)
        needs = layer_bytes(plain_blueprint(recipe, dataset), min(batch_size, len(dataset.indices("train"))))
        if sum(needs) > NETWORK_GIGABYTES * 2**30:
            raise VisionLabError(
                f"This network needs about {sum(needs) / 2**30:,.1f} GB of memory, and a visitor's may take "
                f"{NETWORK_GIGABYTES} GB. Choose a smaller one."
            )
