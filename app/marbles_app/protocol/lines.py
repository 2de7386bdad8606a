"""From a request's bytes to the text of its answer, whatever goes wrong on the way."""

import json
import traceback
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any, NamedTuple, TypedDict

import msgspec

from marbles_agents.serving import Server
from marbles_envs import InputError
from marbles_envs.util.parsing import parse_json

MAX_REQUEST = 32_000_000  # bytes
MAX_CONTAINERS = 1_000_000  # lists and objects in a request. Each takes 30 times its bytes once it is read


class Reply(NamedTuple):
    status: HTTPStatus
    text: str


def reply_to(server: Server, request: bytes | None) -> Reply:
    """None stands for a request beyond the limit, which was not kept."""
    if request is None or (len(request) > MAX_CONTAINERS and sum(map(request.count, b"[{")) > MAX_CONTAINERS):
        limit = f"{MAX_REQUEST:,} bytes, or {MAX_CONTAINERS:,} lists and objects"
        problem = f'the request is larger than the limit of {limit}. "moves" may be left out'
        return _refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, problem)
    try:
        answer = server.answer(_parsed(request, _REQUEST))
        return Reply(HTTPStatus.OK, json.dumps(answer, allow_nan=False))
    except InputError as error:
        return _refusal(HTTPStatus.BAD_REQUEST, str(error))
    except Exception as error:  # a game that depends on this server must be able to ask again
        traceback.print_exc()
        problem = f"the server failed with {type(error).__name__}. Its standard error has the details"
        return _refusal(HTTPStatus.INTERNAL_SERVER_ERROR, problem)


class _Turn(TypedDict, total=False):
    kind: Any
    card: Any
    marbles: Any
    fresh: Any


class _Request(TypedDict, total=False):
    """What is read of a request. The rest is skipped, since building it would take longer than the decision."""

    position: Any
    level: Any
    moves: list[_Turn] | None
    history: list[msgspec.Raw] | None


class _History(list[Any]):
    """Events that are parsed only if somebody goes through them, which few agents do."""

    def __iter__(self) -> Iterator[Any]:
        return (_parsed(bytes(event), _ANYTHING) for event in super().__iter__())


_REQUEST, _ANYTHING = msgspec.json.Decoder(_Request), msgspec.json.Decoder()


def _parsed(text: bytes, decoder: msgspec.json.Decoder[Any]) -> Any:
    """Whatever is unusual goes to `parse_json`, which is slow, but takes a byte order mark and words the errors."""
    try:
        value = decoder.decode(text)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return parse_json(text.decode("utf-8-sig", errors="replace"))
    if decoder is _REQUEST and value.get("history"):
        value["history"] = _History(value["history"])
    return value


def _refusal(status: HTTPStatus, problem: str) -> Reply:
    return Reply(status, json.dumps({"error": problem}))
