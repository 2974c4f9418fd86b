"""The six lessons in Chromium, with a real server and a real lesson worker."""

import re

import psutil
from dashboard import press, wait_until
from playwright.sync_api import expect

from vision_core import dataset_names, list_runs
from vision_core.data.catalog import STARTERS


def lesson_workers(dashboard):
    children = psutil.Process(dashboard.process.pid).children()
    alive = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in alive if "vision_core.lessons.worker" in child.cmdline()]


def choose(tab, name):
    tab.get_by_role("radio", name=name, exact=True).click()


def test_all_six_lessons(dashboard, tab):
    headline = tab.locator(".st-key-headline")
    assert lesson_workers(dashboard) == []
    tab.goto(f"{dashboard.url}/lessons")
    wait_until(lambda: lesson_workers(dashboard))[0].kill()
    expect(headline).to_contain_text("This lesson stopped before it had finished.")
    press(tab, "Train again")

    expect(headline).to_contain_text("It learned its three sums.")
    choose(tab, "Backward pass")
    expect(tab.locator(".st-key-explanation")).to_contain_text("loss.backward()")
    tab.get_by_role("slider", name="Seed").press("ArrowRight")
    expect(headline).to_contain_text("It got stuck.")
    tab.reload()
    expect(headline).to_contain_text("It got stuck.")
    expect(tab.locator(".st-key-seeds .point")).to_have_count(20)

    choose(tab, "Sine to cosine")
    tab.wait_for_function(
        "(points = document.querySelector('.st-key-sine-loss .vl-chart')?.data?.[0].x.length) > 0 && points < 300"
    )
    expect(headline).to_contain_text("The prediction closed in on the cosine.")
    expect(tab.locator(".st-key-replay .point")).to_have_count(60)

    choose(tab, "Learning rate")
    expect(tab.locator(".st-key-notes")).to_contain_text("Diverged: SGD at 10.")
    expect(tab.locator(".st-key-sgd-curves .legendtext")).to_have_text(["0.001: too low", "0.1: best", "10: diverged"])

    choose(tab, "Convolution")
    expect(headline).to_contain_text("The convolutional network wins")
    expect(tab.locator(".st-key-guesses-dense img")).to_have_count(10)

    choose(tab, "Memorising")
    expect(headline).to_contain_text("It memorised: 100.0% right on its 100 training pictures")
    expect(tab.locator(".st-key-guesses-train .right")).to_have_count(10)

    choose(tab, "Give-away")
    expect(headline).to_contain_text("It learned the mark, not the coat")
    expect(tab.locator(".st-key-exam-2 img").first).to_have_attribute("alt", "Pullover, which the model calls Coat")
    expect(tab).to_have_url(re.compile("lesson=Give-away"))

    assert (list_runs(), dataset_names()) == ([], [*STARTERS])
    (worker,) = lesson_workers(dashboard)
    tab.goto("about:blank")
    dashboard.kill()
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
