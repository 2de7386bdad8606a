"""What the command line asks for: the game to begin, or to go on with."""

from dataclasses import dataclass
from typing import Any

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.record import Record

from .saves import Saves, Sitting
from .seating import MASTER, PERSON, Seat, read_seats


@dataclass(frozen=True)
class Wishes:
    """None stands for a flag that was not given."""

    rules: Rules | None = None
    seats: list[Seat] | None = None
    strict: bool = False
    seed: int | None = None
    position: dict[str, Any] | None = None
    new: bool = False

    def table(self) -> tuple[Rules, list[Seat]]:
        """By default tock, with one person among masters."""
        rules = self.rules or load_rules()
        usual = [{"player": MASTER if seat else PERSON} for seat in range(rules.players)]
        return rules, self.seats or read_seats(rules, usual)

    def _fit(self, record: Record, sitting: Sitting) -> bool:
        wished = (self.rules, self.seats, self.strict or None, self.seed)
        saved = (record.rules, sitting.seats, sitting.strict, record.seed)
        # What a position leaves out is filled in anew at each start, so its board stands for it.
        same_board = self.position is None or self.position["marbles"] == (record.position or {}).get("marbles")
        return same_board and all(wish in (None, fact) for wish, fact in zip(wished, saved, strict=True))

    def game_to_resume(self, saves: Saves) -> str | None:
        """The game played last, if it is unfinished and no flag asks for another."""
        if self.new:
            return None
        names = saves.names()
        if not names:
            return None
        try:
            record, sitting = saves.read(names[0])
        except InputError:
            return None  # the file is left alone, and the list of saved games gives the cause
        if record.over or not self._fit(record, sitting):
            return None
        return names[0]
