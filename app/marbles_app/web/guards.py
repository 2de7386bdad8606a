"""What keeps other sites, and oversized requests, away from the server."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",  # a hand must not come back with the Back button
}
_DRAINING_SECONDS = 2.0


def reply(content: Any, status: int = 200, **headers: str) -> Response:
    return Response(json.dumps(content, allow_nan=False), status, headers, "application/json")


class Guard:
    """Refuses a foreign Host, as DNS rebinding gives, and requests that another site's page makes.

    It answers to this machine's own names and to `address`, and the pages of `origin` may ask too.
    Starlette's limit on bodies answers in plain text, so a body that is declared too large gets its JSON error here.
    """

    def __init__(self, app: ASGIApp, port: int, max_body: int, address: str, origin: str | None) -> None:
        self.app = app
        self.port = port
        self.max_body = max_body
        self.origin = origin
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost", address)}

    def _refusal(self, headers: Headers) -> Response | None:
        host = ",".join(headers.getlist("host")).lower()
        if host not in self.hosts:
            return reply({"error": f"this Host is refused. Open http://127.0.0.1:{self.port}/"}, 403)
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        followed_link = headers.get("sec-fetch-dest") == "document"
        other_origin = any(origin != f"http://{host}" for origin in headers.getlist("origin"))
        allowed = headers.getlist("origin") == [self.origin]
        if not allowed and (other_origin or (foreign and not followed_link)):
            own = self.origin or f"http://{host}"
            return reply({"error": f"this Origin is refused: only the pages of {own} may ask"}, 403)
        if int(headers.get("content-length", 0)) > self.max_body:
            return reply({"error": f"the request is larger than the limit of {self.max_body:,} bytes"}, 413)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if refusal := self._refusal(Headers(scope=scope)):
            # Most clients read nothing until they have sent it all, and would see a broken pipe in place of the error.
            with suppress(TimeoutError):
                async with asyncio.timeout(_DRAINING_SECONDS):
                    while (await receive()).get("more_body"):
                        pass
        await (refusal or self.app)(scope, receive, send_with_headers)
