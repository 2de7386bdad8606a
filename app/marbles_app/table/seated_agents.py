"""The agents of one game at the table, each in its seat, and who the record says has played a seat."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marbles_agents.seating import Seating
from marbles_envs.games import game_seeds
from marbles_envs.record import Record
from marbles_envs.record.record import MAX_NAME
from marbles_envs.util.progress import say

from .roster import AgentRoster, identity
from .saves import Sitting

_THEN = ", then "


class SeatedAgent(NamedTuple):
    """`notices` is what the people at the table should be told about it."""

    name: str
    seating: Seating
    notices: list[str]


class SeatedAgents:
    """A seat's agent may be changed while another thread has it think."""

    def __init__(self, roster: AgentRoster, record: Record, sitting: Sitting) -> None:
        self._roster = roster
        self._first = record
        seats = [seat for seat in range(record.rules.players) if seat not in sitting.people and not record.over]
        self._seated = {seat: self.load(seat, sitting.spellings(seat)) for seat in seats}

    def load(self, seat: int, spellings: Sequence[str]) -> SeatedAgent:
        record = self._first
        seed = int(game_seeds(record.seed, 1, seat)[0])  # never the game's own, from which the deal follows
        agent, notices = self._roster.load(spellings, record.rules, seed)
        seating = Seating(record.games, {seat: agent}, np.arange(record.rules.players)[None], seed)
        return SeatedAgent(agent.name, seating, notices)

    def seat(self, seat: int, agent: SeatedAgent | None) -> None:
        """None leaves the seat to a person."""
        seated = dict(self._seated)
        left = seated.pop(seat, None)
        self._seated = seated | ({seat: agent} if agent else {})
        if left:
            left.seating.close()

    def names(self) -> dict[int, str]:
        return {seat: agent.name for seat, agent in self._seated.items()}

    def notices(self) -> list[str]:
        return [notice for agent in self._seated.values() for notice in agent.notices]

    def follow(self, record: Record) -> None:
        """Tell them what has been played. One that fails is told again when it is to move."""
        for agent in self._seated.values():
            for error in agent.seating.catch_up(record).values():
                say(str(error))
        if record.over:
            self.close()

    def play_turn(self, record: Record, sitting: Sitting) -> None:
        """The mover's, if an agent still sits there."""
        seat = int(record.games.to_move[0])
        if agent := self._seated.get(seat):
            credit(record, sitting, seat, agent.name)
            if record.games.state["undrawn"][0] and not record.parts:  # it sits in for one who draws by hand
                record.draw()
            while not record.step(agent.seating.act_in(record)):
                pass

    def close(self) -> None:
        for agent in self._seated.values():
            agent.seating.close()


def credit(record: Record, sitting: Sitting, seat: int, name: str) -> None:
    """`name` is about to move. The record calls a seat by all who have played it, in their order."""
    credited = record.agents[seat]
    last = credited.rpartition(_THEN)[2]
    if seat in sitting.people:
        same = last == name
    else:
        respelled = last == sitting.seats[seat].player and identity(name) == sitting.spellings(seat)[0]
        same = respelled or identity(last) == identity(name)
    if not same:
        has_played = any(turn.seat == seat for turn in record.turns)
        record.agents[seat] = f"{credited}{_THEN}{name}"[-MAX_NAME:] if has_played else name


def rename(record: Record, seat: int, old: str, new: str) -> None:
    record.agents[seat] = _THEN.join(new if name == old else name for name in record.agents[seat].split(_THEN))
