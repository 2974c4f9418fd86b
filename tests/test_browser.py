"""The dashboard in Chromium, with a real server and a real worker."""

import re

import numpy as np
import psutil
from dashboard import SCORED, open_tab, press, visit, wait_until
from made_up import store
from playwright.sync_api import expect

import vision_core
from vision_core import list_runs
from vision_core.runs.store import draft_run, queue_run
from vision_core.training.recipe import Recipe


def wait_for_curve(tab, more_than=2):
    points = f"document.querySelector('.st-key-live-accuracy .vl-chart')?.data?.[1].x.length > {more_than}"
    tab.wait_for_function(points, timeout=45_000)


def test_the_whole_trip(dashboard, tab):
    tab.goto(dashboard.url)
    press(tab, "Train a first model")
    wait_for_curve(tab, more_than=1)
    run = list_runs()[0].run
    assert f"run={run.id}" in tab.url
    expect(tab.get_by_text(run.record().plan.hardware.name)).to_be_visible()
    expect(tab.locator(".st-key-watched .tile")).to_have_count(12)

    tab.reload()
    expect(tab.get_by_text(SCORED)).to_be_visible()
    scores = run.scores()
    assert scores.accuracy > 0.8
    assert [listing.status for listing in list_runs()] == ["finished"]
    expect(tab.locator(".st-key-accuracy")).to_have_text(f"{scores.accuracy:.1%}")
    expect(tab.get_by_text(f"{scores.right:,} of 2,000")).to_be_visible()
    expect(tab.get_by_text("Model kept")).to_have_count(2)

    # The square in the row of pullovers and the column of coats.
    def point_at_it():
        square = tab.locator(".st-key-confusion .point").nth(2 * 10 + 4).bounding_box()
        tab.mouse.move(square["x"] + 10, square["y"] - 8)
        tab.mouse.move(square["x"] + 12, square["y"] - 8)
        tab.wait_for_timeout(200)
        return tab.locator(".st-key-confusion .hovertext", has_text=re.compile("Pullover.*Coat")).count()

    wait_until(point_at_it, 20)  # Plotly reports a click only on what it shows as hovered
    tab.mouse.down()
    tab.mouse.up()
    expect(tab.get_by_text(re.compile(f"^{scores.confusion[2, 4]} pictures? of Pullover .* Coat"))).to_be_visible()
    expect(tab.locator(".st-key-cell img").first).to_have_attribute("alt", "Pullover, which the model calls Coat")
    tab.get_by_text("Shares", exact=True).click()
    expect(tab.locator(".st-key-confusion .textpoint").first).to_have_text(f"{scores.per_class[0].accuracy:.0%}")
    tab.get_by_text("Precision and F1").click()
    expect(tab.get_by_test_id("stDataFrame")).to_be_visible()

    visit(tab, "Train")
    expect(tab.get_by_role("button", name="Start training")).to_be_visible()
    visit(tab, "Try it")
    expect(tab.get_by_text(f"It says {scores.classes[scores.guesses[0]]}.")).to_be_visible()
    assert f"run={run.id}" in tab.url


def test_the_live_view_grows_in_place_and_never_goes_back(small, dashboard, tab):
    run, _ = (queue_run(draft_run(small, Recipe(seconds=seconds))) for seconds in (300, 1))
    tab.goto(f"{dashboard.url}/train?run={run.id}")
    wait_for_curve(tab, more_than=0)
    expect(tab.get_by_text("1st in the queue")).to_be_visible()  # whose own reruns must not redraw what is old
    drawing = tab.locator(".st-key-live-loss .main-svg").first.element_handle()
    tab.evaluate("""() => {
      window.seen = [];
      setInterval(() => seen.push([
        document.querySelectorAll(".st-key-live-loss .scatterlayer .point").length,
        Number(document.querySelector("[data-slot=Epoch]").textContent),
        document.querySelector("progress").value,
      ]), 20);
    }""")
    tab.wait_for_function("seen.length > 100 && seen.at(-1).every((value, place) => value > seen[0][place])")
    assert (np.diff(tab.evaluate("seen"), axis=0) >= 0).all()
    assert drawing.evaluate("element => element.isConnected")
    expect(tab.locator(".st-key-watched .tile.right").nth(5)).to_be_visible()
    shown = tab.locator("[data-slot='Validation accuracy']").inner_text()
    assert shown in [f"{check.validation_accuracy:.1%}" for check in run.progress().checks[1:]]


def test_a_cold_link_opens_its_page_with_its_selection(dashboard, tab):
    tab.goto(f"{dashboard.url}/data?dataset=mnist-starter")
    expect(tab.get_by_text("Handwritten digits: a sample")).to_be_visible()
    tab.get_by_role("combobox", name="Class").click()
    tab.get_by_role("option", name="7").click()
    tab.get_by_role("radio", name="Validation").click()
    expect(tab.get_by_text("100 pictures", exact=True)).to_be_visible()
    expect(tab.locator(".st-key-pictures img[alt='7']")).to_have_count(36)
    tab.get_by_role("button", name="Page 3").click()
    expect(tab.locator(".st-key-pictures img")).to_have_count(100 - 2 * 36)
    expect(tab.locator(".st-key-balance .point")).to_have_count(30)

    press(tab, "Train on these")
    press(tab, "Start training")
    assert wait_until(list_runs)[0].record.dataset == "mnist-starter"


def test_a_run_outlasts_its_tab_its_worker_and_its_server(small, dashboard, tab):
    run = queue_run(draft_run(small, Recipe(seconds=300)))
    other = open_tab(tab.context)
    other.goto(f"{dashboard.url}/train")
    wait_for_curve(other)
    other.reload()
    wait_for_curve(other)
    visit(other, "Data")
    expect(other.get_by_text("Class balance")).to_be_visible()
    other.close()
    step = run.progress().latest.step
    wait_until(lambda: run.progress().latest.step > step)

    tab.goto(dashboard.url)
    press(tab, "Watch")
    wait_for_curve(tab)
    dashboard.worker().kill()
    expect(tab.get_by_text("This run was interrupted.")).to_be_visible()
    press(tab, "Resume")
    wait_until(lambda: run.record().status == "running")

    tab.goto("about:blank")
    worker = dashboard.worker()
    dashboard.kill()
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    dashboard.start()
    tab.goto(f"{dashboard.url}/results?run={run.id}")
    expect(tab.get_by_text("This run was interrupted.")).to_be_visible()
    press(tab, "Resume")
    expect(tab.get_by_text("It carries on if you leave")).to_be_visible()
    tab.get_by_role("button", name="Stop").dblclick(delay=150)
    expect(tab.get_by_text("The best model up to then was kept.")).to_be_visible()
    expect(tab.get_by_text(SCORED)).to_be_visible()
    assert run.scores().accuracy > 0.6


def test_runs_are_renamed_trained_further_and_deleted_and_names_stay_text(clothes, dashboard, tab):
    picture = "![x](/x.png)<img src=/x.png>"
    classes = (picture, "<b>x</b>", "**x**", "007", "=A1", "猫", ":red[x]", "$x$", "{}", "%{y}")
    store(picture, classes, *clothes)
    run = vision_core.train(picture, epochs=1)
    tab.goto(f"{dashboard.url}/results")
    expect(tab.locator(".st-key-confusion .ytick")).to_have_text([f"{picture[:11]}…{picture[-10:]}", *classes[1:]])

    press(tab, "Rename")
    tab.get_by_label("Name of this run").fill(f"**mine** {picture}")
    press(tab, "Save name")
    wait_until(lambda: run.record().name == f"**mine** {picture}")
    tab.keyboard.press("Escape")

    press(tab, "Train more")
    press(tab, "Train further")
    wait_until(lambda: run.record().status == "finished" and run.progress().latest.epoch == 6)
    expect(tab.locator(".st-key-accuracy")).to_have_text(f"{run.scores().accuracy:.1%}")

    for name, sign in (("Home", f"**mine** {picture}"), ("Try it", "It says"), ("Results", SCORED)):
        visit(tab, name)
        expect(tab.get_by_text(sign)).to_be_visible()
        expect(tab.locator("img[src$='x.png']")).to_have_count(0)
    press(tab, "Delete")
    press(tab, "Delete for good")
    expect(tab.get_by_text("No model has been trained yet.")).to_be_visible()
    assert list_runs() == []
