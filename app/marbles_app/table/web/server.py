"""The web server: the page's files, and the methods of an `Api` as JSON."""

import errno
import mimetypes
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from marbles_envs import InputError
from marbles_envs.util import typed

from .guards import OwnPageOnly, read_body, reply

HOST = "127.0.0.1"
# The method, the path, and what answers, in any of several threads. A POST's body is passed as `body`.
Endpoint = tuple[str, str, Callable[..., Any]]


def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return reply({"error": error.detail}, error.status_code)
    if isinstance(error, InputError | ClientDisconnect):
        return reply({"error": str(error)}, 400)
    if isinstance(error, OSError):
        return reply({"error": f"nothing was changed, as {error.filename} cannot be written: {error.strerror}"}, 507)
    return reply({"error": "the server failed, and nothing was changed. Its terminal has the details"}, 500)


def make_app(endpoints: Sequence[Endpoint], port: int) -> ASGIApp:
    def route(method: str, path: str, answer: Callable[..., Any]) -> Route:
        async def endpoint(request: Request) -> Response:
            body = {"body": await read_body(request)} if method == "POST" else {}
            return await run_in_threadpool(lambda: reply(answer(**request.path_params, **body)))

        return Route(path, endpoint, methods=[method])

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which no browser runs as a module
    api = Mount("/api", routes=[route(*endpoint) for endpoint in endpoints])
    page = Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    handlers = dict.fromkeys((HTTPException, InputError, ClientDisconnect, OSError, Exception), _failure)
    return OwnPageOnly(Starlette(routes=[api, page], exception_handlers=handlers), port)


def listen(port: object) -> socket.socket:
    """A socket on this machine alone. Port 0 takes any free one."""
    number = typed.whole(port, "--port", 0, 65535)
    try:
        listener = socket.create_server((HOST, number))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        raise InputError(f"port {number} {cause}. Choose another with --port, or give --port 0 for any") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a reply's body waits 40 ms behind its headers
    return listener


def web_server(endpoints: Sequence[Endpoint], port: int) -> uvicorn.Server:
    app = make_app(endpoints, port)
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False))


def serve(endpoints: Sequence[Endpoint], listener: socket.socket, browser: bool) -> None:
    """Serve until Ctrl-C."""
    port = listener.getsockname()[1]
    address = f"http://{HOST}:{port}/"
    print(f"The table is at {address}", flush=True)
    print("Press Ctrl-C to stop.", file=sys.stderr)
    if browser:  # in a thread, since a text browser does not return until it is closed
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    web_server(endpoints, port).run([listener])
