"""What the command line asks for: the game to begin, or to go on with."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Any

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.position import read_position, write_position
from marbles_envs.record import Record

from .roster import NEWCOMERS_LEVEL, AgentRoster, identity
from .saves import Saves, Sitting
from .seating import PERSON, Seat, fitted


@dataclass(frozen=True)
class SetUp:
    rules: Rules
    seats: list[Seat]
    strict: bool = False

    @classmethod
    def of(cls, rules: Rules, sitting: Sitting, roster: AgentRoster) -> "SetUp":
        """A saved game's. An agent that is not on offer gives way to a level."""
        seats = [
            seat if seat.is_person else replace(seat, player=roster.find(*sitting.spellings(number)) or NEWCOMERS_LEVEL)
            for number, seat in enumerate(sitting.seats)
        ]
        return cls(rules, seats, sitting.strict)

    def at_level(self, level: str) -> "SetUp":
        """With this in place of every agent. Where there is none, only the first person stays."""
        seats = self.seats
        if all(seat.is_person for seat in seats):
            seats = [seats[0], *(Seat(level, seat.name) for seat in seats[1:])]
        return replace(self, seats=[seat if seat.is_person else Seat(level, seat.name) for seat in seats])


def _who(seats: list[Seat] | None) -> list[tuple[str, str]] | None:
    return None if seats is None else [(identity(seat.player), seat.name) for seat in seats]


@dataclass(frozen=True)
class PlayOptions:
    """None stands for a flag that was not given. `game` and `again` name saved games, and `position` is as typed."""

    rules: Rules | None = None
    seats: list[Seat] | None = None
    level: str | None = None
    strict: bool = False
    seed: int | None = None
    position: dict[str, Any] | None = None
    new: bool = False
    game: str | None = None
    again: str | None = None
    share: bool = False

    @property
    def digest(self) -> str:
        """Equal for the same command given twice, whatever the page has made of the set-up since."""
        rules = self.rules and self.rules.options()
        flags: list[Any] = [rules, _who(self.seats), self.strict, self.seed, self._filled_in(0)]
        flags += filter(None, [self.level, self.again, self.share])
        return hashlib.sha256(json.dumps(flags).encode()).hexdigest()[:16]

    def _filled_in(self, seed: int) -> dict[str, Any] | None:
        """The whole position, as a game with this seed begins."""
        return self.position and write_position(read_position(self.position, seed=seed))

    def set_up(self, saves: Saves, roster: AgentRoster) -> SetUp:
        """The last game's rules and players, except where a flag asks for others. At first, tock against a level."""
        rules = load_rules()
        kept = SetUp(rules, fitted([], rules, NEWCOMERS_LEVEL))
        if game := saves.summary(self.again) if self.again else saves.last():
            kept = SetUp.of(game.rules, game.sitting, roster)
        strict = self.strict or (kept.strict and self.again is not None)
        if self.seats:
            same_size = kept.rules.players == len(self.seats)
            return SetUp(self.rules or (kept.rules if same_size else rules), self.seats, strict)
        rules = self.rules or kept.rules
        agent = next((seat.player for seat in kept.seats if not seat.is_person), NEWCOMERS_LEVEL)
        set_up = SetUp(rules, fitted(kept.seats, rules, agent), strict)
        if self.level:
            return set_up.at_level(self.level)
        if self.share and sum(seat.is_person for seat in set_up.seats) == 1:
            return replace(set_up, seats=[replace(seat, player=PERSON) for seat in set_up.seats])
        return set_up

    def form(self, saves: Saves, roster: AgentRoster) -> SetUp:
        """What the page's form begins with: there, what was chosen under this command outranks its flags."""
        last = saves.last()
        if last and last.sitting.flags == self.digest:
            return SetUp.of(last.rules, last.sitting, roster)
        set_up = self.set_up(saves, roster)
        was_strict = last is not None and last.sitting.strict and last.rules == set_up.rules
        return replace(set_up, strict=set_up.strict or was_strict)

    def _fit(self, record: Record, sitting: Sitting) -> bool:
        if sitting.flags == self.digest:
            return True
        agents = {seat.player for seat in sitting.seats if not seat.is_person}
        asked = (self.rules, _who(self.seats), self.level and {self.level}, self.strict or None, self.seed)
        saved = (record.rules, _who(sitting.seats), agents, sitting.strict, record.seed)
        if self.again or (self.share and len(sitting.people) < 2):
            return False
        same_start = self._filled_in(record.seed) in (None, record.position)
        return same_start and all(flag in (None, fact) for flag, fact in zip(asked, saved, strict=True))

    def game_to_resume(self, saves: Saves) -> str | None:
        """The game that was named, or else the one played last, if it is unfinished and no flag asks for another."""
        if self.game is not None:
            return self.game
        last = None if self.new else saves.last()
        if last is None or last.over:
            return None
        try:
            return last.name if self._fit(*saves.read(last.name)) else None
        except InputError:  # it is left alone, and opening it from the list of games gives the cause
            return None
