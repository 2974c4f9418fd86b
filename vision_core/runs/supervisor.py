"""The server's end of a worker."""

import io
import os
import subprocess
import sys
import threading
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from vision_core.training.plan import Hardware
from vision_core.workspace import Frozen

# A worker that dies at once is not started again at every poll of a page.
RESTART_SECONDS = 2.0
# How `vision-lab --ray` tells the server, and so its worker, the cluster's address.
RAY_VARIABLE = "VISION_LAB_RAY"
SHARE_VARIABLE = "VISION_LAB_SHARE"  # and that the dashboard is shared

Process = subprocess.Popen[bytes]


class Greeting(Frozen):
    """The worker's first line: what it trains on and how many runs at once, or why it cannot."""

    hardware: Hardware | None = None
    slots: int = 1
    problem: str = ""


class Keeper(ABC):
    """Keeps `module` running as a process, and exchanges lines with it. The module calls `worker.follow_server`."""

    def __init__(self, module: str, restart_seconds: float) -> None:
        self._module, self._restart_seconds = module, restart_seconds
        self._process: Process | None = None
        self._started = 0.0
        self._lock = threading.RLock()

    def keep_alive(self) -> None:
        with self._lock:
            if self._process is None or (
                self._process.poll() is not None and time.monotonic() - self._started >= self._restart_seconds
            ):
                self._start()

    def close(self) -> None:
        with self._lock:
            if self._process and self._process.stdin:
                self._process.stdin.close()
                self._process.wait()
            self._process = None

    def _tell(self, line: str) -> None:
        """A process that has just died hears nothing."""
        with self._lock, suppress(OSError):
            if self._process and self._process.stdin:
                self._process.stdin.write(f"{line}\n".encode())

    @abstractmethod
    def _hear(self, line: bytes) -> None:
        """Called, in a thread of its own, with each line that the process prints."""

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", self._module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=child_environment(),
        )
        self._started = time.monotonic()
        threading.Thread(target=self._hear_from, args=(self._process.stdout,), daemon=True).start()

    def _hear_from(self, output: io.RawIOBase) -> None:
        with io.BufferedReader(output) as lines:
            for line in lines:
                if line.endswith(b"\n"):  # or the process died while it wrote
                    self._hear(line)


class Supervisor(Keeper):
    """Keeps the worker that trains runs."""

    def __init__(self) -> None:
        super().__init__("vision_core.runs.worker", RESTART_SECONDS)
        # What the worker trains on, once it has warmed up.
        self.hardware: Hardware | None = None
        self.slots, self.problem = 1, ""

    @property
    def place(self) -> str:
        return "the Ray cluster" if os.environ.get(RAY_VARIABLE) else "this computer"

    def wake(self) -> None:
        """Have the worker look at the queue. If it has just died, its successor begins with the queue."""
        self.keep_alive()
        self._tell("")

    def _hear(self, line: bytes) -> None:
        # Whatever else a library prints during a run is of no interest.
        with suppress(ValueError):
            greeting = Greeting.model_validate_json(line)
            self.hardware, self.slots, self.problem = greeting.hardware, greeting.slots, greeting.problem


def child_environment() -> dict[str, str]:
    # The worker imports what the server does, also from a checkout that was never installed.
    folders = dict.fromkeys([*filter(None, sys.path), str(Path(__file__).parents[2])])
    return {
        # Threads that spin while they wait would starve the server and the browser on a small computer.
        "OMP_WAIT_POLICY": "PASSIVE",
        # But a sleep between each two operations of a small network halves its speed.
        "GOMP_SPINCOUNT": "4000",
        **os.environ,
        "PYTHONPATH": os.pathsep.join(folders),
        "PYTHONSAFEPATH": "1",
        "PYTHONUTF8": "1",
    }
