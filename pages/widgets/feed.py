"""Changes parts of a page without running it again.

Even a fragment's rerun has the browser do as much work as drawing the curves, on the processor that is training.
"""

import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from pages.widgets.components import component
from vision_core import VisionLabError

ADDRESS = "/vision-lab/feed/{secret}"


@dataclass(frozen=True)
class News:
    markup: Mapping[str, str]  # by the name of its slot
    components: Mapping[str, Mapping[str, object]]  # new data, by the key of a chart or a gallery


Source = Callable[[], News | None]  # called outside any page; None when the page is out of date

# Only the session that a source belongs to knows its secret, and only its page's `follow` keeps it alive.
_sources: WeakValueDictionary[str, Source] = WeakValueDictionary()


def slot(name: str, markup: Mapping[str, str]) -> None:
    st.html(f'<div data-slot="{name}">{markup[name]}</div>')


@st.fragment
def follow(source: Source, seconds: float) -> None:
    """A fragment, so that the browser's call for a new page does not interrupt one that is being drawn."""
    secret = st.session_state.setdefault("feed-secret", secrets.token_urlsafe())
    _sources[secret] = source
    data = {"address": ADDRESS.format(secret=secret), "seconds": seconds}
    if component("feed", styled=False)(key="feed", data=data, on_ended_change=lambda: None).get("ended"):
        st.rerun()


def _answer(request: Request) -> JSONResponse:
    news = None
    if source := _sources.get(request.path_params["secret"]):
        with suppress(VisionLabError, OSError):  # the page will meet it too, and explain it
            news = source()
    return JSONResponse(news and vars(news), headers={"Cache-Control": "no-store"})


ROUTE = Route(ADDRESS, _answer)
