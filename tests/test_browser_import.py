"""Bringing and editing pictures in Chromium, through to Results."""

import re

import pytest
from dashboard import SCORED, Dashboard, press, visit, wait_until
from made_up import as_folder, as_legacy_zip, as_zip, class_files
from playwright.sync_api import expect

import vision_core
from vision_core import dataset_names, list_runs, open_dataset
from vision_core.data.collection import Collection


def choose(tab, way):
    tab.get_by_role("radio", name=way).click()


def train_to_results(tab):
    press(tab, "Train on these")
    press(tab, "Start training")
    expect(tab.get_by_text(SCORED)).to_be_visible()
    return list_runs()[0].run


def test_a_zip_goes_from_upload_to_results_and_a_fix_trains_again(weights, dashboard, tab, tmp_path):
    files = class_files(["disc", "cross"], 20, (120, 90)) | class_files(["disc/tall"], 6, (60, 160), seed=1)
    files |= {"disc/broken.jpg": b"no", "cross/misfiled.png": files["disc/0.png"]}
    tab.goto(dashboard.url)
    press(tab, "Use your own pictures")
    tab.locator("input[type=file]").set_input_files(as_zip(files, tmp_path / "shapes.zip"))
    expect(tab.get_by_text("48 pictures in 2 classes: cross, disc.")).to_be_visible()
    previews = tab.locator(".st-key-fit-preview img")
    stretched = previews.evaluate_all("all => all.map(picture => picture.src)")
    choose(tab, "Pad")
    wait_until(lambda: previews.evaluate_all("all => all.map(picture => picture.src)") != stretched)
    press(tab, "Import")

    expect(tab.get_by_text("Import receipt: 47 read, 0 repaired, 1 skipped")).to_be_visible()
    assert open_dataset("shapes").info.frame.fit == "pad"
    expect(tab.get_by_text("1 picture filed under more than one class.")).to_be_visible()
    tab.get_by_text("Show pictures").click()
    conflict = tab.locator(".st-key-finding-conflict")
    conflict.get_by_title("cross/misfiled.png").click()
    conflict.get_by_role("button", name="Remove").click()
    expect(tab.get_by_text("Nothing looks wrong.")).to_be_visible()
    press(tab, "Undo")
    expect(tab.get_by_text("1 picture filed under more than one class.")).to_be_visible()

    run = train_to_results(tab)
    assert run.record().plan.blueprint.pretrained
    assert run.scores().accuracy > 0.8

    choose(tab, "All")
    answers = tab.locator(".st-key-answers")
    expect(answers.get_by_role("img")).to_have_count(run.scores().count)
    answers.get_by_role("checkbox", name=re.compile("^disc")).first.press("Space")
    answers.get_by_label("New class").select_option("cross")
    answers.get_by_role("button", name="Relabel").click()
    press(tab, "Train again")
    wait_until(lambda: [listing.status for listing in list_runs()] == ["finished"] * 2)
    assert list_runs()[0].run.dataset().class_counts().tolist() == [22, 25]
    assert run.dataset().class_counts().tolist() == [21, 26]


def test_the_webcam_goes_class_by_class_to_results(weights, dashboard, tab, tmp_path):
    def collect(label):
        tab.get_by_role("combobox", name="Class").fill(label)
        tab.keyboard.press("Enter")
        if tab.get_by_role("button", name="Turn on the camera").is_visible():
            press(tab, "Turn on the camera")
        expect(tab.get_by_text(f"Pictures go to “{label}”.")).to_be_visible()
        press(tab, "Record")
        expect(tab.get_by_text(re.compile(r"^(8|9|\d\d) so far"))).to_be_visible()
        press(tab, "Stop recording")
        expect(tab.get_by_text(re.compile(rf"^{re.escape(label)}: \d+ pictures"))).to_be_visible()

    tab.goto(f"{dashboard.url}/data?bring=new")
    choose(tab, "Webcam, class by class")
    expect(tab.get_by_role("button", name="Turn on the camera")).to_be_visible()
    collect("test")
    tab.reload()
    expect(tab.get_by_text(re.compile(r"^test: \d+ pictures"))).to_be_visible()
    expect(tab.get_by_role("button", name="Turn on the camera")).to_be_visible()
    collect("<b>Mug")
    recorded = len(Collection("").classes()["<b>Mug"])
    tab.locator("input[type=file]").set_input_files(list(as_folder(class_files(["."], 2), tmp_path / "up").iterdir()))
    expect(tab.get_by_text(f"<b>Mug: {recorded + 2} pictures")).to_be_visible()
    press(tab, "Import")

    run = train_to_results(tab)
    assert run.dataset().classes == ("<b>Mug", "test")
    assert run.dataset().class_counts()[0] == recorded + 2
    assert Collection("").classes() == {}


def test_a_folder_upload_is_added_to_from_a_path_and_its_classes_are_mended_and_merged(dashboard, tab, tmp_path):
    tab.goto(f"{dashboard.url}/data?bring=new&way=Upload+a+folder")
    tab.locator("input[type=file]").set_input_files(as_folder(class_files(["cat", "dog"], 5), tmp_path / "pets"))
    expect(tab.get_by_text("10 pictures in 2 classes")).to_be_visible()
    press(tab, "Import")

    press(tab, "Add pictures")
    choose(tab, "Folder on this computer")
    path = tab.get_by_label("Path of a folder")
    path.fill(str(tmp_path / "nowhere"))
    path.press("Enter")
    expect(tab.get_by_text("There is no folder or file at")).to_be_visible()
    path.fill(f'"{as_legacy_zip(class_files(["Bär"], 5, seed=1), tmp_path / "old.zip", "cp1252")}"')
    path.press("Enter")
    press(tab, "Add them")
    press(tab, "Use these names")
    expect(tab.get_by_text("Last change: Renamed B%E4r to Bär.")).to_be_visible()

    press(tab, "Edit")
    tab.get_by_role("textbox", name="New name").fill("dog")
    press(tab, "Rename class")
    expect(tab.get_by_text("Last change: Merged cat into dog.")).to_be_visible()
    assert open_dataset("pets").classes == ("dog", "Bär")

    press(tab, "Edit")
    tab.get_by_text("Delete this dataset, for good").click()
    press(tab, "Delete dataset")
    expect(tab.get_by_text("Clothes and shoes")).to_be_visible()
    assert "pets" not in dataset_names()


def test_an_import_outlasts_a_refresh_and_can_be_cancelled(dashboard, tab, home, tmp_path):
    folder = as_folder(class_files("ab", 1, (2000, 1500)), tmp_path / "big")
    for number in range(1, 4000):
        (folder / "a" / f"{number}.png").hardlink_to(folder / "a" / "0.png")
    tab.goto(f"{dashboard.url}/data?bring=new&way=Folder+on+this+computer")
    tab.get_by_label("Path of a folder").fill(str(folder))
    tab.keyboard.press("Enter")
    press(tab, "Import")
    expect(tab.get_by_text("Reading pictures.")).to_be_visible()
    tab.reload()
    expect(tab.get_by_text(re.compile("Reading pictures. About .* left"))).to_be_visible()
    press(tab, "Cancel")
    expect(tab.get_by_text("The import was cancelled.")).to_be_visible()
    assert "big" not in dataset_names()
    assert list((home / "scratch").iterdir()) == []


def test_with_no_network_the_page_says_so_and_offers_training_from_scratch(home, tab, tmp_path, monkeypatch):
    vision_core.import_dataset(as_folder(class_files("ab", 10, (99, 99)), tmp_path / "photos"), "photos")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with Dashboard(home) as dashboard:
        tab.goto(f"{dashboard.url}/data?dataset=photos")
        visit(tab, "Train")
        expect(tab.get_by_text("88 MB are downloaded")).to_be_visible()
        press(tab, "Start training")
        expect(tab.get_by_text("could not be downloaded")).to_be_visible()
        press(tab, "Train from scratch instead")
        expect(tab.get_by_text(SCORED)).to_be_visible()
    assert list_runs()[0].record.plan.blueprint.pretrained is None


def test_hasty_and_stale_clicks_edit_nothing_else(small, dashboard, tab):
    for picture in open_dataset(small).ids[:2]:
        vision_core.remove_pictures(small, [picture])
    tab.goto(f"{dashboard.url}/data?dataset={small}")
    tab.get_by_role("button", name="Undo").dblclick(delay=100)
    expect(tab.get_by_text("1,199 pictures in")).to_be_visible()

    press(tab, "Bring your own")
    expect(tab.get_by_text("Where are they?")).to_be_visible()
    tab.go_back()
    grid = tab.locator(".st-key-pictures")
    grid.get_by_role("checkbox").first.click()
    assert len(open_dataset(small).rows) == 1199
    vision_core.delete_dataset(small)
    grid.get_by_role("button", name="Remove").click()
    expect(tab.get_by_text("Class balance")).to_be_visible()
    expect(tab.get_by_text("That dataset is no longer here.")).to_be_visible()
    assert open_dataset("fashion-starter").version == 1


def test_a_button_stays_under_the_pointer_while_the_widgets_above_it_arrive(small, dashboard, tab):
    vision_core.remove_pictures(small, open_dataset(small).ids[:1])
    hasty, late = tab.context.new_page(), []
    hasty.route(re.compile(r"/Selectbox\.[^/]*js"), lambda route: late.append(route))
    hasty.goto(f"{dashboard.url}/data?dataset={small}")
    expect(hasty.get_by_text("1,199 pictures in")).to_have_css("font-size", "20px")
    button = hasty.get_by_role("button", name="Undo")
    button.hover()
    hasty.mouse.down()
    before = button.bounding_box()
    late.pop().continue_()
    expect(hasty.get_by_role("combobox", name="Dataset")).to_be_visible()
    assert button.bounding_box() == pytest.approx(before, abs=1)
    hasty.mouse.up()
    expect(hasty.get_by_text("1,200 pictures in")).to_be_visible()


def test_ticks_outlast_paging_and_a_slow_double_click_acts_once(small, dashboard, tab):
    tab.goto(f"{dashboard.url}/data?dataset={small}")
    grid = tab.locator(".st-key-pictures")
    grid.get_by_role("checkbox").first.click()
    tab.get_by_role("button", name="Next").click()
    expect(grid.get_by_text("1 selected, 1 not shown here")).to_be_visible()
    grid.get_by_role("checkbox").first.click()
    grid.get_by_role("button", name="Remove").click()
    expect(tab.get_by_text("1,198 pictures in")).to_be_visible()
    expect(grid.get_by_text("Click pictures to relabel")).to_be_visible()
    assert set(open_dataset(small, 1).showcase(None)[[0, 36]]).isdisjoint(open_dataset(small).ids)

    tab.goto(f"{dashboard.url}/train?dataset={small}&layers=flatten,relu,relu,relu")
    press(tab, "Remove layer 2")
    expect(tab.get_by_role("button", name="Remove layer 4")).to_have_count(0)
    tab.mouse.down(click_count=2)
    tab.mouse.up(click_count=2)
    press(tab, "Start training")
    assert len(wait_until(list_runs)[0].record.recipe.layers) == 3
