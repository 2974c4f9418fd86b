"""A real dashboard on loopback and a real browser, for the tests and the benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
SCORED = "test pictures correctly"
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


def find_chromium():
    names = [os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


def launch_chromium(playwright, *flags):
    return playwright.chromium.launch(executable_path=find_chromium(), args=[*CHROMIUM_FLAGS, *flags])


def open_tab(context):
    """Every action waits for the placeholders to go: the widgets that replace them can move what is being clicked."""
    tab = context.new_page()
    tab.add_locator_handler(tab.locator("[data-testid=stSkeleton]:visible").first, lambda: None)
    return tab


def press(tab, name):
    # A button's name begins with that of its icon.
    tab.get_by_role("button", name=re.compile(rf"^([a-z_]+ icon |[a-z_]+ )?{re.escape(name)}$")).click()


def visit(tab, name):
    tab.get_by_test_id("stTopNavLink").filter(has_text=name).click()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


class Dashboard:
    def __init__(self, home, command=None, folder=ROOT):
        self.home, self.folder, self.output = home, folder, None
        self.command = command or [sys.executable, "-m", "streamlit", "run", "streamlit_app.py"]
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        settings = {
            "VISION_LAB_HOME": str(self.home),
            "STREAMLIT_SERVER_PORT": str(self.port),
            "STREAMLIT_SERVER_HEADLESS": "true",
        }
        self.process = subprocess.Popen(self.command, cwd=self.folder, env=os.environ | settings, stdout=self.output)
        wait_until(self._listens)

    def kill(self):
        """Without warning, as a crash would. The worker has to notice by itself."""
        self.process.kill()
        self.process.wait()

    def worker(self):
        def alive():
            children = psutil.Process(self.process.pid).children()
            return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]

        return wait_until(alive)[0]

    def _listens(self):
        assert self.process.poll() is None, "the dashboard did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class SharedDashboard(Dashboard):
    """As `vision-lab --share` starts it, but on loopback. What it prints is all that its users know."""

    def __init__(self, home):
        command = [sys.executable, "-c", "from vision_core.cli import main; main()"]
        super().__init__(home, [*command, "--share", "--address", "127.0.0.1"])

    def start(self):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder) / "terminal"
            with path.open("wb") as self.output:
                super().start()
            self.passcode = wait_until(lambda: re.search(rb"Passcode: ([\d ]{11})", path.read_bytes()))[1].decode()
            self.terminal = path.read_text(errors="replace")
        self.host_link = re.search(r"be the host: (\S+)", self.terminal)[1]
