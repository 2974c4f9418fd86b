"""The server's end of the worker."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from vision_core.training.plan import Hardware

# A worker that dies at once is not started again at every poll of a page.
RESTART_SECONDS = 2.0


class Supervisor:
    def __init__(self) -> None:
        # What the worker trains on, once it has warmed up.
        self.hardware: Hardware | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self._lock = threading.Lock()

    def keep_alive(self) -> None:
        with self._lock:
            if self._process is None or (
                self._process.poll() is not None and time.monotonic() - self._started > RESTART_SECONDS
            ):
                self._start()

    def wake(self) -> None:
        """Have the worker look at the queue."""
        self.keep_alive()
        # A worker that has just died needs no word: its successor begins with the queue.
        with self._lock, suppress(OSError):
            if self._process and self._process.stdin:
                self._process.stdin.write(b"\n")

    def close(self) -> None:
        with self._lock:
            if self._process and self._process.stdin:
                self._process.stdin.close()
                self._process.wait()
            self._process = None

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", "vision_core.runs.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=_environment(),
        )
        self._started = time.monotonic()
        threading.Thread(target=self._hear_from, args=(self._process,), daemon=True).start()

    def _hear_from(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        with process.stdout:
            if line := process.stdout.readline():
                self.hardware = Hardware.model_validate_json(line)
            process.stdout.read()


def _environment() -> dict[str, str]:
    # The worker imports what the server does, also from a checkout that was never installed.
    folders = dict.fromkeys([*filter(None, sys.path), str(Path(__file__).parents[2])])
    return {
        # Threads that spin while they wait would starve the server and the browser on a small computer.
        "OMP_WAIT_POLICY": "PASSIVE",
        **os.environ,
        "PYTHONPATH": os.pathsep.join(folders),
        "PYTHONSAFEPATH": "1",
        "PYTHONUTF8": "1",
    }
