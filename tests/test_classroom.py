"""A real shared dashboard, on loopback."""

import io
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from dashboard import SCORED, SharedDashboard, open_tab, press, wait_until
from made_up import as_zip, class_files
from playwright.sync_api import expect
from pupil import Pupil, open_socket, web_session
from websockets.exceptions import InvalidStatus

from pages.widgets.navigation import HOST_PAGES, PAGES
from vision_core import list_runs, open_dataset
from vision_core.classroom.door import FREE_GUESSES
from vision_core.data.access import UPLOAD_MEGABYTES


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with SharedDashboard(tmp_path_factory.mktemp("class")) as running:
        yield running


@pytest.fixture(autouse=True)
def home(shared, monkeypatch):
    monkeypatch.setenv("VISION_LAB_HOME", str(shared.home))
    return shared.home


def bring(pupil, mark):
    archive = as_zip(class_files([f"{mark}-disc", f"{mark}-cross"], 15), io.BytesIO()).getvalue()
    pupil.open("data", bring="new").upload("A zip", f"{mark}.zip", archive).press("Import").wait_for("Train on these")


@pytest.fixture(scope="module")
def ada(shared):
    """She has trained on her own pictures. Whatever is hers, or the host's, has `secret` in its name."""
    with Pupil(shared) as host:
        bring(host, "secret-holiday")
    with Pupil(shared, "secret-ada") as pupil:
        bring(pupil, "secret-pets")
        assert "Each stops after 60 s" in pupil.press("Train on these").words
        pupil.choose("slider", "Training time", string_array_value={"data": ["3 s"]})
        yield pupil.press("Start training").wait_for(SCORED)


def files_of(home):
    return {path: path.stat().st_mtime_ns for kind in ("runs", "datasets") for path in (home / kind).rglob("*.json")}


def test_without_the_passcode_every_route_gives_only_the_form(shared):
    with Pupil(shared, "Cy") as cy:
        index = cy.web.get(shared.url).text
        script = re.search(r'src="\.?(/static/[^"]+)"', index)[1]
        media = re.search(rb"/media/\w+\.\w+", cy.open("").heard)
        real = ["/", "/data", script, "/_stcore/health", "/_stcore/host-config", "/vision-lab/plotly.min.js"]
        real += [media[0].decode()] if media else []
        assert {cy.web.get(shared.url + path).status_code for path in real} == {200}
        others = ["/media/a.png", f"/_stcore/upload_file/{cy.session}/a", "/_stcore/metrics", "/host", "/join/../data"]
        stranger = web_session()
        form = stranger.get(shared.url).text
        assert "Passcode" in form and "script" not in form
        for cookie in ("", cy.web.cookies["vision-lab"][:-3]):
            stranger.cookies.set("vision-lab", cookie)
            for path in real + others:
                for method in ("GET", "PUT", "POST", "DELETE", "OPTIONS"):
                    answer = stranger.request(method, shared.url + path)
                    assert (answer.status_code, answer.text) == (401, form)
            with pytest.raises(InvalidStatus), open_socket(shared.url, stranger.cookies):
                pass

        assert cy.web.get(shared.url, headers={"Host": "elsewhere.invalid"}).status_code == 403
        fields = {"name": "Cy", "passcode": shared.passcode}
        assert stranger.post(f"{shared.url}/join", fields, headers={"Origin": "http://localhost"}).status_code == 403
        with pytest.raises(InvalidStatus), open_socket(shared.url, cy.web.cookies, origin="http://localhost"):
            pass


def test_guesses_in_parallel_are_slowed_and_the_class_still_gets_in(shared):
    def guess(number):
        fields, tunnel = {"name": "Eve", "passcode": number}, {"X-Forwarded-For": f"127.0.0.{number + 2}"}
        return web_session().post(f"{shared.url}/join", fields, headers=tunnel).status_code

    with ThreadPoolExecutor(20) as pool:
        answers = Counter(pool.map(guess, range(60)))
    assert set(answers) == {401, 429} and FREE_GUESSES <= answers[401] < 30
    with Pupil(shared, "Di") as di:
        assert "Di #" in di.open("").words


def test_no_page_shows_or_changes_what_others_made(shared, ada, home):
    (listing,) = (listing for listing in list_runs() if "secret" in listing.record.owner)
    assert (listing.status, listing.record.time_cap) == ("finished", 60)
    before = files_of(home)
    with Pupil(shared, "Ben") as ben:
        for dataset, tab in ((listing.record.dataset, "Compare runs"), ("secret-holiday", "Try many settings")):
            for name in [*PAGES.keys() - {"lessons"}, *HOST_PAGES]:
                asked = dict.fromkeys(("run", "runs", "like"), listing.run.id)
                asked |= {"dataset": dataset, "tab": tab, "bring": "more", "way": "Folder on this computer"}
                ben.heard.clear()
                ben.open(name.replace("_", "-").replace("home", ""), **asked)
                # The server repeats the address that it was given.
                heard = re.sub(rb"(dataset|runs?|like)=[\w%+.-]+", b"", ben.heard)
                assert not re.search(rb"secret|Path of a|Something went wrong|" + listing.run.id.encode(), heard), name
                assert shared.passcode.encode() not in heard
        ben.open("data", bring="new", way="Folder on this computer")
        assert ben.widgets("file_uploader") and not ben.widgets("text_input")
        assert {"Add pictures", "Delete dataset"}.isdisjoint(b.label for b in ben.open("data").widgets("button"))
    assert before.items() <= files_of(home).items()
    assert b"secret-pets-disc" in ada.heard and b"secret-holiday" not in ada.heard


def test_the_host_sees_everyones_runs_and_chooses_what_to_share(shared, ada):
    with Pupil(shared) as host, Pupil(shared, "secret-ada", ada.web) as again:
        assert shared.passcode in host.open("classroom").words
        assert re.match(r"secret-ada #\d+: secret-pets", host.widget("selectbox", "Open a run").options[-1])
        assert SCORED in host.open("results").words and SCORED in again.open("results").words
        assert list(host.open("classroom").widget("multiselect", "Share").options) == ["secret-holiday"]
        for chosen in (["secret-holiday"], []):
            host.choose("multiselect", "Share", string_array_value={"data": chosen})
            assert ("secret-holiday" in again.open("data").widget("selectbox", "Dataset").options) == bool(chosen)
    assert open_dataset("secret-holiday").version == 1


def test_each_visitor_sees_their_place_and_it_moves_up(shared, ada):
    with Pupil(shared) as host, Pupil(shared, "Hal") as hal, Pupil(shared, "Ivy") as ivy:
        host.open("train", dataset="mnist-starter")
        host.choose("slider", "Training time", string_array_value={"data": ["10 min"]}).press("Start training")
        host.wait_for("Training on")
        assert "mnist-starter" in host.web.get(shared.url + host.feed).text
        assert hal.web.get(shared.url + host.feed[:-1]).json() is None
        assert web_session().get(shared.url + host.feed).status_code == 401
        for pupil in (hal, ivy):
            pupil.open("").press("Train a first model")
        assert "Number 2" in ivy.words
        hal.press("Stop")
        ivy.wait_for("Watch it learn").press("Stop"), host.press("Stop")
        wait_until(lambda: [listing.status for listing in list_runs()][:3] == ["stopped"] * 3)


def test_a_visitors_uploads_are_bounded_together(shared):
    content = bytes(UPLOAD_MEGABYTES * 2**20 * 6 // 10)
    with Pupil(shared, "Flo") as flo, Pupil(shared, "Flo", flo.web) as second_tab:
        _, answer = flo.open("").put("a.zip", content)
        assert (answer.status_code, second_tab.open("").put("b.zip", content)[1].status_code) == (204, 413)
        flo.web.delete(answer.url, headers={"X-Xsrftoken": flo.web.cookies["_streamlit_xsrf"]})
        assert second_tab.put("b.zip", content)[1].status_code == 204


def test_a_tablet_joins_stays_itself_and_hears_why_it_has_no_camera(shared, browser):
    with browser.new_context(viewport={"width": 820, "height": 1180}, has_touch=True) as context:
        # Loopback counts as secure, and a classroom's address does not.
        context.add_init_script("Object.defineProperty(window, 'isSecureContext', {value: false})")
        tab = open_tab(context)
        tab.goto(shared.url)
        tab.get_by_label("Your name").fill("<i>Gil")
        tab.get_by_label("Passcode").fill(shared.passcode)
        tab.get_by_role("button", name="Join").tap()
        greeting = tab.get_by_text(re.compile("You are here as <i>Gil #")).inner_text()
        tab.reload()
        expect(tab.get_by_text(greeting)).to_be_visible()
        press(tab, "Use your own pictures")
        tab.get_by_role("radio", name="Webcam").tap()
        expect(tab.get_by_text("browsers allow it only over HTTPS")).to_be_visible()
        expect(tab.get_by_text("Or upload pictures of this class")).to_be_visible()
        expect(tab.get_by_role("button", name="Turn on the camera")).to_be_hidden()
        assert tab.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
