"""Try it, with a mouse, a finger, a keyboard and a camera."""

import csv
import re

from dashboard import press
from handwriting import draw, on_pad
from made_up import as_zip
from playwright.sync_api import expect
from test_predicting import files_of

import vision_core


def test_drawn_digits_come_back_and_the_model_can_be_taken_away(dashboard, tab, tmp_path):
    run = vision_core.train("mnist-starter", epochs=2)
    tab.goto(f"{dashboard.url}/try-it")
    answer = tab.locator(".st-key-answer")

    def comes_back(digit):
        expect(answer).to_contain_text(f"It says {digit}.")
        expect(tab.locator(".st-key-similar img").first).to_have_attribute("alt", digit)
        press(tab, "Clear")
        expect(answer).to_contain_text("Draw on the pad")

    expect(answer).to_contain_text("Draw on the pad")
    for digit, *place in (("0",), ("2",), ("4",), ("3", 0.05, 0.05, 0.25), ("7", 0.65, 0.6, 0.3)):
        draw(tab, digit, *place)
        comes_back(digit)

    finger, (stroke,) = tab.context.new_cdp_session(tab), on_pad(tab, "6", 0.2, 0.2, 0.6)
    for number, (x, y) in enumerate(stroke):
        kind = "touchMove" if number else "touchStart"
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    comes_back("6")

    tab.get_by_role("application").focus()
    for key in ("Space", *["ArrowUp"] * 10, "Space"):
        tab.keyboard.press(key)
    comes_back("1")

    tab.get_by_role("radio", name="Camera").click()
    press(tab, "Turn on the camera")
    seen = tab.locator(".st-key-picture img")
    expect(seen).not_to_have_attribute("src", seen.get_attribute("src"))  # a second frame follows the first
    press(tab, "Hold this picture")
    tab.get_by_role("radio", name="Test picture").click()

    files = files_of(run.dataset(), "test", 30)
    tab.locator(".st-key-many input[type=file]").set_input_files(as_zip(files | {"=bad.png": b"?"}, tmp_path / "a.zip"))
    expect(tab.get_by_role("button", name=re.compile("Remove a.zip"))).to_be_visible()
    press(tab, "Classify")
    expect(tab.get_by_text("30 pictures classified")).to_be_visible()
    expect(tab.get_by_text("=bad.png (not a picture)")).to_be_visible()

    def download(name):
        with tab.expect_download() as waiting:
            tab.get_by_role("button", name=name).click()
        assert run.id in waiting.value.suggested_filename
        return waiting.value.path()

    with download("Download the CSV").open(encoding="utf-8-sig") as file:
        labels = {row["file"]: row["label"] for row in csv.DictReader(file)}
    assert labels == dict(zip(files, map(str, run.scores().guesses), strict=False)) | {"'=bad.png": ""}

    tab.get_by_text("PyTorch", exact=True).click()
    expect(tab.get_by_role("radio", name="PyTorch", exact=True)).to_be_checked()
    press(tab, "Export")
    expect(tab.get_by_test_id("stCode")).to_contain_text("vision_core.load_model")
    assert vision_core.load_model(download("MB)")).temperature == run.classifier().temperature
