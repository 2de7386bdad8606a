"""The table over HTTP: the page's files, and its requests as JSON under /api."""

import mimetypes
import socket
import threading
import webbrowser
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from marbles_envs import InputError
from marbles_envs.util.parsing import parse_json

from .guards import reply
from .server import announce, web_server

MAX_BODY = 16_384
# Python takes these from the Windows registry, and a browser refuses a style or a module of the wrong type.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# The method, the path, and what answers, in any of several threads. A POST's body is passed as `body`.
Endpoint = tuple[str, str, Callable[..., Any]]


async def _body(request: Request) -> dict[str, Any]:
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "the request must have Content-Type: application/json")
    value = parse_json((await request.body()).decode(errors="replace"))
    if not isinstance(value, dict):
        raise InputError("the request must be a JSON object")
    return value


def _route(method: str, path: str, answer: Callable[..., Any]) -> Route:
    async def endpoint(request: Request) -> Response:
        body = {"body": await _body(request)} if method == "POST" else {}
        return await run_in_threadpool(lambda: reply(answer(**request.path_params, **body)))

    return Route(path, endpoint, methods=[method])


def table_server(endpoints: Sequence[Endpoint], port: int) -> uvicorn.Server:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    api = Mount("/api", routes=[_route(*endpoint) for endpoint in endpoints])
    page = Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return web_server([api, page], port, MAX_BODY)


def serve_table(endpoints: Sequence[Endpoint], listener: socket.socket, browser: bool) -> None:
    """Serve until Ctrl-C."""
    port = listener.getsockname()[1]
    address = announce("The table is at", port)
    if browser:  # in a thread, since a text browser does not return until it is closed
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    table_server(endpoints, port).run([listener])
