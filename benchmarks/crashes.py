"""Kill the server, its worker and the command during imports, edits, training and exports, and count what was lost.

python -m benchmarks.crashes

Each kind of work is first done undisturbed, for its length and its right result. Then its processes are frozen at a
seeded random moment of that length, and killed only if the work is still under way. The disk is never cut off, so
this says nothing about a power cut.
"""

import argparse
import hashlib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import psutil
from filelock import Timeout

import vision_core
from tests.dashboard import Dashboard, wait_until
from tests.made_up import as_zip, class_files
from tests.pupil import Pupil
from vision_core import Run, VisionLabError, open_dataset, workspace
from vision_core.data.names import folder_name
from vision_core.runs.store import draft_run, queue_run
from vision_core.training.recipe import Recipe

COMMAND = [sys.executable, "-c", "from vision_core.cli import main; main()"]
RECIPE = Recipe(recipe="small-mlp", epochs=60, device="cpu")
MOST_TRIES = 12


@dataclass
class Attempt:
    work: Callable[[], object]  # returns once the work has been acknowledged
    under_way: Callable[[], bool]
    victims: Callable[[], list[psutil.Process]]
    result: Callable[[], object]  # the same for each attempt that took effect, and None for one that did not


class Lab:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self.numbers, self.kept = folder, count(), {}
        self.archive = as_zip(class_files(["disc", "cross"], 600, (40, 40)), folder / "pictures.zip")
        self.small = as_zip(class_files(["disc", "cross"], 150, (40, 40), seed=1), folder / "small.zip")
        vision_core.import_dataset(self.small, "small")
        self.run = vision_core.train("fashion-starter", recipe="small-mlp", epochs=1, device="cpu")
        self.dashboard = Dashboard(workspace.home())
        self.dashboard.output = subprocess.DEVNULL
        stack.enter_context(self.dashboard)

    def host(self) -> Pupil:
        if self.dashboard.process.poll() is not None:
            self.dashboard.start()
        self.dashboard.host_link = self.dashboard.url
        return Pupil(self.dashboard)

    def server(self) -> list[psutil.Process]:
        return family(self.dashboard.process)

    @contextmanager
    def import_by_server(self) -> Iterator[Attempt]:
        name = f"set {next(self.numbers)}"
        with self.host() as host:
            host.open("data", bring="new").upload("A zip", f"{name}.zip", self.archive.read_bytes())
            work = lambda: host.press("Import").wait_for("Train on these")  # noqa: E731
            yield Attempt(work, drafted("pixels-1.npy"), self.server, partial(contents, name))

    @contextmanager
    def import_by_command(self) -> Iterator[Attempt]:
        name = f"set {next(self.numbers)}"
        under_way = drafted("pixels-1.npy")
        with command(*COMMAND, "import", self.archive, "--name", name) as (work, victims):
            yield Attempt(work, under_way, victims, partial(contents, name))

    @contextmanager
    def add_by_command(self) -> Iterator[Attempt]:
        name = vision_core.import_dataset(self.small, f"set {next(self.numbers)}").name
        with command(*COMMAND, "import", self.archive, "--name", name, "--add") as (work, victims):
            yield Attempt(work, partial(being_edited, name), victims, partial(contents, name, 2))

    @contextmanager
    def edit_by_server(self) -> Iterator[Attempt]:
        name = vision_core.import_dataset(self.small, f"set {next(self.numbers)}").name
        with self.host() as host:
            host.open("data", dataset=name).choose("text_input", "New name", string_value="renamed")
            work = partial(host.press, "Rename class")
            yield Attempt(work, partial(being_edited, name), self.server, partial(contents, name, 2))

    @contextmanager
    def edit_by_python(self) -> Iterator[Attempt]:
        name = vision_core.import_dataset(self.small, f"set {next(self.numbers)}").name
        code = f"import vision_core as v; v.remove_pictures({name!r}, v.open_dataset({name!r}).ids[::3])"
        with command(sys.executable, "-c", code) as (work, victims):
            yield Attempt(work, partial(being_edited, name), victims, partial(contents, name, 2))

    @contextmanager
    def train_by_worker(self, victims: slice) -> Iterator[Attempt]:
        """Of the server and its worker, `victims` are killed."""
        run = queue_run(draft_run("small", RECIPE))
        # A server begins with the queue.
        each(self.server(), psutil.Process.kill)
        self.dashboard.kill()
        self.dashboard.start()

        def work() -> None:
            wait_until(lambda: run.record().status not in ("queued", "running"), 300)

        yield Attempt(work, partial(being_trained, run), lambda: self.server()[victims], partial(resumed, run))

    @contextmanager
    def train_by_command(self) -> Iterator[Attempt]:
        run = queue_run(draft_run("small", RECIPE))
        run.stop()
        with command(*COMMAND, "resume", run.id) as (work, victims):
            yield Attempt(work, partial(being_trained, run), victims, partial(resumed, run))

    @contextmanager
    def export_by_server(self) -> Iterator[Attempt]:
        with self.host() as host:
            host.open("try-it", run=self.run.id).choose("radio", "Format", string_value="Run and pictures")
            work = lambda: host.press("Export").widget("download_button", "Download")  # noqa: E731
            yield Attempt(work, drafted(".*.draft"), self.server, partial(weights, self.run))

    @contextmanager
    def export_by_command(self, kind: str) -> Iterator[Attempt]:
        """Over an earlier export, from the second attempt on."""
        out, in_scratch = self.folder / f"export{vision_core.FORMATS[kind].suffix}", drafted("*")

        def result() -> object:
            if kind == "torch":
                return digest(*(tensor.numpy() for tensor in vision_core.load_model(out).network.state_dict().values()))
            with zipfile.ZipFile(out) as archive:
                return digest(*map(archive.read, sorted(archive.namelist())))

        with command(*COMMAND, "export", self.run.id, "--format", kind, "--out", out) as (work, victims):
            yield Attempt(work, in_scratch, victims, result)

    def losses(self) -> list[str]:
        """Whatever has once been seen in the workspace must still be there, and the same."""
        readers = {
            f"{name}, version {version}": partial(contents, name, version)
            for name in vision_core.dataset_names()
            for version in range(1, open_dataset(name).version + 1)
        }
        readers |= {item.run.id: partial(weights, item.run) for item in vision_core.list_runs()}
        now = {name: read() for name, read in readers.items()}
        lost = [name for name, before in self.kept.items() if now.get(name) != before]
        self.kept = now
        return lost

    def leftovers(self) -> list[Path]:
        return [*(workspace.home() / "scratch").glob("*"), *self.folder.rglob(".*")]


def family(process: subprocess.Popen) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        return [parent, *parent.children(recursive=True)]
    return []


def each(processes: list[psutil.Process], signal: Callable[[psutil.Process], None]) -> bool:
    """Whether any was still there."""
    reached = False
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            signal(process)
            reached = True
    return reached


@contextmanager
def command(*words: object) -> Iterator[tuple[Callable[[], object], Callable[[], list[psutil.Process]]]]:
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:

        def work() -> None:
            problem = process.communicate()[1]
            assert process.returncode == 0, problem

        yield work, partial(family, process)


def drafted(pattern: str) -> Callable[[], bool]:
    """Whether there is such a file in a scratch folder that was not there before."""
    scratch = workspace.home() / "scratch"
    old = set(scratch.glob("*"))

    def found() -> bool:
        with suppress(FileNotFoundError):
            return any(any(folder.glob(f"files/{pattern}")) for folder in set(scratch.glob("*")) - old)
        return False

    return found


def is_held(lock: str) -> bool:
    with suppress(Timeout), workspace.lock(lock, timeout=0):
        return False
    return True


def being_edited(name: str) -> bool:
    return is_held(f"{folder_name(name)}-edit")


def being_trained(run: Run) -> bool:
    # Not `run.record()`, which would wait for a lock that a frozen process may hold.
    return json.loads((run.folder / "run.json").read_bytes())["status"] == "running"


def digest(*parts: object) -> str:
    return hashlib.sha256(b"".join(bytes(memoryview(part)) for part in parts)).hexdigest()


def contents(name: str, version: int = 1) -> object:
    if name not in vision_core.dataset_names() or open_dataset(name).version < version:
        return None
    dataset = open_dataset(name, version)
    everything = dataset.indices()
    files = "/".join(vision_core.file_names(dataset, everything)).encode()
    return dataset.classes, digest(dataset.rows.tobytes(), dataset.pictures(everything), files)


def weights(run: Run) -> object:
    from safetensors.numpy import load_file

    tensors = load_file(run.model_path(run.outcome().step))
    return digest(*(tensors[name].tobytes() for name in sorted(tensors)), run.scores(calibrated=False).guesses)


def resumed(run: Run) -> object:
    wait_until(lambda: run.record().status != "running")
    return weights(vision_core.resume(run.id))


def disturb(attempt: Attempt, after: float | None) -> tuple[bool, float]:
    """Whether the work was killed `after` so many seconds, and for how long it was under way."""
    killed = False
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(attempt.work)
        while not (attempt.under_way() or working.done()):
            time.sleep(0.0005)
        began = time.perf_counter()
        if after is None:
            while attempt.under_way():
                time.sleep(0.0005)
        else:
            victims = attempt.victims()
            time.sleep(max(0, began + after - time.perf_counter()))
            killed = each(victims, psutil.Process.suspend) and attempt.under_way()
            each(victims, psutil.Process.kill if killed else psutil.Process.resume)
        seconds = time.perf_counter() - began
    if not killed:
        working.result()
    return killed, seconds


def batter(lab: Lab, prepare: Callable, kills: int, chance: random.Random) -> Counter:
    with prepare() as attempt:
        _, seconds = disturb(attempt, None)
        right = attempt.result()
    assert right is not None
    tally = Counter(dict.fromkeys(("kills", "too late", "whole", "absent", "lost", "most leftovers"), 0))
    while tally["kills"] < kills and tally["too late"] < MOST_TRIES:
        with prepare() as attempt:
            killed, _ = disturb(attempt, chance.uniform(0, seconds))
            tally["most leftovers"] = max(tally["most leftovers"], len(lab.leftovers()))
            try:
                result, lost = attempt.result(), lab.losses()
            except (VisionLabError, OSError, zipfile.BadZipFile) as error:
                result, lost = right, [str(error)]
        if result != right and not (killed and result is None):
            lost.append("the work itself")
        if lost:
            print("Lost:", *lost, file=sys.stderr)
        tally["lost"] += len(lost)
        tally.update(["kills", "absent" if result is None else "whole"] if killed else ["too late"])
        seconds *= 1 if killed else 0.7
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    chance, report = random.Random(parser.parse_args().seed), {}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["VISION_LAB_HOME"] = f"{folder}/home"
        lab = Lab(Path(folder), stack)
        lab.losses()
        for what, prepare, kills in (
            ("training, worker", partial(lab.train_by_worker, slice(1, None)), 3),
            ("training, server", partial(lab.train_by_worker, slice(1)), 2),
            ("training, server and worker", partial(lab.train_by_worker, slice(None)), 3),
            ("training, command", lab.train_by_command, 2),
            ("import, server", lab.import_by_server, 4),
            ("import, command", lab.import_by_command, 6),
            ("add pictures, command", lab.add_by_command, 5),
            ("edit, server", lab.edit_by_server, 4),
            ("edit, Python", lab.edit_by_python, 8),
            ("export, server", lab.export_by_server, 3),
            ("export a bundle, command", partial(lab.export_by_command, "bundle"), 8),
            ("export a model, command", partial(lab.export_by_command, "torch"), 2),
        ):
            report[what] = batter(lab, prepare, kills, chance)
            print(f"{what:<28}", json.dumps(report[what]), flush=True)
        # The next use clears up: of the scratch folder, and of each dataset.
        for name in vision_core.dataset_names():
            vision_core.rename_classes(name, {})
        vision_core.export(lab.run.id, "bundle", lab.folder / "export.visionlab")
        left = [path.name for path in lab.leftovers()]
    kills, lost = (sum(tally[key] for tally in report.values()) for key in ("kills", "lost"))
    print(f"{kills} kills, {lost} lost. Left over after the next use: {', '.join(left) or 'nothing'}.")
    if lost or left or kills < 50:
        raise SystemExit("Something was lost or left over, or too few kills landed.")


if __name__ == "__main__":
    main()
