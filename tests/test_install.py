"""The installed wheel, outside the checkout, and the server's safe defaults."""

import http.client
import json
import os
import subprocess
import sys

import psutil
import pytest
from dashboard import ROOT, Dashboard
from playwright.sync_api import expect

WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--target",
        folder / "site",
        wheel,
    ]
    subprocess.run(pip, check=True)
    return folder / "site"


@pytest.fixture
def command(installed, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed))
    return [next(installed.glob("*/vision-lab*"))]


def status(dashboard, path, headers):
    connection = http.client.HTTPConnection("127.0.0.1", dashboard.port, timeout=30)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def test_the_installed_command_trains_and_its_dashboard_shows_the_run(command, installed, home, tmp_path, tab):
    arguments = ["train", "mnist-starter", "--epochs", "1", "--json"]
    trained = json.loads(subprocess.check_output([*command, *arguments], cwd=tmp_path))
    with Dashboard(home, command, tmp_path) as dashboard:
        assert dashboard.worker().environ()["PYTHONPATH"].split(os.pathsep)[0].startswith(str(installed))
        tab.goto(f"{dashboard.url}/results")
        expect(tab.locator(".st-key-accuracy")).to_have_text(f"{trained['test_accuracy']:.1%}")
        expect(tab.locator(".st-key-confusion .ytick")).to_have_count(10)


def test_the_installed_dashboard_answers_this_computer_only(command, home, tmp_path):
    with Dashboard(home, command, tmp_path) as dashboard:
        for path in ("/", "/_stcore/health", "/vision-lab/plotly.min.js"):
            assert status(dashboard, path, {}) == 200
            assert status(dashboard, path, {"Host": "elsewhere.invalid"}) == 403
        assert status(dashboard, "/_stcore/stream", WEBSOCKET | {"Origin": dashboard.url}) == 101
        assert status(dashboard, "/_stcore/stream", WEBSOCKET | {"Origin": "http://localhost:1"}) == 403

        server = psutil.Process(dashboard.process.pid)
        sockets = server.net_connections() + dashboard.worker().net_connections()
        assert {end.ip for socket in sockets for end in (socket.laddr, socket.raddr) if end} == {"127.0.0.1"}
