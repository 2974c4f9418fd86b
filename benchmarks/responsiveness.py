"""Everything but training: pages, commands and functions on a small and a large workspace, and the server at rest."""

import math
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
import torch
from PIL import Image
from playwright.sync_api import Locator, Page, sync_playwright
from torchvision import transforms

import vision_core
from benchmarks.training_speed import VISION_LAB
from pages.widgets.navigation import PAGES
from tests.dashboard import SCORED, Dashboard, launch_chromium, visit, wait_until
from vision_core import Run
from vision_core.data.dataset import DatasetInfo, save_dataset
from vision_core.data.pictures import as_image
from vision_core.runs.records import ACTIVE
from vision_core.runs.store import draft_run, queue_run
from vision_core.training.recipe import Recipe

WORKSPACES = {"small": (10, 100, 2), "large": (1000, 200_000, 500)}  # runs, pictures, classes
TRIES = 3
PAIRS = 40
# A control on each page, by its role and name. Each is pressed in turn.
CLICKS = {
    "Data": [("radio", "Validation"), ("radio", "Training")],
    "Train": [("radio", "Textbook"), ("radio", "From scratch")],
    "Results": [("radio", "Shares"), ("radio", "Counts")],
    "Try it": [("button", "Pick at random")],
    "Compare": [("tab", "Try many settings"), ("tab", "Compare runs")],
    "Inside": [("tab", "One picture"), ("tab", "Layers")],
    "Lessons": [("radio", "Give-away"), ("radio", "Adding")],
}
# A click is answered when the frame after the server's last message has been drawn.
NOTE_ANSWERS = """window.WebSocket = class extends WebSocket {
  constructor(...settings) {
    super(...settings);
    const note = () => setTimeout(() => (window.answered = performance.now()));
    this.addEventListener("message", () => requestAnimationFrame(note));
  }
};"""


def fill_workspace(runs: int, pictures: int, classes: int) -> Run:
    """Clothes rolled to new places, a class for each kind and place; one real run, and copies of it."""
    clothes = vision_core.open_dataset("fashion-starter")
    kinds, labels = min(classes, 10), np.arange(pictures) % classes
    pixels, random = np.empty((pictures, *clothes.shape), np.uint8), np.random.default_rng(0)
    for label in range(classes):
        chosen = random.choice(clothes.indices(label=label % kinds), pictures // classes)
        pixels[labels == label] = np.roll(clothes.pictures(chosen), np.multiply(3, divmod(label // kinds, 7)), (1, 2))
    turn = np.arange(pictures) // classes
    parts = np.select([turn % 20 == 1, turn % 40 == 2], [2, 1], 0)
    info = DatasetInfo(name="pictures", classes=tuple(f"class {n}" for n in range(classes)), frame=clothes.info.frame)
    save_dataset(info, pixels, labels, parts, np.arange(pictures))
    run = vision_core.train("pictures", seconds=5)
    for number in range(1, runs):
        shutil.copytree(run.folder, run.folder.with_name(f"20200101-{number:06}-{number:04x}"), copy_function=os.link)
    return run


def time_everything(run: Run, scratch: Path) -> dict[str, float]:
    dataset, picture = run.dataset(), scratch / "picture.png"
    as_image(dataset.pictures(dataset.indices("test")[:1])[0]).save(picture)
    ids = dataset.ids[:10]
    calls: dict[str, Callable[[], object]] = {
        "list_runs": vision_core.list_runs,
        "dataset_names": vision_core.dataset_names,
        "open_dataset": lambda: vision_core.open_dataset("pictures"),
        "summarise_dataset": lambda: vision_core.summarise_dataset(dataset),
        "summarise": lambda: vision_core.summarise(run),
        "run.scores": run.scores,
        "run.classifier": run.classifier,
        "predict, one file": lambda: list(vision_core.predict(run.id, picture)),
        "relabel and undo": lambda: (vision_core.relabel("pictures", ids, "new"), vision_core.undo("pictures")),
        "remove_pictures and undo": lambda: (
            vision_core.remove_pictures("pictures", ids),
            vision_core.undo("pictures"),
        ),
    }
    times = {name: _median(call) for name, call in calls.items()}
    commands = {
        "--help": [],
        "runs": [],
        "show": [run.id],
        "predict": [run.id, picture],
        "code": [run.id, "--out", scratch],
    }
    for kind in vision_core.FORMATS:
        commands[f"export --format {kind}"] = [run.id, "--out", scratch / kind]
    commands["open"] = [scratch / "bundle"]
    for name, more in commands.items():
        command = [*VISION_LAB, *name.split(), *more]
        times[f"vision-lab {name}"] = _median(
            lambda command=command: subprocess.run(command, capture_output=True, check=True),
            TRIES if name in ("--help", "runs", "show") else 1,
        )
    return times | time_pages(run)


def time_pages(run: Run) -> dict[str, float]:
    times = {}
    with sync_playwright() as playwright, launch_chromium(playwright) as browser, _dashboard() as dashboard:
        tab = browser.new_page(viewport={"width": 1440, "height": 1000})
        tab.add_init_script(NOTE_ANSWERS)
        tab.goto(f"{dashboard.url}/data?dataset=pictures&run={run.id}")
        tab.get_by_text("Class balance").wait_for()
        _settle()
        links = {title: tab.get_by_test_id("stTopNavLink").filter(has_text=title) for title, _ in PAGES.values()}
        visits = [{title: _click(link) for title, link in links.items()} for _ in range(1 + TRIES)]
        for title, link in links.items():
            times[f"{title}, first visit"] = visits[0][title]
            times[f"{title}, opened again"] = statistics.median(visit[title] for visit in visits[1:])
            if controls := [tab.get_by_role(role, name=name) for role, name in CLICKS.get(title, [])]:
                _click(link)
                rounds = [max(_click(control) for control in controls) for _ in range(1 + TRIES)]
                times[f"{title}, a click"] = statistics.median(rounds[1:])
        _click(links["Results"])
        times["Results, another run"] = statistics.median(_choose_run(tab, place) for place in range(1, 1 + TRIES))
    return times


def server_costs() -> None:
    with sync_playwright() as playwright, launch_chromium(playwright) as browser, _dashboard() as dashboard:
        tab = browser.new_page(viewport={"width": 1440, "height": 1000})
        tab.goto(dashboard.url)
        _settle()
        first = queue_run(draft_run("fashion-starter", Recipe()))
        _watch(tab, first)
        _live_view_cost(tab, first)

        memory = []
        for seed in range(50):
            _watch(tab, queue_run(draft_run("fashion-starter", Recipe(epochs=2, seed=seed))))
            memory.append([round(process.memory_info().rss / 2**20) for process in _processes(dashboard)])
        print("MB in the server and the worker after 10, 30 and 50 runs:", memory[9], memory[29], memory[49])

        _settle()
        before = _processor_seconds(dashboard)
        tab.wait_for_timeout(30_000)
        print(f"Idle, with Results open: {(_processor_seconds(dashboard) - before) / 30:.2%} of a core")


def predicting_a_folder(name: str, scratch: Path, size: tuple[int, int] | None = None) -> None:
    """The test part as files: PNGs as they are, or JPEGs enlarged to `size`."""
    run, folder = vision_core.train(name, seconds=3), scratch / f"{name}-{size}"
    dataset, classifier = run.dataset(), run.classifier()
    folder.mkdir()
    for number, image in enumerate(map(as_image, dataset.pictures(dataset.indices("test")[: 2000 if size else None]))):
        (image.resize(size) if size else image).save(folder / f"{number:05}.{'jpg' if size else 'png'}")
    seen = classifier.blueprint.preprocessing
    steps = (
        transforms.Resize((seen.height, seen.width)),
        transforms.ToTensor(),
        transforms.Normalize(seen.mean, seen.deviation),
    )
    transform, layers = transforms.Compose(steps), classifier.network.eval().layers

    @torch.no_grad()
    def one_by_one() -> list[int]:
        return [layers(transform(Image.open(path))[None]).softmax(1).argmax().item() for path in folder.iterdir()]

    theirs, ours = _median(one_by_one, 3), _median(lambda: list(vision_core.predict(run.id, folder)), 3)
    count = len(list(folder.iterdir()))
    print(f"{count:,} of {name}, {size or 'as is'}: {ours:.2f} s against {theirs:.2f} s; {theirs / ours:.1f} times")


def _dashboard() -> Dashboard:
    return Dashboard(os.environ["VISION_LAB_HOME"])


def _watch(tab: Page, run: Run) -> None:
    visit(tab, "Train")  # which wakes the worker
    _await_results(tab, run)


def _await_results(tab: Page, run: Run) -> None:
    while run.record().status in ACTIVE:
        time.sleep(0.5)
    tab.get_by_text(SCORED).wait_for()
    _settle()


def _live_view_cost(tab: Page, run: Run) -> None:
    """A machine's speed drifts more between two runs than the view costs, so one run has it on and off in turn."""
    run.requeue(epochs=900)
    visit(tab, "Train")
    time.sleep(3)
    renderers = [child for child in psutil.Process().children(True) if "--type=renderer" in " ".join(child.cmdline())]
    logs = []
    for _ in range(PAIRS):
        watched = _steps_a_second(run)
        for renderer in renderers:
            renderer.suspend()
        logs.append(math.log(_steps_a_second(run) / watched))
        for renderer in renderers:
            renderer.resume()
    mean, margin = statistics.mean(logs), 2 * statistics.stdev(logs) / math.sqrt(PAIRS)
    ratio, low, high = np.exp([mean, mean - margin, mean + margin])
    print(f"With the live view, training takes {ratio:.2f} times as long (95% interval {low:.2f} to {high:.2f})")
    run.stop()
    _await_results(tab, run)


def _steps_a_second(run: Run) -> float:
    time.sleep(0.25)  # for a tick from after the switch
    first = run.progress().latest
    time.sleep(1.6)
    last = run.progress().latest
    return (last.step - first.step) / (last.seconds - first.seconds)


def _click(control: Locator) -> float:
    began = control.first.evaluate("element => { const now = performance.now(); element.click(); return now; }")
    _settle()
    control.page.wait_for_function(f"window.answered > {began}")
    return (control.page.evaluate("window.answered") - began) / 1000


def _choose_run(tab: Page, place: int) -> float:
    tab.get_by_role("combobox", name="Run").click()
    _settle()
    return _click(tab.get_by_role("option").nth(place))


def _settle() -> None:
    wait_until(lambda: psutil.cpu_percent(0.25) < 15)


def _processes(dashboard: Dashboard) -> list[psutil.Process]:
    server = psutil.Process(dashboard.process.pid)
    return [server, *server.children()]


def _processor_seconds(dashboard: Dashboard) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in _processes(dashboard))


def _median(work: Callable[[], object], tries: int = TRIES) -> float:
    durations = []
    for _ in range(tries):
        began = time.perf_counter()
        work()
        durations.append(time.perf_counter() - began)
    return statistics.median(durations)
