"""The HTTP server. It listens on this machine alone, and every error that it sends is JSON."""

import errno
import socket
from collections.abc import Sequence

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.progress import say

from ..output import emit
from .guards import Guard, reply

HOST = "127.0.0.1"


def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return reply({"error": error.detail}, error.status_code)
    if isinstance(error, InputError | ClientDisconnect):
        return reply({"error": str(error)}, 400)
    if isinstance(error, OSError):
        return reply({"error": f"nothing was changed, as {error.filename} cannot be written: {error.strerror}"}, 507)
    return reply({"error": "the server failed, and nothing was changed. Its terminal has the details"}, 500)


def web_server(routes: Sequence[BaseRoute], port: int, max_body: int) -> uvicorn.Server:
    handlers = dict.fromkeys((HTTPException, InputError, ClientDisconnect, OSError, Exception), _failure)
    app = Guard(Starlette(routes=routes, exception_handlers=handlers, max_body_size=max_body), port, max_body)
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False))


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


def announce(words: str, port: int) -> str:
    """Print the server's address after `words`, and return it."""
    address = f"http://{HOST}:{port}/"
    emit(f"{words} {address}")
    say("Press Ctrl-C to stop.")
    return address
