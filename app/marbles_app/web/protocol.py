"""The protocol over HTTP: a request is the body of a POST."""

from collections.abc import Callable

import uvicorn
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route

from .guards import reply
from .server import announce, listen, web_server

Answer = Callable[[bytes], tuple[int, str]]  # from a request to a status and its JSON


def protocol_server(answer: Answer, port: int, max_body: int) -> uvicorn.Server:
    async def endpoint(request: Request) -> Response:
        status, text = answer(await request.body())  # in the loop's own thread, and so one at a time
        return Response(text, status, media_type="application/json")

    no_post = reply({"error": 'send {"position": ...} as the body of a POST'}, 405, allow="POST")
    return web_server([Route("/{path:path}", endpoint, methods=["POST"]), Mount("/", no_post)], port, max_body)


def serve_protocol(answer: Answer, port: object, max_body: int) -> None:
    """Serve until Ctrl-C."""
    with listen(port) as listener:
        number = listener.getsockname()[1]
        announce("Serving at", number)
        protocol_server(answer, number, max_body).run([listener])
