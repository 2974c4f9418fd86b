"""A sweep in a real browser, across a crash of the server."""

from dashboard import press, visit, wait_until
from playwright.sync_api import expect

from vision_core import list_runs, train


def test_a_sweep_and_its_queue_outlast_a_restart(small, dashboard, tab):
    train(small, name="plain", recipe="small-mlp", epochs=1, batch_size=8)
    tab.goto(f"{dashboard.url}/compare?dataset={small}")
    tab.get_by_role("tab", name="Try many settings").click()
    tab.get_by_text("Which value is best?").click()
    expect(tab.get_by_label("Epochs: values to try", exact=True)).to_be_visible()
    tab.get_by_role("combobox", name="Other settings").click()
    tab.get_by_role("option", name="As in plain").click()
    for name, value in (("Epochs: values to try", "1000, 1"), ("Repeats", "2")):
        tab.get_by_label(name, exact=True).fill(value)
        tab.keyboard.press("Enter")
    expect(tab.get_by_text("4 runs will take about")).to_be_visible()
    press(tab, "Start the sweep")
    expect(tab.get_by_text("3rd in the queue · epochs 1, seed 1")).to_be_visible()
    _, long, short, second_long, _ = (listing.run for listing in reversed(list_runs()))
    tab.locator(f".st-key-cancel-{second_long.id} button").click()
    expect(tab.get_by_text("2nd in the queue · epochs 1, seed 1")).to_be_visible()

    wait_until(long.checkpoint_path.exists)
    address = tab.url
    tab.goto("about:blank")
    dashboard.kill()
    wait_until(lambda: long.record().status == "interrupted")
    reached = long.progress().latest.step
    dashboard.start()
    wait_until(lambda: long.progress().latest.step > reached)  # with no page open
    assert short.record().status == "queued"

    tab.goto(address)
    expect(tab.get_by_text("Training now · epochs 1000, seed 0")).to_be_visible()
    tab.locator(f".st-key-cancel-{long.id} button").click()
    expect(tab.get_by_text("This leaves out 2 of the 4 runs.")).to_be_visible()
    expect(tab.locator(".st-key-sweep-chart .point")).to_have_count(3)
    assert [listing.status for listing in list_runs()[:4]] == ["finished", "stopped", "finished", "stopped"]
    assert short.record().plan.batch_size == 8
    visit(tab, "Train")
    expect(tab.get_by_role("button", name="Start training")).to_be_visible()
