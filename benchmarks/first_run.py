"""Time the first thing that a user does: open Home, press the button, watch, read the results.

python -m benchmarks.first_run
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.dashboard import Dashboard, launch_chromium
from vision_core import list_runs

# Notes the moment of the click, and each moment at which the drawn training curve changes.
WATCH = """() => {
  window.drawn = [];
  document.addEventListener("click", () => (window.clicked = performance.now()), true);
  let last;
  setInterval(() => {
    const line = document.querySelector(".st-key-live-loss .vl-chart")?.data?.[0].x.at(-1);
    if (line !== undefined && line !== last) window.drawn.push(performance.now());
    last = line;
  }, 20);
}"""
# Milliseconds from the request until Home shows its button and its pictures.
PAINTED = """() => document.querySelector("[data-testid=stButton] button")
  && [...document.querySelectorAll(".st-key-examples *")].some((host) => host.shadowRoot?.querySelector("img"))
  && performance.now()"""
READING_SECONDS = 8  # on Home, while the worker warms up


def in_browser(browser) -> dict[str, float]:
    with Dashboard(os.environ["VISION_LAB_HOME"]) as dashboard, browser.new_page() as tab:
        tab.goto(dashboard.url, wait_until="commit")
        painted = tab.wait_for_function(PAINTED, polling=20).json_value() / 1000
        time.sleep(READING_SECONDS)
        tab.evaluate(WATCH)
        tab.get_by_role("button", name="Train a first model").click()
        time.sleep(9)  # waiting in the page would take processor time from the run
        tab.get_by_text("test pictures correctly").wait_for()
        clicked, drawn, now = tab.evaluate("[clicked, drawn, performance.now()]")
    run = list_runs()[0].run
    return {
        "Home painted, s": painted,
        "click to first curve point, s": (drawn[0] - clicked) / 1000,
        "curve updates a second": 1000 * (len(drawn) - 1) / (drawn[-1] - drawn[0]),
        "longest gap between updates, s": max(b - a for a, b in pairwise(drawn)) / 1000,
        "click to results, s": (now - clicked) / 1000,
        "page: run, s": run.outcome().seconds,
        "page: epochs": run.progress().latest.epoch,
        "page: test accuracy, %": 100 * run.outcome().test_accuracy,
    }


def by_command(seed: int) -> dict[str, float]:
    command = [Path(sys.executable).with_name("vision-lab"), "train", "fashion-starter", "--seconds", "10"]
    began = time.perf_counter()
    output = subprocess.check_output([*command, "--seed", str(seed), "--json"], stderr=subprocess.DEVNULL)
    summary = json.loads(output)
    return {
        "command: start to exit, s": time.perf_counter() - began,
        "command: run, s": summary["seconds"],
        "command: epochs": list_runs()[0].run.progress().latest.epoch,
        "command: test accuracy, %": 100 * summary["test_accuracy"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    rounds = []
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        for seed in range(parser.parse_args().repeats):
            with tempfile.TemporaryDirectory() as home:
                os.environ["VISION_LAB_HOME"] = home
                rounds.append(in_browser(browser) | by_command(seed))
    for name in rounds[0]:
        values = [figures[name] for figures in rounds]
        print(f"{name:34} median {statistics.median(values):6.2f}   {min(values):.2f} to {max(values):.2f}")


if __name__ == "__main__":
    main()
