"""The protocol over HTTP: a request is the body of a POST."""

import asyncio
import sys
from contextlib import suppress
from typing import TextIO

import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from marbles_agents.serving import Server

from ..table.web.guards import OwnPageOnly, reply
from ..table.web.server import HOST, listen
from .lines import MAX_REQUEST, reply_to

_DRAINING_SECONDS = 2.0


def make_app(server: Server, port: int) -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            response = await _respond(server, Request(scope, receive))
            await response(scope, receive, send)

    return OwnPageOnly(app, port)


async def _respond(server: Server, request: Request) -> Response:
    if request.method != "POST":
        response = reply({"error": 'send {"position": ...} as the body of a POST'}, 405)
        response.headers["allow"] = "POST"
        return response
    status, text = reply_to(server, await _body(request))  # in the loop's own thread, and so one at a time
    return Response(text, status, media_type="application/json")


async def _body(request: Request) -> bytes | None:
    """None if it is beyond the limit."""
    body = bytearray()
    chunks = request.stream()
    if int(request.headers.get("content-length", 0)) <= MAX_REQUEST:
        async for chunk in chunks:
            body += chunk
            if len(body) > MAX_REQUEST:
                break
        else:
            return bytes(body)
    # Most clients read nothing until they have sent it all, and would see a broken pipe in place of the error.
    with suppress(TimeoutError):
        async with asyncio.timeout(_DRAINING_SECONDS):
            async for _ in chunks:
                pass
    return None


def web_server(server: Server, port: int) -> uvicorn.Server:
    app = make_app(server, port)
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False))


def serve(server: Server, port: object, out: TextIO) -> None:
    """Serve until Ctrl-C."""
    with listen(port) as listener:
        number = listener.getsockname()[1]
        print(f"Serving at http://{HOST}:{number}/", file=out, flush=True)
        print("Press Ctrl-C to stop.", file=sys.stderr)
        web_server(server, number).run([listener])
