"""Comparing runs: the paired test, the rankings, the command and the page."""

import json
import re
import shutil

import numpy as np
import pytest
from dashboard import ROOT
from dashboard import press as click
from made_up import store
from playwright.sync_api import expect
from scipy.stats import binomtest
from test_cli import vision_lab
from test_pages import no_worker, open_page, press, words  # noqa: F401

import vision_core
from pages.widgets import visitor
from vision_core import VisionLabError, list_runs
from vision_core.analysis.paired import Paired
from vision_core.analysis.scores import ClassScore
from vision_core.data.catalog import STARTERS
from vision_core.figures.comparison import MOST_CLASSES, class_gaps, overlaid_curves
from vision_core.runs.differences import differing_settings
from vision_core.runs.ranking import first_choice, standings
from vision_core.runs.store import adopt_run, draft_run, queue_run
from vision_core.training.recipe import make_recipe

CLASSES = STARTERS["fashion-starter"].classes


@pytest.fixture(scope="module")
def trained(clothes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VISION_LAB_HOME", str(folder))
        store("small", CLASSES, *clothes)
        rates = {"<i>weak</i> {0}": 0.00003, "strong": 0.003}
        settings = {"recipe": "small-mlp", "epochs": 2}
        return folder, [vision_core.train("small", name=name, learning_rate=rates[name], **settings) for name in rates]


@pytest.fixture
def pair(trained, home):
    """A weak run and a newer, strong one."""
    shutil.copytree(trained[0], home)
    return trained[1]


def twin(run, **changes):
    record = run.record().model_copy(update=changes)
    copy = adopt_run(record, lambda _: {})
    shutil.copytree(run.folder, copy.folder, ignore=shutil.ignore_patterns("run.json"), dirs_exist_ok=True)
    return copy


def table_of(both, only_before, only_after, neither):
    counts = both, only_before, only_after, neither
    return Paired.of(np.repeat([True, True, False, False], counts), np.repeat([True, False, True, False], counts))


def in_url(app):
    return {name: value if isinstance(value, str) else value[-1] for name, value in app.query_params.items()}


@pytest.mark.parametrize(
    ("table", "p_value"),
    [((59, 6, 16, 80), 0.0524788), ((1, 1, 7, 12), 0.0703125), ((9, 0, 6, 9), 2 / 64), ((9, 4, 4, 9), 1)],
)
def test_the_paired_test_on_known_tables(table, p_value):
    assert table_of(*table).p_value == pytest.approx(p_value, rel=1e-5)
    assert table_of(*table).p_value == pytest.approx(binomtest(table[1], table[1] + table[2]).pvalue)


def test_the_paired_test_agrees_with_scipy_on_random_tables():
    random = np.random.default_rng(0)
    for most in (3, 30, 300, 30_000) * 40:
        disagreements = random.integers(1, most + 1)
        only_before = random.binomial(disagreements, random.uniform(0.45, 0.55))
        paired = table_of(7, only_before, disagreements - only_before, 3)
        assert (paired.only_before, paired.disagreements) == (only_before, disagreements)
        assert paired.p_value == pytest.approx(binomtest(only_before, disagreements).pvalue, rel=1e-6)


@pytest.mark.parametrize(
    ("table", "verdict"),
    [
        ((900, 10, 24, 66), "B is better than A by 1.4 points, more than luck explains."),
        ((900, 24, 10, 66), "A is better than B by 1.4 points, more than luck explains."),
        ((800, 40, 54, 106), "It is too close to call: B is ahead by 1.4 points, which luck could explain."),
        ((9000, 0, 1, 999), "It is too close to call: B is ahead by less than 0.1 points, which luck could explain."),
        ((5, 2, 2, 5), "It is too close to call: A and B get equally many pictures right."),
    ],
)
def test_the_verdict_in_words(table, verdict):
    assert table_of(*table).verdict("A", "B") == verdict


def test_two_real_runs_are_counted_picture_by_picture(pair):
    weak, strong = pair
    comparison = vision_core.compare(weak.id, strong.id)
    was, now = (run.scores().guesses == run.scores().labels for run in pair)
    assert comparison.difference == pytest.approx(strong.outcome().test_accuracy - weak.outcome().test_accuracy)
    assert comparison.p_value == pytest.approx(binomtest((was & ~now).sum(), (was != now).sum()).pvalue)
    assert comparison.verdict.startswith("B is better than A")
    assert comparison.only_right(1).tolist() == np.flatnonzero(now & ~was).tolist()
    assert comparison.settings == {"Learning rate": ["3e-05", "0.003"]}
    assert vision_core.compare(strong.id, weak.id).difference == -comparison.difference


def test_identical_runs_are_too_close_to_call(pair):
    for other in (pair[1], vision_core.repeat(pair[1].id)):
        comparison = vision_core.compare(pair[1].id, other.id)
        assert (comparison.difference, comparison.p_value, comparison.settings) == (0, 1, {})
        assert "too close to call" in comparison.verdict


def test_the_verdict_says_when_the_seed_or_the_clock_is_all_that_differs(pair):
    strong = pair[1]
    other = twin(strong, plan=strong.record().plan.model_copy(update={"seed": 1}))
    assert "only in their seed" in vision_core.compare(strong.id, other.id).cautions()[0]
    slowed, checks = twin(strong), strong.progress().checks
    slowed.report(strong.progress().model_copy(update={"checks": checks[:2]}))
    told = vision_core.compare(strong.id, slowed.id).cautions()
    assert "not the luck of the seed" in told[0]
    assert f"A took {checks[-1].step} steps and B took {checks[1].step}," in told[1]


def test_a_run_that_is_trained_further_is_read_again(pair):
    weak, strong = pair
    vision_core.compare(weak.id, strong.id)
    vision_core.resume(strong.id, epochs=3)
    comparison = vision_core.compare(weak.id, strong.id)
    assert comparison.sides[1].accuracy == strong.outcome().test_accuracy
    assert comparison.settings["Further training asked for"] == ["–", "3 epochs"]


def test_only_runs_on_the_same_data_are_tested_or_ranked_together(pair, clothes):
    weak, strong = pair
    store("inverted", CLASSES, 255 - clothes[0], *clothes[1:])  # the same rows, over other pictures
    vision_core.relabel("small", weak.dataset().ids[:1], "Bag" if weak.dataset().labels[0] != 8 else "Coat")
    vision_core.undo("small")
    other, edited, undone = twin(weak, dataset="inverted"), twin(weak, dataset_version=2), twin(weak, dataset_version=3)
    for run, reason in ((other, "different datasets"), (edited, "different versions")):
        with pytest.raises(VisionLabError, match=reason):
            vision_core.compare(strong.id, run.id)
    assert vision_core.compare(undone.id, strong.id).difference > 0
    ranks = {row.listing.run: row.rank for row in standings(list_runs())}
    assert ranks == {strong: 1, weak: 2, undone: 2, other: 1, edited: 1}
    page = words(open_page("compare", runs=f"{strong.id},{edited.id}"))
    assert "different versions" in page
    assert "better than" not in page


def test_rankings_use_validation_and_the_verdict_says_when_that_disagrees(pair):
    weak, strong = pair
    lucky = twin(weak, outcome=weak.outcome().model_copy(update={"validation_accuracy": 0.99}))
    assert [row.listing.run for row in standings(list_runs())] == [lucky, strong, weak]
    assert "validation pictures A is ahead" in vision_core.compare(lucky.id, strong.id).cautions()[-1]
    page = words(open_page("compare", runs=f"{weak.id},{strong.id},{lucky.id}"))
    assert "B and C rank highest on validation" in page
    assert "B is better than C" in page


def test_the_page_opens_on_the_newest_two_or_on_a_run_and_the_one_it_follows(pair):
    weak, strong = pair
    queue_run(draft_run("small", make_recipe()))
    assert first_choice(standings(list_runs()), None) == [weak.id, strong.id]
    follower = twin(weak, follows=strong.id)
    assert first_choice(standings(list_runs()), follower.id) == [strong.id, follower.id]
    app = open_page("results", run=follower.id)
    press(app, "Compare the two")
    assert "A is better than B" in words(app)


def test_a_setting_left_to_the_recipe_is_no_difference_from_the_same_one_given(pair):
    def differences(**settings):
        return differing_settings([draft_run("small", make_recipe(**each)) for each in ({}, settings)])

    assert differences(recipe="scratch", seconds=10) == {}
    assert differences(mirror=True, schedule="cosine").keys() == {"Mirror", "Schedule"}


def test_the_charts_hold_the_runs_own_numbers(pair):
    checks = pair[1].progress().checks[1:]
    for along in ("step", "seconds"):
        _, line = overlaid_curves(dict(zip("AB", (run.progress() for run in pair), strict=True)), "loss", along)["data"]
        assert line["x"] == [getattr(check, along) for check in checks]
        assert line["y"] == [check.validation_loss for check in checks]

    def scores(right):
        return [ClassScore(f"<b>{n}", 1000, right(n), 0) for n in range(500)] + [ClassScore("untested", 0, 0, 0)]

    layout = class_gaps({"A": scores(lambda n: 0), "B": scores(lambda n: n)})["layout"]
    assert layout["yaxis"]["ticktext"] == [f"&lt;b&gt;{499 - n}" for n in range(MOST_CLASSES)]
    assert layout["annotations"][0]["text"] == "B by 49.9 points"


def test_the_command_answers_in_json_and_refuses_in_one_line(pair):
    weak, strong = pair
    answer = json.loads(vision_lab("compare", weak.id, strong.id, "--json").stdout)
    comparison = vision_core.compare(weak.id, strong.id)
    assert (answer["difference"], answer["p_value"]) == (comparison.difference, comparison.p_value)
    assert np.mean(list(answer["per_class_difference"].values())) == pytest.approx(comparison.difference, abs=0.03)
    refusal = vision_lab("compare", weak.id, twin(weak, dataset="other").id, "--json")
    assert (refusal.returncode, refusal.stdout, refusal.stderr.count("\n")) == (2, "", 1)
    assert "different datasets" in refusal.stderr


def test_the_table_opens_on_the_chosen_runs_and_then_keeps_its_order(pair):
    _, strong = pair
    others = [twin(strong, dataset="other") for _ in range(2)]
    for chosen, unchosen, first in ((pair, others, "small"), (others, pair, "other")):
        app = open_page("compare", runs=",".join(run.id for run in chosen))
        assert app.dataframe[0].value["Pictures"][0] == first
        app.multiselect[0].set_value([unchosen[0].id]).run()
        assert app.dataframe[0].value["Pictures"][0] == first


def test_runs_that_are_unscored_damaged_or_not_ours_leave_the_page_standing(pair, monkeypatch):
    weak, strong = pair
    queued, damaged, spoiled = queue_run(draft_run("small", make_recipe())), twin(weak), twin(weak)
    (damaged.folder / "run.json").write_text("{")
    spoiled.test_path(spoiled.outcome().step).write_text("")
    app = open_page("compare", runs=f"{queued.id},{damaged.id},{strong.id}")
    assert all(part in words(app) for part in ("needs two runs", "It has no score", "run.json", "<td>small-mlp"))
    app.multiselect[0].set_value([spoiled.id, strong.id]).run()
    assert "test.npy" in words(app)
    assert len(app.dataframe[0].value) == 5

    monkeypatch.setattr(visitor, "runs", lambda: [item for item in list_runs() if item.run == weak])
    app = open_page("compare", runs=f"{strong.id},{weak.id}")
    assert in_url(app)["runs"] == weak.id
    assert "Change one thing, train again" in words(app)


@pytest.mark.parametrize(
    "settings",
    [
        {"recipe": "scratch", "seconds": 7.5, "shift": 0, "mirror": True, "patience": 300, "device": "cpu"},
        {"recipe": "quick", "seconds": 4},
        {
            **{"recipe": "small-mlp", "layers": "pool 2, flatten", "epochs": 3, "optimizer": "sgd", "momentum": 0},
            **{"learning_rate": 1e-9, "weight_decay": 0.01, "schedule": "cosine", "batch_size": 16, "seed": 5},
        },
    ],
)
def test_change_one_thing_copies_every_setting_and_a_refresh_keeps_them(small, settings):
    run = queue_run(draft_run(small, make_recipe(**settings)))
    run.stop()
    app = open_page("train", batch_size="99", seed="9", layers="flatten")  # to be replaced
    app.switch_page(str(ROOT / "pages" / "compare.py")).run()
    press(app, "Change one thing")
    assert "Nothing is changed yet" in words(app)
    press(open_page("train", **in_url(app)), "Start training")
    new = list_runs()[0].record
    assert (new.dataset, new.recipe, new.follows) == (small, run.record().recipe, run.id)


def test_a_time_outlasts_a_look_at_another_way_only_for_the_recipe_that_has_one(small):
    for recipe, way, left in (("scratch", "scratch", [7.5]), ("small-mlp", "textbook", [])):
        app = open_page("train", dataset=small, recipe=recipe, seconds="7.5")
        app.button_group[0].set_value("quick").run()
        app.button_group[0].set_value(way).run()
        assert [slider.value for slider in app.select_slider] == left


def test_a_bad_setting_is_dropped_from_the_url_and_blocks_start_when_typed(small):
    app = open_page("train", dataset=small, epochs="many", seed="4", patience=str(10**30), optimizer="<b>")
    assert {"epochs", "optimizer", "seed"} & in_url(app).keys() == {"seed"}
    for name, value in {"epochs": 0, "shift": 900, "learning_rate": -1.0}.items():
        app.number_input(key=name).set_value(value).run()
        assert f"{name} should be" in words(app)
        assert next(button for button in app.button if button.label == "Start training").disabled
        app.number_input(key=name).set_value(None)


def test_an_impossible_layer_is_explained_once(small):
    app = open_page("train", dataset=small, layers="flatten, pool 2")
    assert words(app).count('role="alert"') == 1
    assert next(button for button in app.button if button.label == "Start training").disabled


def test_in_a_browser_from_the_verdict_to_changing_one_thing(pair, dashboard, tab):
    weak, strong = pair
    deleted = twin(strong)
    tab.goto(f"{dashboard.url}/compare?runs={weak.id},{deleted.id}")
    expect(tab.locator(".st-key-only-1 img")).to_have_count(8)
    deleted.delete()
    tab.get_by_role("radio", name="Seconds").click()
    expect(tab).to_have_url(re.compile(f"runs={weak.id}$"))

    tab.goto(f"{dashboard.url}/compare")
    expect(tab.get_by_text("B is better than A")).to_be_visible()
    expect(tab.locator(".st-key-verdict")).to_contain_text("<i>weak</i> {0}")
    expect(tab.locator(".st-key-only-1 img")).to_have_count(8)
    tab.get_by_role("radio", name="Seconds").click()
    expect(tab.get_by_text("Seconds since the run began")).to_have_count(2)

    tab.get_by_test_id("stDataFrame").locator(".dvn-scroller").click(position={"x": 16, "y": 52}, delay=50)
    expect(tab).to_have_url(re.compile(f"runs={weak.id}$"))
    expect(tab.get_by_text("Tick a second run")).to_be_visible()
    click(tab, "Change one thing")
    tab.get_by_text("Advanced", exact=True).click()
    for epochs, said in (("5000", "epochs should be less than or equal to 1000"), ("4", "Changed: epochs 2 → 4.")):
        tab.get_by_role("spinbutton", name="Epochs").fill(epochs)
        tab.keyboard.press("Enter")
        expect(tab.get_by_text(said)).to_be_visible()
    tab.reload()
    expect(tab.get_by_text("Changed: epochs 2 → 4.")).to_be_visible()
