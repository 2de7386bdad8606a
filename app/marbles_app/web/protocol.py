"""The protocol over HTTP: a request is the body of a POST."""

import re
from collections.abc import Callable

import uvicorn
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route

from marbles_envs import InputError
from marbles_envs.util.errors import show

from .guards import reply
from .server import announce, listen, web_server

Answer = Callable[[bytes], tuple[int, str]]  # from a request to a status and its JSON
_ORIGIN = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]*)://(?P<host>[a-z0-9_.-]+|\[[0-9a-f:]+\])(:(?P<port>[0-9]{1,5}))?/?")


def protocol_server(answer: Answer, port: int, max_body: int, origin: str | None = None) -> uvicorn.Server:
    async def endpoint(request: Request) -> Response:
        status, text = answer(await request.body())  # in the loop's own thread, and so one at a time
        return Response(text, status, media_type="application/json")

    no_post = reply({"error": 'send {"position": ...} as the body of a POST'}, 405, allow="POST")
    routes = [Route("/{path:path}", endpoint, methods=["POST"]), Mount("/", no_post)]
    return web_server(routes, port, max_body, origin)


def read_origin(text: str) -> str:
    """An origin as a browser sends it, from one as a person copies it."""
    found = _ORIGIN.fullmatch(text.strip().lower())
    if not found or int(found["port"] or 0) > 65535:
        raise InputError(f"--allow-origin takes one origin with no path, as in http://localhost:5173, got {show(text)}")
    usual = (found["scheme"], found["port"]) in (("http", "80"), ("https", "443"))
    return f"{found['scheme']}://{found['host']}" + (f":{found['port']}" if found["port"] and not usual else "")


def serve_protocol(answer: Answer, port: object, max_body: int, origin: str | None) -> None:
    """Serve until Ctrl-C. The pages of `origin` may ask, and no others."""
    with listen(port) as listener:
        number = listener.getsockname()[1]
        announce("Serving at", number)
        protocol_server(answer, number, max_body, origin).run([listener])
