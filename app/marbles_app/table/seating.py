"""Who sits where."""

import unicodedata
from collections.abc import Sequence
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
            seats.append(Seat(read_player(given.get("player")), read_name(given.get("name", "")) or colour.name))
    check_names(seats)
    return seats


def check_names(seats: Sequence[Seat]) -> None:
    names = [seat.name.casefold() for seat in seats]
    for number, seat in enumerate(seats):
        if names[number] in names[:number]:
            raise InputError(f"two players are called {show(seat.name)}. Give each a name of their own")


def read_player(value: object) -> str:
    if not isinstance(value, str) or not value:
        raise InputError(f'"player" must be "person" or an agent, got {show(value)}')
    return PERSON if typed.plain(value) == PERSON else value


def read_name(value: object) -> str:
    name = " ".join(unicodedata.normalize("NFC", value).split()) if isinstance(value, str) else None
    if name is None or len(name) > MAX_NAME or not name.translate(_JOINERS).isprintable():
        raise InputError(f"a name is text of at most {MAX_NAME} printable characters, got {show(value)}")
    return name


def fitted(seats: Sequence[Seat], rules: Rules, agent: str) -> list[Seat]:
    """As many of these as the rules have room for, and `agent` in the rest. If no person is left, one sits first."""
    seats = seats[: rules.players]
    taken = {seat.name.casefold() for seat in seats}
    for colour in COLOURS[len(seats) : rules.players]:
        seats = [*seats, Seat(agent, f"{colour.name} 2" if colour.name.casefold() in taken else colour.name)]
    return list(seats) if any(seat.is_person for seat in seats) else [Seat(PERSON, seats[0].name), *seats[1:]]
