"""A record laid out for stepping through."""

from marbles_envs.games import Games
from marbles_envs.record import Record
from marbles_envs.render.geometry import COLOURS

from .narration import Narrator, hand_of
from .roster import label
from .saves import Sitting

SHOWN_NAME = 60  # characters of an agent's name, counted from its end, which says most about a path


class Playback:
    """Frame `n` is the game after `n` turns. Hands are shown only if the game is over, since it may yet go on.

    `sitting` is for a game from the table. `viewer` is the one seat whose hand is shown in an exchange too: that of the
    only person, if there was just one.
    """

    def __init__(self, record: Record, sitting: Sitting | None = None) -> None:
        self.record = record
        self.rules = record.rules
        self.people = sitting.people if sitting else []
        self.strict = bool(sitting and sitting.strict)
        self.viewer = self.people[0] if len(self.people) == 1 else None
        self.turns = len(record.turns)
        self.names = [seat.name for seat in (sitting.seats if sitting else COLOURS[: self.rules.players])]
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
