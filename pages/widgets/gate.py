"""What stands before every route of a shared dashboard: without a ticket there is only the passcode form."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from urllib.parse import parse_qsl

import jinja2
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.runtime import Runtime

from pages.widgets.components import STATIC
from vision_core import VisionLabError
from vision_core.classroom.door import NAME_LENGTH, Door, TooSoonError
from vision_core.data.access import HOST, UPLOAD_MEGABYTES
from vision_core.runs.supervisor import SHARE_VARIABLE

COOKIE, COOKIE_DAYS = "vision-lab", 90
JOIN, HOST_ENTRY, UPLOADS = "/join", "/host", "/_stcore/upload_file/"
MOST_FORM_BYTES = 2048
CLASS_UPLOAD_MEGABYTES = 600
FORM_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
}

door = Door() if os.environ.get(SHARE_VARIABLE) else None


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app, self.uploads = app, Uploads()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if door is None or scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        who = door.holder(HTTPConnection(scope).cookies.get(COOKIE, ""))
        if scope["type"] == "websocket":
            return await (WebSocketClose() if who is None else self.app)(scope, receive, send)
        request = Request(scope, receive)
        if who is None or scope["path"] in (JOIN, HOST_ENTRY):
            return await (await _reception(door, request, who))(scope, receive, send)
        if who != HOST and request.method == "PUT":
            with self.uploads.arriving(who, request) as fits:
                return await (self.app if fits else PlainTextResponse("Too much at once.", 413))(scope, receive, send)
        return await self.app(scope, receive, send)


class Uploads:
    """Streamlit keeps uploads in memory and limits only each file. This limits a visitor's, and the class's, in all."""

    def __init__(self) -> None:
        self.held: dict[tuple[str, str, str], int] = {}  # by visitor, session and file
        self.on_the_way: dict[object, tuple[str, int]] = {}

    @contextmanager
    def arriving(self, who: str, request: Request) -> Iterator[bool]:
        manager = Runtime.instance().uploaded_file_mgr
        self.held = {key: size for key, size in self.held.items() if manager.get_files(key[1], [key[2]])}
        sizes = [*((key[0], size) for key, size in self.held.items()), *self.on_the_way.values()]
        stated = request.headers.get("content-length", "")
        # A body that comes in chunks can be longer than it says.
        if not stated.isdecimal() or "transfer-encoding" in request.headers:
            yield False
            return
        sizes.append((who, int(stated)))
        own, everyones = sum(size for owner, size in sizes if owner == who), sum(size for _, size in sizes)
        if own > UPLOAD_MEGABYTES * 2**20 or everyones > CLASS_UPLOAD_MEGABYTES * 2**20:
            yield False
            return
        self.on_the_way[mark := object()] = sizes[-1]
        try:
            yield True
        finally:
            session, _, file = request.scope["path"].removeprefix(UPLOADS).partition("/")
            size = self.on_the_way.pop(mark)[1]
            self.held[who, session, file] = max(size, self.held.get((who, session, file), 0))


async def _reception(door: Door, request: Request, who: str | None) -> Response:
    path, key, cookie = request.scope["path"], request.query_params.get("key", ""), request.cookies.get(COOKIE, "")
    if path == HOST_ENTRY and (ticket := door.admit_host(key)):
        return _let_in(ticket, "/classroom")
    if path == JOIN and who == HOST:  # or the host, trying the link, would lose their own ticket
        return RedirectResponse("/", 303)
    if (path, request.method) != (JOIN, "POST"):
        stale = key and not door.is_class_key(key)
        problem = "That link no longer works. Type the passcode." if stale else ""
        return _form(door, old.name if (old := door.read(cookie)) else "", key, problem, 401)
    fields = await _fields(request)
    name, guess = fields.get("name", ""), fields.get("passcode", "")
    # The server believes this header from a tunnel on loopback, where a guesser could change it each time.
    device = "forwarded" if "x-forwarded-for" in request.headers or not request.client else request.client.host
    try:
        return _let_in(door.admit(name, guess, device, cookie), "/")
    except VisionLabError as error:
        return _form(door, name, guess, str(error), 429 if isinstance(error, TooSoonError) else 401)


async def _fields(request: Request) -> dict[str, str]:
    body = b""
    with suppress(ClientDisconnect):
        async for chunk in request.stream():
            if len(body := body + chunk) > MOST_FORM_BYTES:
                return {}
    return dict(parse_qsl(body.decode(errors="replace")))


def _let_in(cookie: str, page: str) -> Response:
    response = RedirectResponse(page, 303, {"Cache-Control": "no-store"})
    response.set_cookie(COOKIE, cookie, max_age=COOKIE_DAYS * 86400, httponly=True, samesite="lax")
    return response


def _form(door: Door, name: str, key: str, problem: str, status: int) -> Response:
    key = key if door.is_class_key(key) else ""
    return HTMLResponse(_template().render(name=name, key=key, problem=problem, most=NAME_LENGTH), status, FORM_HEADERS)


@cache
def _template() -> jinja2.Template:
    return jinja2.Environment(autoescape=True).from_string((STATIC / "join.html").read_text(encoding="utf-8"))
