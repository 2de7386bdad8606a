"""The agents of one game at the table, each in its seat."""

import numpy as np

from marbles_agents import Agent
from marbles_agents.seating import Seating
from marbles_envs.games import game_seeds
from marbles_envs.record import Record

from .roster import AgentRoster, identity
from .saves import Sitting

_THEN = ", then "


class SeatedAgents:
    """`notices` is what the people at the table should be told about them."""

    def __init__(self, roster: AgentRoster, record: Record, sitting: Sitting) -> None:
        self.notices: list[str] = []
        self._agents: dict[int, Agent] = {}
        seats = np.arange(record.rules.players)
        # An agent's seed is never the game's own, from which the deal follows.
        seeds = {seat: int(game_seeds(record.seed, 1, seat)[0]) for seat in seats.tolist()}
        for seat, seed in seeds.items():
            if seat not in sitting.people and not record.over:
                self._agents[seat], notices = roster.load(sitting.spellings(seat), record.rules, seed)
                self.notices.extend(notices)
        self.seating = Seating(record.games, self._agents, seats[None], seeds)

    def names(self) -> dict[int, str]:
        return {seat: agent.name for seat, agent in self._agents.items()}

    def follow(self, record: Record) -> None:
        """Tell them what has been played. It is saved by now, so an agent that fails here cannot undo it."""
        self.notices.extend(map(str, self.seating.catch_up(record).values()))
        if record.over:
            self.seating.close()

    def credit(self, record: Record, sitting: Sitting, seat: int) -> str:
        """What the record should call a seat once its agent has moved: all who have played it, in their order."""
        name = self._agents[seat].name
        credited = record.agents[seat]
        last = credited.rpartition(_THEN)[2]
        renamed = last == sitting.seats[seat].player and identity(name) == sitting.spellings(seat)[0]
        if renamed or identity(last) == identity(name):
            return credited
        has_played = any(turn.seat == seat for turn in record.turns)
        return f"{credited}{_THEN}{name}" if has_played else name
