import os
import shutil

import numpy as np
import pytest
from dashboard import Dashboard, find_chromium, launch_chromium, open_tab
from made_up import as_zip, encoded, photo, store

from vision_core import dataset_names, import_dataset
from vision_core.data.catalog import STARTER_FOLDER, STARTERS
from vision_core.models.backbones import SMALL, WeightsError, fetch_weights

# Side by side, each process keeps to one core: torch's threads crawl when they have to wait for each other.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"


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
    store("small", STARTERS["fashion-starter"].classes, *clothes)
    return "small"


@pytest.fixture
def bring(tmp_path):
    """Imports {path: content} as a zip."""

    def run(files, **options):
        name = f"set {len(dataset_names())}"
        return import_dataset(as_zip(files, tmp_path / f"{name}.zip"), name, **options)

    return run


@pytest.fixture(scope="session")
def downloaded(request):
    """The real pretrained weights, fetched once and kept in pytest's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VISION_LAB_HOME", str(request.config.cache.mkdir("weights")))
        try:
            fetch_weights(SMALL, lambda *_: None)
        except WeightsError as error:
            skip_outside_ci(str(error))
        return SMALL.weights_path


@pytest.fixture
def weights(downloaded):
    SMALL.weights_path.parent.mkdir(parents=True)
    shutil.copy(downloaded, SMALL.weights_path)


def skip_outside_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    from playwright.sync_api import expect, sync_playwright  # here, so that the GPU tests can do without it

    if find_chromium() is None:
        skip_outside_ci("Chromium was not found. Install it, or set CHROMIUM to its path, to run the browser tests.")
    film = tmp_path_factory.mktemp("camera") / "film.mjpeg"
    film.write_bytes(b"".join(encoded(photo(number % 2, number, (320, 240)), "JPEG") for number in range(300)))
    camera = (
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={film}",
    )
    expect.set_options(timeout=45_000)
    with sync_playwright() as playwright, launch_chromium(playwright, *camera) as chromium:
        yield chromium


@pytest.fixture
def tab(browser):
    """A browser tab that fails the test on a script error, or on a request that leaves this computer."""
    with browser.new_context(viewport={"width": 1440, "height": 1000}) as context:
        addresses, errors = [], []
        context.on("request", lambda request: addresses.append(request.url))
        context.on("weberror", lambda error: errors.append(error.error))
        yield open_tab(context)
    assert [url for url in addresses if not url.startswith(("http://127.0.0.1:", "blob:", "data:"))] == []
    assert errors == []


@pytest.fixture
def dashboard(home):
    with Dashboard(home) as running:
        yield running
