"""A class at once: each visitor signs in, uploads pictures, trains for 3 seconds, reads Results and opens Try it.

python -m benchmarks.classroom

The visitors speak Streamlit's protocol and keep the pages' timers going, but draw nothing. So a page time runs from
the click to the server's last message for that page, and leaves out the network and the browser.
"""

import argparse
import io
import json
import os
import random
import re
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil

from tests.dashboard import SCORED, SharedDashboard
from tests.made_up import as_zip, class_files
from tests.pupil import Pupil
from vision_core import list_runs

MOST_SECONDS = 480
MOST_GIGABYTES = 3
PICTURES_A_CLASS = 30
MARK = re.compile(rb"pupil(\d\d)x")  # in a visitor's name, and in those of their dataset, classes and files


def attend(dashboard: SharedDashboard, number: int, pause: float, bell: threading.Barrier) -> Pupil:
    mark, pace = f"pupil{number:02}x", random.Random(number)
    files = class_files([f"{mark}-disc", f"{mark}-cross"], PICTURES_A_CLASS, size=(48, 48), seed=number)
    archive = as_zip(files, io.BytesIO()).getvalue()
    bell.wait(60)
    with Pupil(dashboard, mark) as pupil:
        steps = (
            lambda: pupil.open(""),
            lambda: pupil.open("data", bring="new"),
            lambda: pupil.upload("A zip", f"{mark}.zip", archive),
            lambda: pupil.press("Import").wait_for("Train on these"),
            lambda: pupil.press("Train on these"),
            lambda: pupil.choose("slider", "Training time", string_array_value={"data": ["3 s"]}),
            lambda: pupil.press("Start training").wait_for(SCORED, MOST_SECONDS),
            lambda: pupil.open("try-it"),
        )
        for step in steps:
            time.sleep(pace.uniform(0, 2 * pause))
            step()
        assert "Export" in pupil.words and not pupil.notices, pupil.notices
    return pupil


def watch_memory(server: psutil.Process, done: threading.Event) -> int:
    """The peak of the server and its workers together. Pages that they share count twice."""
    peak = 0
    while not done.wait(0.2):
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(process.memory_info().rss for process in (server, *server.children(True))))
    return peak


def spread(seconds: list[float]) -> dict[str, float]:
    median, high = np.percentile(seconds, (50, 95)).round(2)
    return {"count": len(seconds), "median": median, "95th percentile": high, "longest": round(max(seconds), 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--visitors", type=int, default=30, choices=range(1, 61), metavar="1 to 60")
    parser.add_argument("--pause", type=float, default=3, help="Mean seconds between a visitor's clicks.")
    options = parser.parse_args()
    done, bell = threading.Event(), threading.Barrier(options.visitors)
    with tempfile.TemporaryDirectory() as home, SharedDashboard(home) as dashboard:
        os.environ["VISION_LAB_HOME"] = home
        with Pupil(dashboard) as host:  # who is there before the class
            host.open("classroom").open("train").wait_for("It will run on")
        began = time.perf_counter()
        with ThreadPoolExecutor(options.visitors + 1) as pool:
            memory = pool.submit(watch_memory, psutil.Process(dashboard.process.pid), done)
            lessons = [
                pool.submit(attend, dashboard, number, options.pause, bell) for number in range(options.visitors)
            ]
            try:
                pupils = [lesson.result() for lesson in lessons]
            finally:
                done.set()
        seconds, records = time.perf_counter() - began, [listing.record for listing in list_runs()]

    times = defaultdict(list)
    for pupil in pupils:
        for what, taken in pupil.times:
            times[what].append(taken)
    ticks = times.pop("tick")
    finished = {record.owner for record in records if record.status == "finished" and record.owner in record.dataset}
    alone = sum(set(map(int, MARK.findall(pupil.heard))) == {number} for number, pupil in enumerate(pupils))
    gigabytes = memory.result() / 10**9
    report = {
        "visitors": options.visitors,
        "runs": len(records),
        "visitors whose own run finished": len(finished),
        "visitors who were sent their own names and nobody else's": alone,
        "seconds in all": round(seconds),
        "peak GB": round(gigabytes, 2),
        "page seconds": spread([taken for each in times.values() for taken in each]),
        "seconds of a timer's update": spread(ticks),
        "page seconds by step": {what: spread(each) for what, each in times.items()},
    }
    print(json.dumps(report, indent=1))
    if not (len(records) == len(finished) == alone == options.visitors and gigabytes < MOST_GIGABYTES):
        raise SystemExit("The class was not served as it should be.")


if __name__ == "__main__":
    main()
