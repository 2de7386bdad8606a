"""Which agents may be seated, and what they are called."""

import os
import shlex
import threading
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress

import marbles_agents
from marbles_agents import Agent
from marbles_agents.bots import command_in
from marbles_agents.levels import LEVEL_NAMES, LEVELS
from marbles_agents.weights import train_command
from marbles_envs import InputError, Rules
from marbles_envs.util.errors import show, unknown

from .seating import PERSON, Seat

MASTER = "master"
CHAMPION = "champion"
STAND_IN = "expert"
NEWCOMERS_LEVEL = LEVELS[1]
SHIPPED = (MASTER, CHAMPION, *LEVELS)  # these have weights, which fit only some rules
BUILT_IN = (MASTER, CHAMPION, STAND_IN, "greedy", "random", *LEVELS)


def label(spelling: str) -> str:
    """An agent as a person would name it."""
    if spelling not in LEVELS:
        return spelling
    index = LEVELS.index(spelling)
    return f"{LEVEL_NAMES[index]} (level {index + 1})"


def identity(spelling: str) -> str:
    """The same for all ways to spell one agent, such as a run's folder with and without a slash at its end."""
    text = spelling.strip()
    if text.lower() in BUILT_IN:
        return text.lower()
    if os.path.exists(text):
        return os.path.realpath(text)
    kind, colon, rest = text.partition(":")
    if colon and kind.lower() == "search":
        inner, at, budget = rest.rpartition("@")
        return f"search:{identity(inner)}@{budget}" if at and budget.isdigit() else f"search:{identity(rest)}"
    with suppress(InputError):  # which loading will raise again
        if words := command_in(text):
            return f"cmd:{shlex.join(words)}"
    return text


class AgentRoster:
    """The agents that a table may seat: the built-in ones, and those named on the command line.

    Loading an agent can run code, so nothing that a page or a saved game says is loaded unless it is listed here.
    """

    def __init__(self, extra: Iterable[str] = (), adviser: str = MASTER, move_seconds: float | None = None) -> None:
        self.adviser = adviser
        self.move_seconds = move_seconds
        self._by_identity: dict[str, str] = {}
        for spelling in (*BUILT_IN, *extra):
            self._by_identity.setdefault(identity(spelling), spelling)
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
        return marbles_agents.load(STAND_IN, rules, seed), [notice]

    def load_adviser(self, rules: Rules) -> tuple[Agent, list[str]]:
        return self._load(self.find(self.adviser) or self.adviser, rules, 0)

    def _load(self, spelling: str, rules: Rules, seed: int) -> tuple[Agent, list[str]]:
        try:
            with self._loading, warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                agent = marbles_agents.load(spelling, rules, seed)
        except InputError:
            if spelling not in SHIPPED:
                raise
            notice = f"No champion fits these rules, so {STAND_IN} sits in."
            if spelling != CHAMPION:
                way_out = train_command(rules, "--algorithm td")
                notice = f"No master fits these rules, so {STAND_IN} sits in. Train one with: {way_out}"
            return marbles_agents.load(STAND_IN, rules, seed), [notice]
        if self.move_seconds is not None:
            agent.limit_moves(self.move_seconds)
        return agent, [str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)]
