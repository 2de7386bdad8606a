"""The sides of a match: who they are, and who sits where."""

import copy
import os
import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from marbles_agents.agent import Agent
from marbles_agents.spec import AgentSpec, as_agent, parse_agent, split_partners
from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.util.errors import blame, show

_FILTERS_LOCK = threading.Lock()  # two threads that each put back the warnings' filters would leave ours in force

SideLike: TypeAlias = Any  # a spelling, a path, an Agent, an object with `act`, or a list of these as partners


@dataclass(frozen=True)
class Loaded(AgentSpec):
    """An agent that was given as an object. It keeps its own random stream, and stays in this process."""

    agent: Agent

    def __str__(self) -> str:
        return self.agent.name

    def load(self, rules: Rules, seed: int = 0) -> Agent:
        return self.agent

    @property
    def without_search(self) -> AgentSpec:
        return Loaded(self.agent.without_search)

    @property
    def runs_code(self) -> bool:
        return not self.agent.repeatable

    @property
    def portable(self) -> bool:
        return False

    @property
    def identity(self) -> str:
        return f"object {id(getattr(self.agent, 'obj', self.agent))}"


def is_spelled(member: AgentSpec) -> bool:
    """Whether it is loaded anew for each batch, so that it owes nothing to earlier ones."""
    return not isinstance(member, Loaded)


@dataclass(frozen=True)
class Side:
    """One agent, or several who are partners."""

    members: tuple[AgentSpec, ...]
    label: str | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return self.label or "+".join(map(str, self.members))

    @property
    def spelled(self) -> bool:
        return all(map(is_spelled, self.members))

    @property
    def identities(self) -> set[str]:
        return {member.identity for member in self.members}


def _members(given: SideLike, rules: Rules) -> list[AgentSpec]:
    if isinstance(given, AgentSpec):
        return [given]
    if isinstance(given, str | os.PathLike):
        return list(map(parse_agent, split_partners(given) if isinstance(given, str) else [given]))
    if not callable(getattr(given, "act", None)) or isinstance(given, type):
        raise InputError(f"an agent is a spelling, a path or an object with act(observation), got {show(given)}")
    return [Loaded(as_agent(given, rules))]


def read_side(given: SideLike, rules: Rules) -> Side:
    """A side whose agents are known to load, and to fit in one team."""
    partners = given if isinstance(given, list | tuple) and given else [given]
    side = Side(tuple(member for partner in partners for member in _members(partner, rules)))
    if len(side.members) > rules.team_size:
        seats = "everybody plays alone" if rules.team_size == 1 else f"a team has {rules.team_size} seats"
        raise InputError(f"{show(side.name)} is {len(side.members)} partners, and in {rules} {seats}")
    for member in dict.fromkeys(side.members):
        member.load(rules)
    return side


def read_baseline(given: SideLike, rules: Rules, players: Sequence[AgentSpec]) -> AgentSpec:
    """The agent that judges luck."""
    with blame("luck baseline"):
        member, *others = read_side("master" if given is True else given, rules).members
        if others:
            raise InputError("it must be one agent")
        agent = agent_for(member.without_search, rules, 0)
        if agent.hears_events:
            raise InputError(f"it must have no state, as it plays pieces of games, and {member} has one")
        if is_spelled(member) or agent.repeatable or member.identity not in [player.identity for player in players]:
            return member
        try:
            return Loaded(copy.deepcopy(agent))  # or the replays would move a player's random stream
        except TypeError as error:
            raise InputError(f"it also plays, and cannot be copied ({error}). Pass an object of its own") from None


def agent_for(member: AgentSpec, rules: Rules, seed: int) -> Agent:
    if member.runs_code:  # a user's factory may warn as it likes, or play a match of its own
        return member.load(rules, seed)
    with _FILTERS_LOCK, warnings.catch_warnings(action="ignore"):  # `read_side` has given any notice
        return member.load(rules, seed)


def places(a: Side, b: Side, rules: Rules, deals: Sequence[int]) -> tuple[list[AgentSpec], Array]:
    """The distinct members, and int[games, players]: which of them has each seat.

    Each deal is one game for each team that A can take. From deal to deal, partners move round their team's seats.
    """
    members = list(dict.fromkeys(a.members + b.members))
    of_a, of_b = (np.array([members.index(member) for member in side.members]) for side in (a, b))
    deal, team_of_a, seat = np.ix_(deals, range(rules.teams), range(rules.players))
    place = seat // rules.teams
    seats_a = of_a[(place + deal) % len(of_a)]
    seats_b = of_b[(place + deal // len(of_a)) % len(of_b)]
    return members, np.where(seat % rules.teams == team_of_a, seats_a, seats_b).reshape(-1, rules.players)
