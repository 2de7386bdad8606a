"""A record laid out for stepping through."""

from collections.abc import Sequence

from marbles_envs.games import Games
from marbles_envs.record import Record
from marbles_envs.render.geometry import COLOURS

from .narration import entry_for, hand_of


class Playback:
    """Frame `n` is the game after `n` turns. Hands are shown only if the game is over, since it may yet go on."""

    def __init__(self, record: Record, names: Sequence[str] | None = None) -> None:
        self.record = record
        self.rules = record.rules
        self.turns = len(record.turns)
        self.names = list(names or (colour.name for colour in COLOURS[: self.rules.players]))
        self.players = ["".join(filter(str.isprintable, agent))[-60:] for agent in record.agents]
        self.log = []
        self._states = []
        for number, (games, turn) in enumerate(record.replay(), start=1):
            self.log.append(entry_for(number, turn, hand_of(games, turn.seat), self.names))
            self._states.append(games.state)
        whole_turns = record.until(self.turns) if record.parts else record
        self._states.append(whole_turns.games.take(0).state)

    def frame(self, turns: int) -> Games:
        return Games.of(self.rules, self._states[turns])

    def hands(self, turns: int) -> dict[int, list[str]]:
        games = self.frame(turns)
        return {seat: hand_of(games, seat) for seat in range(self.rules.players)} if self.record.over else {}
