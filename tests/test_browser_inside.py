"""Inside, and the loop from wrong labels to a better run, in Chromium."""

import re

from dashboard import press, wait_until
from faulty import DIGITS, digits, quietly, store_swapped
from made_up import store
from playwright.sync_api import expect

import vision_core
from vision_core import list_runs
from vision_core.runs import insight


def test_selecting_points_on_the_map_shows_their_pictures(dashboard, tab):
    store("some", DIGITS, *digits(200, 50, 20))
    run = vision_core.train("some", epochs=5)
    points, dataset = insight.feature_map(run, quietly), run.dataset()
    labels = dataset.labels[points["picture"]]
    tab.goto(f"{dashboard.url}/inside?view=Map")
    expect(tab.locator(".st-key-map .scatterlayer .point")).to_have_count(250)

    # A loop around the left half of the map.
    box = tab.locator(".st-key-map .nsewdrag").bounding_box()
    low, high = tab.evaluate("document.querySelector('.st-key-map .vl-chart').layout.xaxis.range")
    tab.mouse.move(box["x"] + 2, box["y"] + 2)
    tab.mouse.down()
    for across, down in ((0.5, 0.005), (0.5, 0.995), (0.005, 0.995)):
        tab.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=3)
    tab.mouse.up()
    inside = points["x"] < (low + high) / 2
    count = tab.get_by_text(re.compile(r"^\d+ pictures selected"))
    expect(count).to_be_visible()
    assert abs(int(count.inner_text().split()[0]) - inside.sum()) <= 3
    shown = tab.locator(".st-key-map-pictures img")
    expect(shown.first).to_have_attribute("alt", re.compile(f"^{labels[inside].min()}, "))

    tab.get_by_role("combobox", name="Or select").fill("Class: 7")
    tab.keyboard.press("Enter")
    expect(count).to_contain_text(f"{(labels == 7).sum()} pictures")
    expect(shown.first).to_have_attribute("alt", re.compile("^7, "))

    point = tab.locator(".st-key-map .scatterlayer .point").first.bounding_box()
    tab.mouse.click(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2, delay=100)
    expect(shown).to_have_count(12)


def test_wrong_labels_are_found_fixed_and_trained_on_again(dashboard, tab):
    pixels, truth, parts = digits(1000, 300, 100)
    store_swapped("swapped", pixels, truth, parts)
    run = vision_core.train("swapped", epochs=2)
    tab.goto(f"{dashboard.url}/results")
    tab.get_by_role("radio", name="Steps").click()
    expect(tab.get_by_text("Steps (one batch of pictures each)")).to_have_count(2)

    press(tab, "Check the labels")
    expect(tab.locator(".st-key-suspects img")).to_have_count(20)
    found = insight.kept(run, "suspects")
    press(tab, "Select all")
    tab.locator(".st-key-suspects .tile").first.click()
    press(tab, "Use the suggestions")
    expect(tab.get_by_text(f"You have dealt with 19 of {len(found)}.")).to_be_visible()
    changed = vision_core.open_dataset("swapped").labels != run.dataset().labels
    assert sorted(found["picture"][1:20]) == changed.nonzero()[0].tolist()

    press(tab, "Fix them all")
    press(tab, "Use every suggestion")
    expect(tab.get_by_text(f"You have dealt with {len(found)} of {len(found)}.")).to_be_visible()
    assert (vision_core.open_dataset("swapped").labels != truth).sum() < 0.7 * (run.dataset().labels != truth).sum()
    press(tab, "Train on the corrected labels")
    wait_until(lambda: [listing.status for listing in list_runs()] == ["finished"] * 2)
    fairness = tab.get_by_text(f"The dataset changed between the two: {len(found)} labels changed.")
    expect(fairness).to_be_visible()
    tab.reload()
    expect(fairness).to_be_visible()
    after = list_runs()[0].run
    expect(tab.locator(".st-key-before-after")).to_contain_text(f"→ {after.scores().accuracy:.1%}")
