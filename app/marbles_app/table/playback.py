"""A record laid out for stepping through."""

from collections.abc import Sequence

from marbles_envs.games import Games
from marbles_envs.position.turns import Turn
from marbles_envs.record import Record
from marbles_envs.render.geometry import COLOURS

from .narration import Narrator, hand_of
from .roster import label

SHOWN_NAME = 60  # characters of an agent's name, counted from its end, which says most about a path


class Playback:
    """Frame `n` is the game after `n` turns. Hands are shown only if the game is over, since it may yet go on.

    `viewer` is the one seat whose gifts may be named: that of the only person, if there was just one.
    """

    def __init__(self, record: Record, names: Sequence[str] | None = None, people: Sequence[int] = ()) -> None:
        self.record = record
        self.rules = record.rules
        self.people = list(people)
        self.viewer = self.people[0] if len(self.people) == 1 else None
        self.turns = len(record.turns)
        self.names = list(names or (colour.name for colour in COLOURS[: self.rules.players]))
        self.players = ["".join(filter(str.isprintable, label(agent)))[-SHOWN_NAME:] for agent in record.agents]
        narrator = Narrator(record, self.names)
        self.opening = narrator.opening
        self.log = narrator.log

    def frame(self, turns: int) -> Games:
        played = self.record.turns
        if turns < len(played):
            return played[turns].before
        return played[-1].after if played else self.record.start()

    def hands(self, turns: int) -> dict[int, list[str]]:
        """During an exchange the others' stay covered, or the next frame would give away what each had picked."""
        if not self.record.over:
            return {}
        games = self.frame(turns)
        seats = [seat for seat in range(self.rules.players) if seat == self.viewer or not games.state["giving"][0]]
        return {seat: hand_of(games, seat) for seat in seats}

    def words(self, turn: Turn) -> str:
        if turn.kind == "give" and turn.parts[0].seat != self.viewer:
            return "give a card"
        return turn.words(self.names)
