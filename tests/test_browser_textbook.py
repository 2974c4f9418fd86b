"""Classic datasets, textbook recipes, the layer editor and the code, in Chromium."""

import io
import runpy
from contextlib import suppress

import pytest
import torch
from dashboard import SCORED, press, visit, wait_until
from mirror import hub_files, serving
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from vision_core import list_runs
from vision_core.data.classics import FASHION
from vision_core.models.notation import layers_as_text


@pytest.fixture
def hub(clothes, monkeypatch):
    with serving() as server:
        server.files = hub_files(FASHION, clothes[0], clothes[1], FASHION.classes)
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


def choose(tab, label, option):
    box, wanted = tab.get_by_role("combobox", name=label), tab.get_by_role("option", name=option, exact=True)

    def picked():
        # The list closes when the page scrolls or settles under it.
        with suppress(PlaywrightTimeout):
            if not wanted.count():
                box.click()
            wanted.click(timeout=1500)
            return True

    wait_until(picked)


def test_from_a_download_through_own_layers_to_a_script_and_back(hub, dashboard, tab, tmp_path):
    tab.goto(f"{dashboard.url}/train")
    tab.get_by_role("radio", name="Textbook").click()
    press(tab, "Get Fashion-MNIST, 36 MB")
    tab.wait_for_url("**/train?*dataset=fashion-mnist*")
    expect(tab.get_by_text("The usual first network")).to_be_visible()
    expect(tab.get_by_text("It will take about")).to_be_visible()

    tab.get_by_text("Build your own").click()
    expect(tab.get_by_text("669,706 parameters in all")).to_be_visible()
    units = tab.locator(".st-key-layer-row-1").get_by_role("spinbutton", name="Units")
    units.fill("1000000")
    units.press("Enter")
    tab.locator(".st-key-layer-row-3").get_by_role("spinbutton", name="Units").fill("900000")
    tab.keyboard.press("Enter")
    expect(tab.get_by_text("Layer 4 needs most")).to_be_visible()
    press(tab, "Remove layer 4")
    expect(tab.locator(".st-key-layer-row-5")).to_have_count(0)
    units.fill("32")
    units.press("Enter")
    expect(tab.get_by_text("25,450 parameters in all")).to_be_visible()
    press(tab, "Move layer 1 down")
    expect(tab.locator(".st-key-layer-row-0")).to_contain_text("Put Flatten before it.")
    expect(tab.get_by_role("button", name="Start training")).to_be_disabled()
    press(tab, "Move layer 2 up")
    expect(tab.get_by_role("button", name="Start training")).to_be_enabled()
    choose(tab, "New layer", "Max-pooling")
    expect(tab.get_by_role("combobox", name="After")).to_have_value("The picture")
    press(tab, "Add layer")
    expect(tab.locator(".st-key-layer-row-0")).to_contain_text("1 × 14 × 14")
    tab.reload()
    expect(tab.get_by_text("6,634 parameters in all")).to_be_visible()

    press(tab, "Start training")
    expect(tab.get_by_text(SCORED)).to_be_visible()
    run = list_runs()[0].run
    assert layers_as_text(run.record().recipe.layers) == "pool 2/2, flatten, dense 32, relu, relu"
    assert (run.record().dataset, run.outcome().parameters) == ("fashion-mnist", 6_634)

    visit(tab, "Inside")
    tab.get_by_role("tab", name="Code").click()
    tab.get_by_role("radio", name="Named Sequential").click()
    expect(tab.get_by_text('("fc1", nn.Linear(196, 32))').first).to_be_visible()
    for label in ("Download its pictures, 1 MB", "Download the script"):
        with tab.expect_download() as download:
            press(tab, label)
        download.value.save_as(script := tmp_path / download.value.suggested_filename)
    runpy.run_path(str(script), run_name="__main__")

    visit(tab, "Train")
    tab.get_by_text("Load saved weights").click()
    torch.save(torch.nn.Linear(196, 7).state_dict(), wrong := io.BytesIO())
    files = tab.locator("input[type=file]")
    files.set_input_files({"name": "wrong.pt", "mimeType": "application/octet-stream", "buffer": wrong.getvalue()})
    press(tab, "Load and score")
    expect(tab.get_by_text("Layer 3 (Dense) has 32 units of 196 inputs")).to_be_visible()
    files.set_input_files(tmp_path / f"weights-{run.id}.pt")
    expect(tab.get_by_text("does not fit")).to_have_count(0)
    press(tab, "Load and score")
    expect(tab.get_by_text("This model began with the weights in")).to_be_visible()
    loaded = list_runs()[0].run
    assert (loaded.outcome().step, loaded.scores().accuracy > 0.4) == (0, True)
    press(tab, "Train more")
    press(tab, "Train further")
    expect(tab.get_by_text("Watch it learn").or_(tab.get_by_text(SCORED))).to_be_visible()
    wait_until(lambda: loaded.outcome().step > 0)
