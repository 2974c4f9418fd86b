"""What the pages do, without a browser."""

from pathlib import Path

import pytest
import streamlit as st
from dashboard import ROOT
from made_up import class_files, encoded
from PIL import Image
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.testing.v1 import AppTest

import vision_core
from pages.widgets import navigation
from pages.widgets.models import MOST_MODELS
from pages.widgets.navigation import PAGES
from pages.widgets.server import tutor, worker
from vision_core import Run, list_runs
from vision_core.data import access
from vision_core.data.pictures import as_image
from vision_core.runs.predicting import Predictor
from vision_core.runs.store import draft_run, queue_run
from vision_core.training.recipe import Recipe


@pytest.fixture(autouse=True)
def no_worker(monkeypatch):
    """Runs stay queued, so that the tests can read what was asked for."""
    monkeypatch.setattr(worker, "keep_alive", lambda: None)
    yield
    tutor.close()


def open_page(name, **query):
    st.cache_resource.clear()  # components are registered with one app only
    app = AppTest.from_file(str(Path(__file__).with_name("app_entry.py")), default_timeout=60).run()
    app.query_params.update(query)
    app.switch_page(str(ROOT / "pages" / f"{name}.py")).run()
    assert not app.exception
    return app


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def words(app):
    return " ".join(element.proto.body for element in app.get("html"))


@pytest.mark.parametrize("name", PAGES)
def test_every_page_of_an_empty_workspace_has_a_button_that_trains(name):
    app = open_page(name, run="gone", dataset="gone")
    assert any("train" in button.label.lower() for button in app.button)


def test_the_advanced_panel_reaches_the_recipe(small):
    app = open_page("train", dataset=small)
    numbers = {"epochs": 2, "learning_rate": 0.01, "batch_size": 32, "patience": 4, "seed": 7, "shift": 2}
    for name, value in numbers.items():
        app.number_input(key=name).set_value(value)
    app.selectbox(key="optimizer").set_value("adam")
    app.selectbox(key="schedule").set_value("cosine")
    app.toggle(key="mirror").set_value(True).run()
    press(app, "Start training")

    (listing,) = list_runs()
    plan = vision_core.resume(listing.run.id).record().plan
    assert listing.record.recipe.epochs == numbers.pop("epochs")
    assert {name: getattr(plan, name) for name in numbers} == numbers
    assert (plan.optimizer, plan.schedule, plan.mirror) == ("adam", "cosine", True)


def test_mirroring_does_not_follow_the_user_to_digits():
    app = open_page("train")
    app.toggle(key="mirror").set_value(True).run()
    app.selectbox(key="dataset-picker").set_value("mnist-starter").run()
    assert app.toggle[-1].disabled
    press(app, "Start training")
    assert not list_runs()[0].record.recipe.mirror


def test_pressing_the_button_twice_queues_one_run():
    for _ in range(2):
        press(open_page("home"), "Train a first model")
    assert len(list_runs()) == 1


def test_a_failed_and_a_damaged_run_explain_themselves(small):
    run = vision_core.train(small, epochs=3, optimizer="sgd", learning_rate=1000)
    for name in ("train", "results", "try_it"):
        assert "learning rate ten times lower" in words(open_page(name, run=run.id))
    (run.folder / "run.json").write_text("{")
    app = open_page("results", run=run.id)
    assert "damaged" in words(app)
    press(app, "Delete for good")
    assert list_runs() == []


def test_try_it_answers_for_an_upload_and_explains_a_bad_one(small):
    run = vision_core.train(small, epochs=1)
    dataset, scores = run.dataset(), run.scores()
    app = open_page("try_it", run=run.id)
    app.button_group[0].set_value("Upload").run()

    def upload(content):
        app.file_uploader(key="own-picture").set_value(("a.png", content, "image/png")).run()
        return words(app)

    answers = Predictor.of(run).answers(dataset.pictures(scores.pictures))
    place = next(place for place, answer in enumerate(answers) if not answer.unfamiliar and answer.confidence < 0.9)
    said = upload(encoded(as_image(dataset.pictures(scores.pictures[[place]])[0])))
    assert f"says <b>{scores.classes[scores.guesses[place]]}</b>" in said
    assert f"It is {scores.confidence[place]:.0%} sure." in said
    assert "Unfamiliar." in upload(encoded(Image.new("RGB", (900, 600), "teal")))
    assert "That file is not a picture." in upload(b"hello")
    press(app, "Classify")
    assert "Choose some pictures first." in words(app)


def test_loaded_models_stay_in_the_session_up_to_a_bound(small, monkeypatch):
    runs = [vision_core.train(small, epochs=1) for _ in range(MOST_MODELS + 1)]
    loaded, load = [], Run.classifier
    monkeypatch.setattr(Run, "classifier", lambda run: loaded.append(run) or load(run))
    app = open_page("try_it", run=runs[0].id)
    for run in (runs[1], runs[0], runs[1]):
        app.selectbox(key="run-picker").set_value(run.id).run()
    for name in ("data", "try_it"):
        app.switch_page(str(ROOT / "pages" / f"{name}.py")).run()
    assert loaded == runs[:2]

    for run in runs:
        app.selectbox(key="run-picker").set_value(run.id).run()
    assert [run for run, _ in app.session_state["models"]] == [run.id for run in runs[1:]]


def test_advanced_settings_are_shown_beside_the_button_and_can_be_reset():
    app = open_page("train")
    app.number_input(key="learning_rate").set_value(500.0).run()
    assert "Set under Advanced: learning rate 500.0." in [text.value for text in app.text]
    press(app, "Reset")
    press(app, "Start training")
    assert list_runs()[0].record.recipe.learning_rate is None


def test_a_rename_leaves_the_form_empty_and_a_bad_one_leaves_the_page(small):
    app = open_page("data", dataset=small)
    app.text_input[0].set_value("Vest")
    press(app, "Rename class")
    press(app, "Rename class")
    assert "Give the class a name" in words(app)
    assert app.metric
    assert vision_core.open_dataset(small).info.change == "Renamed T-shirt/top to Vest"


def test_adding_to_a_dataset_that_is_gone_shows_the_data_page():
    assert "Clothes and shoes" in words(open_page("data", dataset="gone", bring="more"))


def test_results_offers_training_again_only_while_the_dataset_differs(small):
    run = vision_core.train(small, epochs=1)
    vision_core.remove_pictures(small, run.dataset().ids[:1])
    assert "has been edited" in words(open_page("results", run=run.id))
    vision_core.undo(small)
    assert "has been edited" not in words(open_page("results", run=run.id))


def test_own_layers_stay_with_their_recipe_when_the_pictures_or_the_way_change(bring):
    photos = bring(class_files(["disc", "cross"], 8, size=(100, 80))).name
    app = open_page("train", layers="pool 2, flatten")
    app.session_state["building"] = True
    app.query_params["layers"] = "pool 2, flatten"
    assert "<b>1,970</b> parameters" in words(app.run())
    assert "parameters in all" in words(app.selectbox(key="dataset-picker").set_value(photos).run())
    app.button_group[0].set_value("quick").run()
    assert "layers" not in app.query_params


@pytest.mark.parametrize(("field", "wrong", "right"), [("0-conv-stride", 0, 2), ("2-dropout-share", 1.0, 0.25)])
def test_a_layer_setting_out_of_range_blocks_the_start(small, field, wrong, right):
    app = open_page("train", dataset=small)
    app.session_state["building"] = True
    app.query_params["layers"] = "conv 4 k3, flatten, dropout 0.5"
    app.run().number_input(key=f"layer-{field}").set_value(wrong)
    press(app, "Start training")
    assert (f"got {wrong}." in words(app), list_runs()) == (True, [])
    app.number_input(key=f"layer-{field}").set_value(right).run()
    press(app, "Start training")
    place, _, name = field.split("-")
    assert getattr(list_runs()[0].record.recipe.layers[int(place)], name) == right


def test_a_click_meant_for_a_deleted_dataset_trains_no_other(small):
    app = open_page("train", dataset=small)
    vision_core.delete_dataset(small)
    press(app, "Start training")
    assert (app.toast[0].value, list_runs()) == ("That dataset is no longer here.", [])


@pytest.mark.parametrize("name", ["train", "results"])
def test_a_click_meant_for_a_deleted_run_resumes_no_other(small, name):
    runs = [queue_run(draft_run(small, Recipe())) for _ in range(2)]
    for run in runs:
        run.stop()
    app = open_page(name, run=runs[0].id)
    runs[0].delete()
    press(app, "Resume")
    assert (app.toast[0].value, runs[1].record().status) == ("That run is no longer here.", "stopped")


def test_a_visitors_photos_train_from_scratch_until_the_host_has_the_weights(bring, monkeypatch):
    photos = bring(class_files(["disc", "cross"], 8, size=(100, 80)))
    access.share(photos.folder, True)
    monkeypatch.setattr(access, "_identify", lambda: "Ada #1")
    press(open_page("train", dataset=photos.name), "Start training")
    assert list_runs()[0].record.recipe.recipe == "scratch"


def test_leaving_a_page_leaves_its_timers_nothing_to_run(monkeypatch):
    """`go_to` leans on an internal of Streamlit's, so this fails when that moves."""

    def script():
        import streamlit as st

        from pages.widgets.navigation import go_to

        st.fragment(st.session_state["note"], run_every=1)()
        go_to("home")

    timers, known = [], []

    def note(*_, **__):
        context = get_script_run_ctx()
        timers[:] = timers or list(context.fragment_storage._fragments)
        known.append([context.fragment_storage.contains(timer) for timer in timers])

    monkeypatch.setattr(navigation.st, "switch_page", note)
    app = AppTest.from_function(script, default_timeout=60)
    app.session_state["note"] = note
    assert not app.run().exception
    assert known == [[True], [False]]
