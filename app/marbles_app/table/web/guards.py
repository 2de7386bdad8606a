"""What keeps other sites, and oversized or malformed requests, away from the table."""

import json
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from marbles_envs import InputError
from marbles_envs.util.files import parse_json

MAX_BODY = 16_384
HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",  # a hand must not come back with the Back button
}


def reply(content: Any, status: int = 200) -> Response:
    return Response(json.dumps(content, allow_nan=False), status, media_type="application/json")


class OwnPageOnly:
    """Refuses a foreign Host, as DNS rebinding gives, and requests that another site's page makes."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app = app
        self.port = port
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    def _refusal(self, headers: Headers) -> str | None:
        host = ",".join(headers.getlist("host")).lower()
        if host not in self.hosts:
            return f"this Host is refused. Open http://127.0.0.1:{self.port}/"
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        followed_link = headers.get("sec-fetch-dest") == "document"
        other_origin = any(origin != f"http://{host}" for origin in headers.getlist("origin"))
        if other_origin or (foreign and not followed_link):
            return "this Origin is refused: only the table's own page may ask"
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        app = reply({"error": refusal}, 403) if refusal else self.app
        await app(scope, receive, send_with_headers)


async def read_body(request: Request) -> dict[str, Any]:
    """The JSON object in a request, read no further than the limit."""
    too_large = HTTPException(413, f"the request is larger than the limit of {MAX_BODY:,} bytes")
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "the request must have Content-Type: application/json")
    if int(request.headers.get("content-length", 0)) > MAX_BODY:
        raise too_large
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise too_large
    value = parse_json(body.decode(errors="replace"))
    if not isinstance(value, dict):
        raise InputError("the request must be a JSON object")
    return value
