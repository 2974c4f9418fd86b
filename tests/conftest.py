import os

import numpy as np
import pytest
from dashboard import Dashboard, find_chromium, launch_chromium
from playwright.sync_api import expect, sync_playwright

from vision_core.data.catalog import STARTER_FOLDER, STARTERS
from vision_core.data.dataset import DatasetInfo, save_dataset


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("VISION_LAB_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def clothes():
    """Every tenth picture of the clothes starter: pixels, labels and parts."""
    with np.load(STARTER_FOLDER / "fashion-starter.npz") as shipped:
        return tuple(shipped[name][::10] for name in ("pixels", "labels", "parts"))


@pytest.fixture
def small(clothes):
    """The name of a real dataset that trains in a moment."""
    save_dataset(DatasetInfo(name="small", classes=STARTERS["fashion-starter"].classes), *clothes)
    return "small"


@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None:
        reason = "Chromium was not found. Install it, or set CHROMIUM to its path, to run the browser tests."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    expect.set_options(timeout=45_000)
    with sync_playwright() as playwright, launch_chromium(playwright) as chromium:
        yield chromium


@pytest.fixture
def tab(browser):
    """A browser tab that fails the test on a script error, or on a request that leaves this computer."""
    with browser.new_context(viewport={"width": 1440, "height": 1000}) as context:
        addresses, errors = [], []
        context.on("request", lambda request: addresses.append(request.url))
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
    assert [url for url in addresses if not url.startswith(("http://127.0.0.1:", "blob:", "data:"))] == []
    assert errors == []


@pytest.fixture
def dashboard(home):
    with Dashboard(home) as running:
        yield running
