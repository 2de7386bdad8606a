"""Who sits where, and which agents may be seated."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import marbles_agents
from marbles_agents import Agent
from marbles_envs import InputError, Rules
from marbles_envs.render.geometry import COLOURS
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show, unknown

PERSON = "person"
MASTER = "master"
CHAMPION = "champion"
STAND_IN = "expert"
BUILT_IN = (MASTER, CHAMPION, STAND_IN, "greedy", "random")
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
        seats.append(Seat(given["player"], name))
    return seats


def _read_name(value: object) -> str:
    name = " ".join(value.split()) if isinstance(value, str) else None
    if name is None or len(name) > MAX_NAME or not name.translate(_JOINERS).isprintable():
        raise InputError(f"a name is text of at most {MAX_NAME} printable characters, got {show(value)}")
    return name


class Bench:
    """The agents that a table may seat: the built-in ones, and those named on the command line.

    Loading an agent can run code, so nothing that a page or a saved game says is loaded unless it is listed here.
    """

    def __init__(self, extra: Iterable[str] = (), adviser: str = MASTER) -> None:
        self.adviser = adviser
        self.names = list(dict.fromkeys([*BUILT_IN, *extra]))

    def check(self, seats: Sequence[Seat]) -> None:
        for seat in seats:
            if not seat.is_person and seat.player not in self.names:
                raise InputError(f"{unknown('player', seat.player, [PERSON, *self.names])} To add one, use --agent")

    def load(self, spelling: str, rules: Rules, seed: int) -> tuple[Agent, list[str]]:
        """The agent or its stand-in, and what the people at the table should be told about it."""
        if spelling not in (*self.names, self.adviser):
            notice = f"This table was started without --agent {show(spelling)}, so {STAND_IN} sits in."
            return marbles_agents.load(STAND_IN, rules, seed), [notice]
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                agent = marbles_agents.load(spelling, rules, seed)
        except InputError:
            if spelling != CHAMPION:
                raise
            return marbles_agents.load(STAND_IN, rules, seed), [f"No champion fits these rules, so {STAND_IN} sits in."]
        return agent, [str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)]
