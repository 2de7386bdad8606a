"""The agents of one game at the table, each in its seat."""

import numpy as np

from marbles_agents.agent import AgentError
from marbles_agents.seated import Seated
from marbles_envs.games import game_seeds
from marbles_envs.record import Record

from .roster import AgentRoster, identity
from .saves import Sitting

_THEN = ", then "


class SeatedAgents:
    """`notices` is what the people at the table should be told about them."""

    def __init__(self, roster: AgentRoster, record: Record, sitting: Sitting) -> None:
        self.notices: list[str] = []
        self._seated: dict[int, Seated] = {}
        for seat in range(record.rules.players):
            if seat not in sitting.people and not record.over:
                # An agent's seed is never the game's own, from which the deal follows.
                seed = int(game_seeds(record.seed, 1, seat)[0])
                agent, notices = roster.load(sitting.spellings(seat), record.rules, seed)
                self._seated[seat] = Seated(agent, 1, seed)
                self.notices.extend(notices)

    def names(self) -> dict[int, str]:
        return {seat: seated.agent.name for seat, seated in self._seated.items()}

    def act(self, record: Record) -> int:
        """The action of the agent that is to move. One with a state first hears of any turn that it has missed."""
        seat = int(record.games.to_move[0])
        seated = self._seated[seat]
        seated.catch_up(record, [seat])
        return int(seated.act(np.zeros(1, np.int64), *record.games.observe())[0])

    def follow(self, record: Record) -> None:
        """Tell them what has been played. It is saved by now, so an agent that fails here cannot undo it."""
        for seat, seated in self._seated.items():
            try:
                seated.catch_up(record, [seat])
            except AgentError as error:
                self.notices.append(str(error))
        if record.over:
            self.close()

    def credit(self, record: Record, sitting: Sitting, seat: int) -> str:
        """What the record should call a seat once its agent has moved: all who have played it, in their order."""
        name = self._seated[seat].agent.name
        credited = record.agents[seat]
        last = credited.rpartition(_THEN)[2]
        renamed = last == sitting.seats[seat].player and identity(name) == sitting.spellings(seat)[0]
        if renamed or identity(last) == identity(name):
            return credited
        has_played = any(turn.seat == seat for turn in record.turns)
        return f"{credited}{_THEN}{name}" if has_played else name

    def close(self) -> None:
        for seated in self._seated.values():
            seated.agent.close()
