"""Which agents may be seated, and what they are called."""

import threading
import warnings
from collections.abc import Iterable, Sequence

from marbles_agents import Agent, load
from marbles_agents.levels import LEVEL_NAMES, LEVELS
from marbles_agents.shipped.champions import champion_path
from marbles_agents.spec import parse_agent
from marbles_envs import InputError, Rules
from marbles_envs.util.errors import show, unknown

from .seating import PERSON, Seat

MASTER = "master"
CHAMPION = "champion"
STAND_IN = "expert"
NEWCOMERS_LEVEL = LEVELS[1]
_UNTRAINED = " was trained for "  # in the warning of a network, which goes on to list options by their keys
ALWAYS_OFFERED = (MASTER, CHAMPION, STAND_IN, "greedy", "random", *LEVELS)


def label(spelling: str) -> str:
    """An agent as a person would name it."""
    if spelling not in LEVELS:
        return spelling
    index = LEVELS.index(spelling)
    return f"{LEVEL_NAMES[index]} (level {index + 1})"


def for_guests(called: str) -> str:
    """An agent's spelling or label, unless that is the host's own text, as a path or a command is."""
    return called if called in ("", *ALWAYS_OFFERED, *map(label, LEVELS)) else "the host's agent"


def identity(spelling: str) -> str:
    """The same for all ways to spell one agent. A page or a saved game may give any text, which is then its own."""
    try:
        return parse_agent(spelling).identity
    except InputError:
        return spelling


class AgentRoster:
    """The agents that a table may seat: the built-in ones, and those named on the command line.

    Loading an agent can run code, so nothing that a page or a saved game says is loaded unless it is listed here.
    """

    def __init__(self, extra: Iterable[str] = (), adviser: str = MASTER, move_seconds: float | None = None) -> None:
        self.adviser = adviser
        self.move_seconds = move_seconds
        self._by_identity: dict[str, str] = {}
        for spec in map(parse_agent, (*ALWAYS_OFFERED, *extra)):
            self._by_identity.setdefault(spec.identity, str(spec))
        self.names = list(self._by_identity.values())
        self._loading = threading.Lock()  # warnings are caught for the whole process

    def find(self, *spellings: str) -> str | None:
        """The roster's own spelling of the first of these that is on it."""
        return next(filter(None, (self._by_identity.get(identity(spelling)) for spelling in spellings)), None)

    def check(self, seats: Sequence[Seat]) -> None:
        for seat in seats:
            if not seat.is_person and self.find(seat.player) is None:
                raise InputError(f"{unknown('player', seat.player, [PERSON, *self.names])} To add one, use --agent")

    def load(self, spellings: Sequence[str], rules: Rules, seed: int) -> tuple[Agent, list[str]]:
        """An agent that has these spellings, or its stand-in, and what the people at the table should be told of it."""
        if spelling := self.find(*spellings):
            return self._load(spelling, rules, seed)
        if identity(self.adviser) in map(identity, spellings):
            return self._load(self.adviser, rules, seed)
        notice = f"This table was started without --agent {show(spellings[-1])}, so {STAND_IN} sits in."
        return load(STAND_IN, rules, seed), [notice]

    def load_adviser(self, rules: Rules) -> tuple[Agent, list[str]]:
        return self._load(self.find(self.adviser) or self.adviser, rules, 0)

    def _load(self, spelling: str, rules: Rules, seed: int) -> tuple[Agent, list[str]]:
        if spelling == CHAMPION and not champion_path(rules):
            return load(STAND_IN, rules, seed), [f"No champion fits these rules, so {STAND_IN} sits in."]
        with self._loading, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            agent = load(spelling, rules, seed)
        if self.move_seconds is not None:
            agent.limit_moves(self.move_seconds)
        notices = [str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)]
        untrained = f"{label(spelling)} has never played under these house rules, and may play less well."
        return agent, [untrained if _UNTRAINED in notice else notice for notice in notices]
