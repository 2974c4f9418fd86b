"""Vision Lab's speed beside its baselines, in one run. Run nothing else meanwhile.

python -m benchmarks.speed MNIST_FOLDER FASHION_FOLDER CIFAR_ARCHIVE
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks import responsiveness, training_speed
from benchmarks.textbook import bring_in
from vision_core.data.classics import CLASSICS

PARTS = ("accuracy", "budgets", "recipes", "folders", "workspaces", "server")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in CLASSICS:
        parser.add_argument(name, type=Path)
    parser.add_argument("--photos", type=Path, help="a folder or archive of photos, to train on from scratch")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:

        def enter(workspace: str) -> Path:
            os.environ["VISION_LAB_HOME"] = str(Path(temporary, workspace, "home"))
            Path(temporary, workspace).mkdir()
            return Path(temporary, workspace)

        if {"accuracy", "budgets", "recipes", "folders"} & {*arguments.only}:
            scratch = enter("classics")
            bring_in({name: getattr(arguments, name) for name in CLASSICS})
        if "accuracy" in arguments.only:
            training_speed.time_to_accuracy()
        if "budgets" in arguments.only:
            training_speed.more_time(arguments.photos, scratch)
        if "recipes" in arguments.only:
            training_speed.same_recipe_faster()
        if "folders" in arguments.only:
            for name, size in (("mnist", None), ("cifar-10", None), ("cifar-10", (1024, 768))):
                responsiveness.predicting_a_folder(name, scratch, size)
        if "workspaces" in arguments.only:
            times = {}
            for name, sizes in responsiveness.WORKSPACES.items():
                scratch = enter(name)
                times[name] = responsiveness.time_everything(responsiveness.fill_workspace(*sizes), scratch)
                print(f"Timed the {name} workspace.", flush=True)
            print("| What | Small | Large |")
            for what in times["small"]:
                print(f"| {what} | {times['small'][what]:.3f} s | {times['large'][what]:.3f} s |", flush=True)
        if "server" in arguments.only:
            enter("server")
            responsiveness.server_costs()


if __name__ == "__main__":
    main()
