"""Who may come in, and which device holds each seat. It is kept beside the games, so that all come back to theirs."""

import json
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path

from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.parsing import read_json
from marbles_envs.util.progress import say
from marbles_envs.util.writing import write_atomically

from ..table.saves import OWNER_ONLY
from .pace import PACES

FORMAT_VERSION = 1
HOST, INVITED = "host", "invited"  # in place of a guest's id
_SHORTEST_KEY = 16


def new_key() -> str:
    return secrets.token_urlsafe(16)


def same_key(given: str, key: str) -> bool:
    return secrets.compare_digest(given.encode(), key.encode())


@dataclass(frozen=True)
class Guest:
    """One that gave no name is a screen, and is not `named`."""

    name: str
    key: str
    named: bool


@dataclass(frozen=True)
class Roll:
    """`guests` is by id. `holders` has a device's id or None for each seat of `game`, the last one that was shared."""

    host_key: str = field(default_factory=new_key)
    invitation: str = field(default_factory=new_key)
    guests: dict[str, Guest] = field(default_factory=dict)
    game: str | None = None
    holders: list[str | None] = field(default_factory=list)
    pace: str = "normal"

    def write(self, path: Path) -> None:
        write_atomically(path, json.dumps({"format_version": FORMAT_VERSION} | asdict(self)), OWNER_ONLY)


def _key(value: object) -> str:
    if not (isinstance(value, str) and value.isascii() and len(value) >= _SHORTEST_KEY):
        raise InputError("a key is damaged")
    return value


def _parse(data: object) -> Roll:
    keys = ("format_version", "host_key", "invitation", "guests", "holders", "pace")
    given = typed.given_keys(data, (*keys, "game"), keys)
    typed.format_version(given["format_version"], FORMAT_VERSION)
    if not isinstance(given["guests"], dict):
        raise InputError("guests must be an object")
    guests = {}
    for device, entry in given["guests"].items():
        guest = typed.given_keys(entry, ("name", "key", "named"), ("name", "key", "named"))
        guests[device] = Guest(str(guest["name"]), _key(guest["key"]), typed.flag(guest["named"], "named"))
    holders = [one if one in (HOST, *guests) else None for one in typed.listed(given["holders"], "holders", 100)]
    pace = typed.word(given["pace"], "pace", PACES)
    return Roll(_key(given["host_key"]), _key(given["invitation"]), guests, given.get("game"), holders, pace)


def read_roll(path: Path) -> Roll:
    """A new one if there is none, or it is damaged."""
    if path.exists():
        try:
            data = read_json(path)
            with blame(path):
                return _parse(data)
        except InputError as error:
            say(f"{error}. So the table has new keys, and guests must join again.")
    return Roll()
