"""The table over HTTP: the page's files, and its requests as JSON under /api, where nothing answers without a key."""

import mimetypes
import socket
import threading
import time
import webbrowser
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import anyio
import uvicorn
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route, Router
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from marbles_envs import InputError
from marbles_envs.util.parsing import parse_json
from marbles_envs.util.progress import say

from ..table.commands import ForbiddenError, StaleError
from . import server
from .guards import reply
from .roll import HOST, INVITED, new_key, same_key
from .views import Json

MAX_BODY = 16_384
RATE, BURST = 50, 200  # requests of one device: each second, and at once
GUEST = "guest"
_THINKERS = 2  # threads for advice, apart from those that moves need
# Python takes these from the Windows registry, and a browser refuses a style or a module of the wrong type.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_NO_KEY = "this device has no key to the table, or an old one. Open the address that marbles gave, or scan its code"


@dataclass(frozen=True)
class Call:
    """A request from a device that has a key. `path` has the parts of the path that vary, and a GET's `body` is {}."""

    device: str
    path: dict[str, str]
    body: Json


@dataclass(frozen=True)
class Endpoint:
    """`answer` runs in any of several threads, and gives JSON or a response. By default only the host may ask."""

    method: str
    path: str
    answer: Callable[[Call], Any]
    roles: Collection[str] = (HOST,)
    slow: bool = False


class Api(Protocol):
    @property
    def host_key(self) -> str: ...

    def identify(self, key: str) -> str | None:
        """The device that has this key, or INVITED."""

    def endpoints(self) -> Sequence[Endpoint]: ...

    def end_streams(self) -> None: ...


async def _body(request: Request) -> Json:
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "the request must have Content-Type: application/json")
    value = parse_json((await request.body()).decode(errors="replace"))
    if not isinstance(value, dict):
        raise InputError("the request must be a JSON object")
    return value


class _Door:
    """Stands before every path under /api. `ticket` is a key that is exchanged, once, for the host's."""

    def __init__(self, api: Api, ticket: str | None) -> None:
        self._api = api
        self._ticket = ticket
        self._thinkers = anyio.CapacityLimiter(_THINKERS)
        self._spent_until: dict[str, float] = {}  # by device: when its requests so far would be done, at RATE
        routes = [Route(one.path, partial(self._answer, one), methods=[one.method]) for one in api.endpoints()]
        self._router = Router(routes, redirect_slashes=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        key = Headers(scope=scope).get("authorization", "").removeprefix("Bearer ")
        device = self._api.identify(key)
        if self._ticket and same_key(key, self._ticket) and scope["path"] == "/api/start":
            device, self._ticket, scope["gets_key"] = HOST, None, True
        if device is None:
            raise HTTPException(401, _NO_KEY)
        self._count(device)
        await self._router(dict(scope, device=device), receive, send)

    def _count(self, device: str) -> None:
        now = time.monotonic()
        until = max(self._spent_until.get(device, now), now) + 1 / RATE
        if until - now > BURST / RATE:
            raise HTTPException(429, f"this device has sent more than {RATE} requests a second. Wait a moment")
        self._spent_until[device] = until

    async def _answer(self, endpoint: Endpoint, request: Request) -> Response:
        device = request.scope["device"]
        role = device if device in (HOST, INVITED) else GUEST
        if role not in endpoint.roles:
            raise HTTPException(
                403, "join the table first" if role == INVITED else "that is not for this device to ask"
            )
        call = Call(device, request.path_params, await _body(request) if endpoint.method == "POST" else {})
        key = {"key": self._api.host_key} if request.scope.get("gets_key") else {}

        def respond() -> Response:
            try:
                answer = endpoint.answer(call)
            except (StaleError, ForbiddenError) as error:
                raise HTTPException(409 if isinstance(error, StaleError) else 403, str(error)) from None
            return answer if isinstance(answer, Response) else reply(answer | key)

        return await anyio.to_thread.run_sync(respond, limiter=self._thinkers if endpoint.slow else None)


def table_server(api: Api, port: int, address: str = server.HOST, ticket: str | None = None) -> uvicorn.Server:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    door = _Door(api, ticket)
    page = Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    routes = [Route("/api", door), Mount("/api", door), page]
    return server.web_server(routes, port, MAX_BODY, address=address, on_stop=api.end_streams)


def serve_table(api: Api, listeners: Sequence[socket.socket], browser: bool, invitation: str | None = None) -> None:
    """Serve until Ctrl-C. The first listener is this machine's own, and another is for the home network."""
    address, port = listeners[-1].getsockname()
    page = f"http://{server.HOST}:{port}/"
    print(f"The table is at {page}#key={api.host_key}", flush=True)
    if invitation:
        print(f"That address is for you alone.\n{invitation}", flush=True)
    say("Press Ctrl-C to stop.")
    ticket = new_key() if browser else None  # other users of this machine can read a browser's command line
    if browser:  # in a thread, since a text browser does not return until it is closed
        threading.Thread(target=webbrowser.open, args=(f"{page}#key={ticket}",), daemon=True).start()
    table_server(api, port, address, ticket).run(list(listeners))
