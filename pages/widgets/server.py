"""What the web server does beside the pages: keep the workers, serve Plotly and turn strangers away."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from fnmatch import fnmatch
from importlib import import_module
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from pages.widgets import feed, gate
from pages.widgets.invitation import Invitation
from vision_core.figures.inline import plotly_script
from vision_core.lessons.tutor import Tutor
from vision_core.runs.supervisor import Supervisor

worker = Supervisor()
tutor = Tutor()  # its process starts with the first lesson


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    worker.keep_alive()
    address = f"http://localhost:{st.get_option('server.port')}"
    if gate.door:
        invitation = Invitation(gate.door)
        invitation.announce()
        address = invitation.host_link
        # Now, or the first visitor to try a model would hold up everyone's pages for seconds.
        threading.Thread(target=import_module, args=("vision_core.runs.predicting",), daemon=True).start()
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    try:
        yield
    finally:
        worker.close()
        tutor.close()


class KnownHostsOnly:
    """Refuses requests that another website makes through the user's browser.

    Streamlit checks the host only for websockets, and answers a strange origin by asking the internet
    for this computer's public address.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_known(Headers(scope=scope)):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("Vision Lab does not answer to this address.", 403)(scope, receive, send)


def _is_known(headers: Headers) -> bool:
    host = headers.get("host", "")
    try:
        name, origin = (
            urlsplit(f"//{host}").hostname or "",
            urlsplit(headers.get("origin", f"//{host}")).netloc,
        )
    except ValueError:
        return False
    return origin == host and any(fnmatch(name, allowed) for allowed in st.get_option("server.allowedHosts"))


async def _plotly(_: Request) -> FileResponse:
    return FileResponse(plotly_script(), media_type="text/javascript", headers={"Cache-Control": "max-age=86400"})


ROUTES = [Route("/vision-lab/plotly.min.js", _plotly), feed.ROUTE]
MIDDLEWARE = [Middleware(KnownHostsOnly), Middleware(gate.Gate)]
