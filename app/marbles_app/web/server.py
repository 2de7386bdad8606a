"""The HTTP server. By default it listens on this machine alone. Every error that it sends is JSON."""

import errno
import socket
from collections.abc import Callable, Sequence
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.progress import say

from ..output import emit
from .guards import Guard, reply

HOST = "127.0.0.1"
MAX_CONNECTIONS = 500
_GRACE_SECONDS = 5  # at Ctrl-C, for a client that has stopped reading


def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return reply({"error": error.detail}, error.status_code)
    if isinstance(error, InputError | ClientDisconnect):
        return reply({"error": str(error)}, 400)
    if isinstance(error, OSError):
        return reply({"error": f"nothing was changed, as {error.filename} cannot be written: {error.strerror}"}, 507)
    return reply({"error": "the server failed, and nothing was changed. Its terminal has the details"}, 500)


class _Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, on_stop: Callable[[], None] | None) -> None:
        options: dict[str, Any] = {"lifespan": "off", "ws": "none", "proxy_headers": False}
        options |= {"limit_concurrency": MAX_CONNECTIONS, "timeout_graceful_shutdown": _GRACE_SECONDS}
        super().__init__(uvicorn.Config(app, log_level="warning", **options))
        self._on_stop = on_stop

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._on_stop:
            self._on_stop()
        await super().shutdown(sockets)


def web_server(
    routes: Sequence[BaseRoute],
    port: int,
    max_body: int,
    origin: str | None = None,
    address: str = HOST,
    on_stop: Callable[[], None] | None = None,
) -> uvicorn.Server:
    """`origin` is another site whose pages may ask. `on_stop` must end any response that has no end of its own."""
    handlers = dict.fromkeys((HTTPException, InputError, ClientDisconnect, OSError, Exception), _failure)
    app: ASGIApp = Starlette(routes=routes, exception_handlers=handlers, max_body_size=max_body)
    app = Guard(app, port, max_body, address, origin)
    if origin:  # outside the guard, so that its errors can be read too
        app = CORSMiddleware(app, [origin], ["POST"], ["content-type"], allow_private_network=True)
    return _Server(app, on_stop)


def listen(port: object, address: str = HOST) -> socket.socket:
    """A socket, by default on this machine alone. Port 0 takes any free one."""
    number = typed.whole(port, "--port", 0, 65535)
    try:
        listener = socket.create_server((address, number))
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
