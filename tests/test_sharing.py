"""The report, and the file that carries a run to another Vision Lab."""

import io
import json
import random
import zipfile

import numpy as np
import pytest
from dashboard import SCORED, press
from made_up import class_files, store
from playwright.sync_api import expect

import vision_core
from vision_core import VisionLabError, dataset_names, export, file_names, list_runs, open_bundle, open_dataset

NAMES = ("</script><script>throw 1</script>", "<img src=/x.png>", "{{ 7 * 7 }}", "007", "=A1", "猫", *"abcd")


@pytest.fixture
def move_house(tmp_path, monkeypatch):
    return lambda: monkeypatch.setenv("VISION_LAB_HOME", str(tmp_path / "elsewhere"))


@pytest.fixture
def shapes_run(bring):
    dataset = bring(class_files(["disc", "cross"], 15))
    return vision_core.train(dataset.name, epochs=1, name="Mine")


def test_a_run_reopens_whole_elsewhere_without_its_removed_pictures(bring, tmp_path, move_house):
    first = bring(class_files(["secret", "cross"], 15))
    private = first.pictures(np.array([3])).tobytes()
    vision_core.remove_pictures(first.name, first.ids[3:4])
    vision_core.rename_classes(first.name, {"secret": "disc"})
    run = vision_core.train(first.name, epochs=2, name="Mine")
    vision_core.rename_classes(first.name, {"disc": "later"})
    file = export(run.id, "bundle", tmp_path / "run.visionlab").file
    with zipfile.ZipFile(file) as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
    assert first.pictures(np.array([4])).tobytes() in everything
    assert private not in everything
    assert b"secret" not in everything
    before, names = vision_core.summarise(run), file_names(run.dataset(), run.dataset().indices())
    further = vision_core.resume(run.id, epochs=2).scores().probabilities

    move_house()
    opened = open_bundle(file)
    assert vision_core.summarise(opened) == before | {"run": opened.id, "dataset_version": 1}
    dataset, scores = opened.dataset(), opened.scores()
    assert file_names(dataset, dataset.indices()) == [name.split("/")[1] for name in names]
    assert opened.classifier().probabilities(dataset.pictures(scores.pictures)) == pytest.approx(scores.probabilities)
    assert open_bundle(file) == opened
    assert np.array_equal(vision_core.resume(opened.id, epochs=2).scores().probabilities, further)
    assert (open_bundle(file) != opened, dataset_names()[2:]) == (True, [first.name])


def test_a_bundle_never_replaces_a_dataset_and_reuses_its_twin(shapes_run, bring, tmp_path, move_house):
    name = shapes_run.dataset().name
    starter = vision_core.train("mnist-starter", recipe="small-mlp", epochs=1)
    files = [export(run.id, "bundle", tmp_path / run.id).file for run in (shapes_run, starter)]
    move_house()
    mine = bring(class_files(["disc", "cross"], 15, seed=1))
    assert mine.name == name
    assert [open_bundle(file).dataset().name for file in files] == [f"{name} (2)", "mnist-starter"]
    assert np.array_equal(open_dataset(name).pictures(mine.indices()), mine.pictures(mine.indices()))


def rewritten(file, name, change):
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(result := io.BytesIO(), "w") as new:
        for member in old.namelist():
            content = change(old.read(member)) if member == name else old.read(member)
            if content is not None:
                new.writestr(member, content)
        new.writestr("../../escaped", b"")
    return result.getvalue()


def test_a_damaged_bundle_is_refused_and_leaves_nothing(shapes_run, tmp_path, move_house):
    file = export(shapes_run.id, "bundle", tmp_path / "good").file
    whole, draw = file.read_bytes(), random.Random(0)
    needed = ["run.json", "progress.json", "model.safetensors", "test.npy", "pixels-1.npy", "version-1.npy"]
    spoiled = [b"", *(whole[: draw.randrange(len(whole))] for _ in range(10))]
    spoiled += [rewritten(file, name, change) for name in needed for change in (lambda _: None, lambda x: x[:-40])]
    spoiled += [
        rewritten(file, "version-1.json", lambda text: text.replace(b'"disc"', b'"cross"')),
        rewritten(file, "run.json", lambda text: text.replace(b'"filters": 32', b'"filters": 999999')),
        rewritten(file, "run.json", lambda text: text.replace(b'"finished"', b'"queued"')),
    ]
    move_house()
    for content in spoiled:
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(VisionLabError, match="damaged or cut off"):
            open_bundle(tmp_path / "bad")
    newer = rewritten(file, "run.json", lambda text: json.dumps(json.loads(text) | {"format": 2}))
    (tmp_path / "bad").write_bytes(newer)
    with pytest.raises(VisionLabError, match="newer Vision Lab"):
        open_bundle(tmp_path / "bad")
    assert (list_runs(), dataset_names()[2:], list(tmp_path.rglob("escaped"))) == ([], [], [])


def test_the_report_opens_offline_and_a_bundle_opens_from_home(clothes, tab, dashboard, tmp_path, move_house):
    move_house()
    store(NAMES[1], NAMES, *clothes)
    run = vision_core.train(NAMES[1], epochs=2, name=NAMES[0])
    scores = run.scores()
    with tab.context.browser.new_context(offline=True) as offline:
        requests, errors, page = [], [], offline.new_page()
        offline.on("request", lambda request: requests.append(request.url))
        offline.on("weberror", errors.append)
        page.goto(address := export(run.id, "report", tmp_path / "report.html").file.as_uri())
        expect(page.get_by_role("heading", level=1)).to_have_text(NAMES[0])
        expect(page.locator(".score")).to_contain_text(f"{scores.accuracy:.1%} It named {scores.right} of 200")
        expect(page.locator("[data-chart=confusion] .ytick").nth(1)).to_have_text(NAMES[1])
        expect(page.locator("[data-chart] .cartesianlayer")).to_have_count(4)
        expect(page.locator("figcaption").nth(2)).to_have_text(NAMES[2])
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth === 28).length") == 10 + 24
        assert (requests, errors) == ([address], [])

    tab.goto(dashboard.url)
    press(tab, "Open a shared run")
    tab.locator("input[type=file]").set_input_files(export(run.id, "bundle", tmp_path / "run.visionlab").file)
    expect(tab.get_by_text(f"{scores.right} of 200 {SCORED}")).to_be_visible()
