"""Who sits where."""

import unicodedata
from dataclasses import dataclass

from marbles_envs import InputError, Rules
from marbles_envs.render.geometry import COLOURS
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show

PERSON = "person"
MAX_NAME = 20
_JOINERS = str.maketrans("", "", "\u200c\u200d")  # invisible, but part of ordinary words and emoji


@dataclass(frozen=True)
class Seat:
    """`player` is "person" or an agent's spelling."""

    player: str
    name: str

    @property
    def is_person(self) -> bool:
        return self.player == PERSON


def read_seats(rules: Rules, value: object) -> list[Seat]:
    """Seats from a list of `{"player": ..., "name": ...}`. A seat with no name is called by its colour."""
    entries = typed.listed(value, "seats", len(COLOURS))
    if len(entries) != rules.players:
        raise InputError(f"{rules} has {rules.players} seats, and {len(entries)} were given")
    seats: list[Seat] = []
    for entry, colour in zip(entries, COLOURS, strict=False):
        with blame(f"{colour.name}'s seat"):
            given = typed.keyed(entry, "key", ("player", "name"))
            if not isinstance(given.get("player"), str):
                raise InputError(f'"player" must be "person" or an agent, got {show(given.get("player"))}')
            name = _read_name(given.get("name", "")) or colour.name
            if name.casefold() in (seat.name.casefold() for seat in seats):
                raise InputError(f"two players are called {show(name)}. Give each a name of their own")
        seats.append(Seat(PERSON if typed.plain(given["player"]) == PERSON else given["player"], name))
    return seats


def _read_name(value: object) -> str:
    name = " ".join(unicodedata.normalize("NFC", value).split()) if isinstance(value, str) else None
    if name is None or len(name) > MAX_NAME or not name.translate(_JOINERS).isprintable():
        raise InputError(f"a name is text of at most {MAX_NAME} printable characters, got {show(value)}")
    return name


def one_person_among(rules: Rules, agent: str) -> list[Seat]:
    return read_seats(rules, [{"player": agent if seat else PERSON} for seat in range(rules.players)])
