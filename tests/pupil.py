"""Someone at a shared dashboard, without a browser: the same requests and websocket messages, but nothing is drawn."""

import json
import time
import uuid
from urllib.parse import urlencode

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

PATIENCE = 120


def web_session():
    session = requests.Session()
    session.trust_env = False  # no proxy
    return session


def open_socket(url, cookies=(), origin=None):
    headers = {"Cookie": "; ".join(f"{cookie.name}={cookie.value}" for cookie in cookies)}
    return connect(
        f"{url.replace('http', 'ws', 1)}/_stcore/stream",
        origin=origin or url,
        subprotocols=["streamlit"],
        additional_headers=headers,
        max_size=None,
        proxy=None,
        open_timeout=PATIENCE,
        ping_interval=None,
    )


class Pupil:
    def __init__(self, dashboard, name=None, web=None):
        """With no name, the host."""
        self.url, self.web = dashboard.url, web or web_session()
        if name is None:
            answer = self.web.get(dashboard.host_link)
        else:
            answer = self.web.post(f"{self.url}/join", {"name": name, "passcode": dashboard.passcode})
        answer.raise_for_status()
        self.web.get(f"{self.url}/_stcore/health").raise_for_status()  # which gives the token that uploads need
        self.socket = open_socket(self.url, self.web.cookies).__enter__()
        self.page = self.query = self.session = self.feed = ""
        self.elements, self.values, self.timers, self.news = {}, {}, {}, ""
        self.heard = bytearray()  # everything that the server has ever sent
        self.times = []  # of each answer: what was asked, and the seconds until the page was complete

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def open(self, page, **query):
        self.page, self.query, self.values = "", urlencode(query), {}
        return self._rerun(f"open {page or 'home'}", page_name=page)

    def press(self, label):
        return self._rerun(label, WidgetState(id=self.widget("button", label).id, trigger_value=True))

    def choose(self, kind, label, **value):
        state = WidgetState(id=self.widget(kind, label).id, **value)
        self.values[state.id] = state
        return self._rerun(label)

    def put(self, name, content):
        file = str(uuid.uuid4())
        address = f"{self.url}/_stcore/upload_file/{self.session}/{file}"
        token = {"X-Xsrftoken": self.web.cookies["_streamlit_xsrf"]}
        return file, self.web.put(address, files={name: (name, content)}, headers=token)

    def upload(self, label, name, content):
        file, answer = self.put(name, content)
        answer.raise_for_status()
        files = [{"name": name, "size": len(content), "file_id": file, "file_urls": {"file_id": file}}]
        return self.choose("file_uploader", label, file_uploader_state_value={"uploaded_file_info": files})

    def wait_for(self, words, seconds=PATIENCE):
        """Keeps the page's timers and its feed going, as a browser does."""
        deadline = time.monotonic() + seconds
        while words not in self.words:
            assert self.timers and time.monotonic() < deadline, f"{words!r} did not come: {self.notices}"
            timer = min(self.timers, key=lambda timer: self.timers[timer][1])
            interval, due = self.timers[timer]
            time.sleep(max(0, due - time.monotonic()))
            self.timers[timer] = interval, time.monotonic() + interval
            if timer == self.feed:
                self._hear_news()
            else:
                self._rerun("tick", fragment_id=timer, is_auto_rerun=True)
        return self

    @property
    def words(self):
        drawn = (element.SerializeToString().decode(errors="ignore") for element in self.elements.values())
        return " ".join((*drawn, self.news))

    @property
    def notices(self):
        return " ".join(html.body for html in self.widgets("html") if html.body.startswith('<p class="vl-notice"'))

    def widgets(self, kind):
        return [getattr(element, kind) for element in self.elements.values() if element.HasField(kind)]

    def widget(self, kind, label):
        found = [widget for widget in self.widgets(kind) if widget.label.startswith(label)]
        assert found, f"no {kind} {label!r}: {self.notices}"
        return found[0]

    def _hear_news(self):
        answer = self.web.get(self.url + self.feed)
        self.heard += answer.content
        self.news = answer.text
        if answer.json() is None:
            self._rerun("tick")

    def _rerun(self, what, *triggers, **more):
        states = {"widgets": [*self.values.values(), *triggers]}
        request = {"query_string": self.query, "page_script_hash": self.page, "widget_states": states, **more}
        began = time.perf_counter()
        self.socket.send(BackMsg(rerun_script=request).SerializeToString())
        while True:
            self.heard += (raw := self.socket.recv(PATIENCE))
            message = ForwardMsg.FromString(raw)
            match message.WhichOneof("type"):
                case "new_session":
                    self.session = message.new_session.initialize.session_id
                    if not message.metadata.run.fragment_ids:
                        self.elements, self.timers, self.news = {}, {}, ""
                        what = "tick, then a whole page" if what == "tick" else what
                case "navigation":
                    self.page = message.navigation.page_script_hash
                case "page_info_changed":
                    self.query = message.page_info_changed.query_string
                case "auto_rerun":
                    timer = message.auto_rerun
                    self.timers[timer.fragment_id] = timer.interval, time.monotonic() + timer.interval
                case "delta" if message.delta.HasField("new_element"):
                    self.elements[tuple(message.metadata.delta_path)] = message.delta.new_element
                    if (component := message.delta.new_element.bidi_component).component_name == "feed":
                        self.feed, interval = json.loads(component.json).values()
                        self.timers[self.feed] = interval, time.monotonic()
                case "script_finished" if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                    self.times.append((what, time.perf_counter() - began))
                    return self
