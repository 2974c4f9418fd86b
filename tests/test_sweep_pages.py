"""The sweeps section, the queue, and Train beside them, without a browser."""

import pytest
from test_pages import no_worker, open_page, press, words  # noqa: F401
from test_queue import queued
from test_sweeps import SIMPLE, drafted

import vision_core
from pages.widgets import queue, visitor
from pages.widgets.queue import place_in_words
from pages.widgets.server import worker
from pages.widgets.sweep_form import SETTINGS, VALUES
from vision_core import list_runs
from vision_core.runs.store import draft_run, queue_run
from vision_core.runs.sweeps import queue_sweep, read_variations, sweep_recipes
from vision_core.training.device import pick_hardware
from vision_core.training.recipe import Recipe


@pytest.fixture(autouse=True)
def warm(monkeypatch):
    monkeypatch.setattr(worker, "hardware", pick_hardware("cpu"))


def open_section(dataset):
    return open_page("compare", tab="Try many settings", dataset=dataset)


def statuses():
    return [listing.status for listing in reversed(list_runs())]


def test_the_ready_made_sweep_is_priced_queued_once_cancelled_and_resumed(small):
    app = open_section(small)
    assert "12 runs will take about 40 seconds." in words(app)
    press(app, "Start the sweep")
    press(app, "Start the sweep")
    assert statuses() == ["queued"] * 12
    assert "<b>3rd in the queue</b> · train share 50%, seed 0" in words(app)
    press(app, "Cancel")
    assert statuses() == ["stopped"] + ["queued"] * 11
    assert "<b>2nd in the queue</b> · train share 50%, seed 0" in words(app)
    press(app, "Cancel sweep")
    assert statuses() == ["stopped"] * 12
    press(app, "Resume 12 runs")
    assert statuses() == ["queued"] * 12


def test_a_bad_value_is_explained_as_text_and_cannot_be_started(small):
    app = open_section(small)
    app.session_state["sweep-question"] = VALUES
    app.run().text_input(key="sweep-of-epochs").set_value("1, <b>two").run()
    assert "epochs should be a valid integer" in words(app)
    assert "&lt;b&gt;two" in words(app)
    assert next(button for button in app.button if button.label == "Start the sweep").disabled


def test_every_setting_comes_with_values_that_it_accepts():
    assert SETTINGS.keys() == Recipe.model_fields.keys()
    for name, (_, usual) in SETTINGS.items():
        assert len(sweep_recipes(read_variations([f"{name}={usual}"]), 1, {}).recipes) > 1


def test_a_sweep_from_outside_the_dashboard_opens_on_its_answer(small):
    summary = vision_core.summarise_sweep(vision_core.sweep(small, {"epochs": [1, 2]}, repeats=2, **SIMPLE))
    app = open_section(small)
    assert summary["verdict"] in words(app)
    assert list(app.dataframe[0].value["Mean"]) == [100 * value["mean"] for value in summary["values"]]


def test_train_keeps_its_form_during_a_sweep_and_its_run_goes_first(small):
    queue_sweep(drafted(small, "epochs=1,2"))
    app = open_page("train", dataset=small)
    assert "The queue has 2 runs." in words(app)
    press(app, "Start training")
    assert "Waiting for its turn: <b>1st in the queue</b>" in words(app)
    assert "<b>3rd in the queue</b> · epochs 2" in words(app)
    press(app, "Watch")
    assert "Waiting for its turn: <b>2nd in the queue</b>" in words(app)


def test_other_peoples_runs_are_only_a_count(small, monkeypatch):
    for owner in "aab":
        queued(small, owner=owner, name=f"by {owner}")
    monkeypatch.setattr(visitor, "me", lambda: "b")
    monkeypatch.setattr(visitor, "runs", lambda: [item for item in list_runs() if item.record.owner == "b"])
    app = open_section(small)
    assert "<b>2nd in the queue</b> · by b" in words(app)
    assert "Other people have 2 runs here." in words(app)
    assert "by a" not in words(app)
    assert [button.label for button in app.button].count("Cancel") == 1


def test_places_are_spelled_as_they_are_said():
    places = [place_in_words(place).split()[0] for place in (1, 2, 3, 4, 11, 12, 13, 21, 102, 111)]
    assert places == ["1st", "2nd", "3rd", "4th", "11th", "12th", "13th", "21st", "102nd", "111th"]


@pytest.mark.parametrize(
    ("page", "query", "button"),
    [("train", {}, "Start training"), ("compare", {"tab": "Try many settings"}, "Start the sweep")],
)
def test_a_click_is_not_lost_when_the_queue_empties_as_the_page_is_drawn(small, monkeypatch, page, query, button):
    theirs = queue_run(draft_run(small, Recipe()).model_copy(update={"owner": "Ada"}))
    app = open_page(page, dataset=small, **query)

    def look_then_empty():
        seen = list_runs()
        theirs.stop()
        return seen

    monkeypatch.setattr(queue, "list_runs", look_then_empty)
    press(app, button)
    assert "queued" in statuses()
