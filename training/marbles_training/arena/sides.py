"""The sides of a match: how they are spelled, and who sits where."""

import copy
import os
import re
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

import marbles_agents
from marbles_agents.agent import Agent
from marbles_agents.bots import command_in
from marbles_agents.levels import LEVELS, level_in
from marbles_agents.loading import BUILT_IN, runs_code
from marbles_agents.policy.scoring import ScoringAgent
from marbles_agents.user import UserAgent
from marbles_agents.value.agent import Master
from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.util.errors import blame, show

MAX_SPELLING = 4_000
_MOST_PLUSES = 40
_SEARCH = re.compile(r"^(?:search:)+", re.IGNORECASE)
_FILTERS_LOCK = threading.Lock()  # two threads that each put back the warnings' filters would leave ours in force

Member: TypeAlias = str | Agent
SideLike: TypeAlias = Any  # a spelling, a path, an Agent, an object with `act`, or a list of these as partners


@dataclass(frozen=True)
class Side:
    """One agent, or several who are partners. A spelling stays a spelling, so that any process can load it."""

    members: tuple[Member, ...]
    label: str | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return self.label or "+".join(map(name_of, self.members))

    @property
    def spelled(self) -> bool:
        return all(isinstance(member, str) for member in self.members)


def name_of(member: Member) -> str:
    return member if isinstance(member, str) else member.name


def searches(member: Member) -> bool:
    return bool(_SEARCH.match(name_of(member))) or _is_top_level(name_of(member))


def _is_top_level(spelling: str) -> bool:
    return level_in(spelling) == len(LEVELS)


def is_bot(member: Member) -> bool:
    return path_in(name_of(member))[:4].lower() == "cmd:"


def path_in(spelling: str) -> str:
    """A spelling without any search around it, which could be a path."""
    inner, searching = _SEARCH.subn("", spelling.strip())
    return re.sub(r"@\d+$", "", inner) if searching else inner


def portable(member: Member) -> bool:
    """Whether another process can load it: not an object, nor a factory in the main script or a notebook."""
    if not isinstance(member, str):
        return False
    if stand_in(member) or is_bot(member):
        return True
    module = path_in(member).partition(":")[0]
    return module != "__main__" and hasattr(sys.modules.get(module), "__file__")


def split_partners(spelling: str) -> list[str]:
    """Split at each "+" that is not inside the name of a file or folder, or inside a bot's command."""
    if len(spelling) > MAX_SPELLING or spelling.count("+") > _MOST_PLUSES:
        raise InputError(f"{show(spelling)} is too long to be an agent")
    pieces = spelling.split("+")
    names = []
    while pieces:
        joined = (end for end in range(len(pieces), 1, -1) if os.path.exists(path_in("+".join(pieces[:end]))))
        end = _end_of_command(pieces) if is_bot(pieces[0]) else next(joined, 1)
        names.append("+".join(pieces[:end]).strip())
        del pieces[:end]
    if not all(names):
        raise InputError(f'an agent\'s name is missing in {show(spelling)}. Partners are written as "expert+greedy"')
    return names


def _end_of_command(pieces: list[str]) -> int:
    """A command goes on up to a "+" that is outside quotes and before another agent."""
    for end in range(1, len(pieces)):
        following = path_in(pieces[end])
        is_agent = following.lower() in (*BUILT_IN, *LEVELS) or runs_code(following) or os.path.exists(following)
        with suppress(InputError):  # a quotation is still open
            if is_agent and command_in(path_in("+".join(pieces[:end]))):
                return end
    return len(pieces)


def _members(given: SideLike, rules: Rules) -> list[Member]:
    if isinstance(given, str):
        return list(split_partners(given))
    if isinstance(given, os.PathLike):
        return [os.path.join(os.curdir, given)]  # so that a folder called "expert" is still a folder
    if isinstance(given, Agent):
        if given.rules != rules:
            raise InputError(f"{show(given.name)} was loaded for {given.rules}, and the games are {rules}. Pass rules=")
        return [given]
    if callable(getattr(given, "act", None)) and not isinstance(given, type):
        return [UserAgent(given, str(getattr(given, "name", type(given).__name__)), rules)]
    raise InputError(f"an agent is a spelling, a path or an object with act(observation), got {show(given)}")


def read_side(given: SideLike, rules: Rules) -> Side:
    """A side whose agents are known to load, and to fit in one team."""
    partners = given if isinstance(given, list | tuple) and given else [given]
    side = Side(tuple(member for partner in partners for member in _members(partner, rules)))
    if len(side.members) > rules.team_size:
        seats = "everybody plays alone" if rules.team_size == 1 else f"a team has {rules.team_size} seats"
        raise InputError(f"{show(side.name)} is {len(side.members)} partners, and in {rules} {seats}")
    for member in dict.fromkeys(side.members):
        if isinstance(member, str):
            marbles_agents.load(member, rules)
    return side


def read_baseline(given: SideLike, rules: Rules, players: Sequence[Member]) -> Member:
    """The agent that judges luck."""
    with blame("luck baseline (expert will do under any rules)"):
        member, *others = read_side("champion" if given is True else given, rules).members
        if others:
            raise InputError("it must be one agent")
        if not searches(member) and agent_for(member, rules, 0).has_state:
            raise InputError(f"it must have no state, as it plays pieces of games, and {name_of(member)} has one")
        if stand_in(member) or not any(_same_object(member, player) for player in players):
            return member
        try:
            return copy.deepcopy(member)  # or the replays would move a player's random stream, and change the games
        except TypeError as error:
            raise InputError(f"it also plays, and cannot be copied ({error}). Pass an object of its own") from None


def _same_object(one: Member, other: Member) -> bool:
    return getattr(one, "obj", one) is getattr(other, "obj", other)


def stand_in(member: Member) -> Member | None:
    """A quick agent that plays like `member`, and whose play leaves it as it was. None for a user's own."""
    if isinstance(member, Agent):
        return member if isinstance(member, ScoringAgent | Master) else None
    inner = path_in(member)
    if _is_top_level(inner):
        return "master"
    return inner if ":" not in inner or level_in(inner) or os.path.exists(inner) else None


def agent_for(member: Member, rules: Rules, seed: int) -> Agent:
    if isinstance(member, Agent):
        return member
    if not stand_in(member):  # a user's factory may warn as it likes, or play a match of its own
        return marbles_agents.load(member, rules, seed)
    with _FILTERS_LOCK, warnings.catch_warnings(action="ignore"):  # `read_side` has given any notice
        return marbles_agents.load(member, rules, seed)


def seating(a: Side, b: Side, rules: Rules, deals: Sequence[int]) -> tuple[list[Member], Array]:
    """The distinct members, and int[games, players]: which of them has each seat.

    Each deal is one game for each team that A can take. From deal to deal, partners move round their team's seats.
    """
    members = list({id(m) if isinstance(m, Agent) else m: m for m in a.members + b.members}.values())
    of_a, of_b = (np.array([members.index(member) for member in side.members]) for side in (a, b))
    deal, team_of_a, seat = np.ix_(deals, range(rules.teams), range(rules.players))
    place = seat // rules.teams
    seats_a = of_a[(place + deal) % len(of_a)]
    seats_b = of_b[(place + deal // len(of_a)) % len(of_b)]
    return members, np.where(seat % rules.teams == team_of_a, seats_a, seats_b).reshape(-1, rules.players)
