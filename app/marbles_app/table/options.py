"""What the command line asks for: the game to begin, or to go on with."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Any

from marbles_envs import Rules, load_rules
from marbles_envs.position import read_position, write_position
from marbles_envs.record import Record

from .roster import NEWCOMERS_LEVEL, AgentRoster, identity
from .saves import Saves, Sitting
from .seating import Seat, one_person_among


@dataclass(frozen=True)
class SetUp:
    rules: Rules
    seats: list[Seat]
    strict: bool


def _who(seats: list[Seat] | None) -> list[tuple[str, str]] | None:
    return None if seats is None else [(identity(seat.player), seat.name) for seat in seats]


@dataclass(frozen=True)
class PlayOptions:
    """None stands for a flag that was not given. `game` names a saved one, and `position` is as it was typed."""

    rules: Rules | None = None
    seats: list[Seat] | None = None
    strict: bool = False
    seed: int | None = None
    position: dict[str, Any] | None = None
    new: bool = False
    game: str | None = None

    @property
    def digest(self) -> str:
        """Equal for the same command given twice, whatever the page has made of the set-up since."""
        rules = self.rules and self.rules.options()
        flags = json.dumps([rules, _who(self.seats), self.strict, self.seed, self._filled_in(0)])
        return hashlib.sha256(flags.encode()).hexdigest()[:16]

    def _filled_in(self, seed: int) -> dict[str, Any] | None:
        """The whole position, as a game with this seed begins."""
        return self.position and write_position(read_position(self.position, seed=seed))

    def set_up(self) -> SetUp:
        """By default tock, with one person among agents of a low level."""
        rules = self.rules or load_rules()
        return SetUp(rules, self.seats or one_person_among(rules, NEWCOMERS_LEVEL), self.strict)

    def kept_set_up(self, saves: Saves, roster: AgentRoster) -> SetUp:
        """The last game's, except where a flag asks for something else."""
        asked = self.set_up()
        last = saves.last()
        if last is None:
            return asked
        _, record, sitting = last
        seats = [
            seat if seat.is_person else replace(seat, player=roster.find(*sitting.spellings(number)) or NEWCOMERS_LEVEL)
            for number, seat in enumerate(sitting.seats)
        ]
        if self._fit(record, sitting):
            return SetUp(record.rules, seats, sitting.strict)
        same_size = len(seats) == len(asked.seats)
        return SetUp(
            rules=record.rules if self.rules is None and same_size else asked.rules,
            seats=seats if self.seats is None and same_size else asked.seats,
            strict=asked.strict,
        )

    def _fit(self, record: Record, sitting: Sitting) -> bool:
        if sitting.flags == self.digest:
            return True
        asked = (self.rules, _who(self.seats), self.strict or None, self.seed)
        saved = (record.rules, _who(sitting.seats), sitting.strict, record.seed)
        same_start = self._filled_in(record.seed) in (None, record.position)
        return same_start and all(flag in (None, fact) for flag, fact in zip(asked, saved, strict=True))

    def game_to_resume(self, saves: Saves) -> str | None:
        """The game that was named, or else the one played last, if it is unfinished and no flag asks for another."""
        if self.game is not None:
            saves.read(self.game)
            return self.game
        last = None if self.new else saves.last()
        if last is None:
            return None
        name, record, sitting = last
        return name if not record.over and self._fit(record, sitting) else None
