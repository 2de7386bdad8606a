"""A game at the table at one moment, and what each seat may know of it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marbles_envs import CARDS, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.games import Games
from marbles_envs.position.turns import Part, legal_parts
from marbles_envs.record import Record

from .narration import Entry
from .saves import Sitting


def copy_of(record: Record, parts: Sequence[Part] | None = None) -> Record:
    """A copy to play on in, with these parts of the turn in progress, or else all."""
    copy = record.until(len(record.turns))
    copy.play([part.action for part in (record.parts if parts is None else parts)], record.drew)
    return copy


@dataclass(frozen=True, eq=False)
class Moment:
    """It never changes, so any thread may read it. `record` holds every secret, and a screen is shown only a `View`.

    A command must quote its seat's entry in `stamps`. That is new whenever the seat has acted, or has something new to
    decide, so no command can be stale or count twice. `telling` is new whenever the past or a name has changed.
    """

    record: Record
    sitting: Sitting
    opening: list[str]
    log: list[Entry]
    stamps: list[str]
    telling: str

    @property
    def rules(self) -> Rules:
        return self.record.rules

    @property
    def games(self) -> Games:
        return self.record.games

    @property
    def names(self) -> list[str]:
        return [seat.name for seat in self.sitting.seats]

    @property
    def mover(self) -> int | None:
        return None if self.record.over else int(self.games.to_move[0])

    @property
    def agent_to_move(self) -> bool:
        return self.mover is not None and self.mover not in self.sitting.people

    @property
    def in_seven(self) -> bool:
        return bool(self.games.state["board"]["steps_left"][0])

    @property
    def giving(self) -> bool:
        return bool(self.games.state["giving"][0]) and not self.record.over

    @property
    def laid(self) -> str | None:
        """The card that the mover is bound to."""
        if self.record.parts:
            return self.record.parts[0].card
        if self.in_seven:  # the game began inside it
            return CARDS[self.games.tables["seven_card"][0]]
        turn, card = self.sitting.laid or (None, None)
        return card if turn == len(self.record.turns) else None

    @functools.cached_property
    def gift_turns(self) -> dict[int, int]:
        """The seats that the engine has yet to ask for a gift, in its order, each with the turns played by then."""
        if not self.giving:
            return {}
        game, players = self.games.state[0], self.rules.players
        seats = [(int(game["to_move"]) + places) % players for places in range(players)]
        return {seat: len(self.record.turns) + n for n, seat in enumerate(seats) if not game["gave"][seat]}

    @functools.cached_property
    def picks(self) -> dict[int, str]:
        """The gifts that were picked before the engine asked, by seat."""
        hands = self.games.state["hands"][0]
        early = {seat: self.sitting.picks.get(turn) for seat, turn in self.gift_turns.items() if seat != self.mover}
        return {seat: card for seat, card in early.items() if card and hands[seat, CARDS.index(card)]}

    def has_picked(self, seat: int) -> bool:
        return self.giving and (seat in self.picks or seat not in self.gift_turns)

    @property
    def waiting_for(self) -> list[int]:
        """The mover, and in an exchange every person who has yet to pick."""
        givers = [seat for seat in self.sitting.people if self.giving and not self.has_picked(seat)]
        return [] if self.mover is None else sorted({self.mover, *givers})

    def acts(self, seat: int) -> bool:
        """Whether a person has something to do in this seat."""
        return seat in self.sitting.people and seat in self.waiting_for

    def last_turn(self, seat: int) -> int:
        """The number of the seat's last turn, or 0."""
        return next((entry.number for entry in reversed(self.log) if entry.seat == seat), 0)

    def why_no_take_back(self, seat: int) -> str | None:
        if self.record.over:
            return "the game is over"
        if self.record.parts and seat == self.mover:
            return None
        if self.sitting.strict:
            return "in strict mode, only the parts of an unfinished 7 can be"
        if not self.sitting.take_back:
            return "at this table, only the parts of an unfinished 7 can be"
        if seat in self.picks:
            return None
        if not (last := self.last_turn(seat)):
            return "you have not played a turn yet"
        later = {entry.seat for entry in self.log[last:]} | {part.seat for part in self.record.parts} | {*self.picks}
        return "another person has played since your turn" if later & {*self.sitting.people} else None


def _reading_order(part: Part) -> list[int]:
    return [int(part.move[field]) for field in ("card", "colour", "origin", "steps", "target")]


class View:
    """What one seat may know, and do. Cards are read from its observation, so a person is shown what an agent is."""

    def __init__(self, moment: Moment, seat: int) -> None:
        self.moment = moment
        self.seat = seat
        self.stamp = moment.stamps[seat]
        self.acts = moment.acts(seat)
        self.laid = moment.laid if seat == moment.mover else None
        self.draws_by_hand = self.acts and seat in moment.record.draws_by_hand
        self.undrawn = self.acts and bool(moment.games.state["undrawn"][0])

    @functools.cached_property
    def _seen(self) -> dict[str, Array]:
        games = self.moment.games
        fields = games.layout.fields(games.observe(seats=self.seat)[0][0])
        if card := self.moment.picks.get(self.seat):
            fields["hand"][CARDS.index(card)] -= 1
            fields["gave"][CARDS.index(card)] = 1
        return fields

    @property
    def hands(self) -> dict[int, list[str]]:
        rules = self.moment.rules
        hands = [self._seen["hand"], *(self._seen["partner_hands"] if rules.open_hands else ())]
        return {
            (self.seat + place * rules.teams) % rules.players: np.repeat(CARDS, counts.astype(int)).tolist()
            for place, counts in enumerate(hands)
        }

    @property
    def exchange(self) -> str | None:
        """What the seat gave and got in this round."""
        rules, names = self.moment.rules, self.moment.names
        if not rules.exchange:
            return None
        taker, giver = names[rules.receiver(self.seat)], names[(self.seat - rules.teams) % rules.players]
        gave = [f"You gave {taker} the {CARDS[card]}." for card in np.flatnonzero(self._seen["gave"])]
        got = [f"{giver} gave you the {CARDS[card]}." for card in np.flatnonzero(self._seen["got"])]
        return " ".join(gave + got) or None

    @functools.cached_property
    def at_turn(self) -> Record:
        """The game when the engine asks this seat, which must act. The gifts before it are unseen, so any will do."""
        if self.seat == self.moment.mover:
            return self.moment.record
        record = copy_of(self.moment.record)
        while record.games.to_move[0] != self.seat and not record.over:
            record.step(record.games.moves(0)["action"][0])
        return record

    def card_of(self, part: Part) -> str | None:
        """The engine lists the later parts of every seven under one card, even if a wild one began it."""
        return self.laid if self.moment.in_seven else part.card

    @functools.cached_property
    def allowed(self) -> list[Part]:
        """What the seat may do: the engine's moves, narrowed to a card once that is laid."""
        parts = sorted(legal_parts(self.at_turn.games), key=_reading_order) if self.acts else []
        return [part for part in parts if not self.laid or (part.kind == "play" and self.card_of(part) == self.laid)]

    @property
    def offered(self) -> list[Part]:
        """What the seat is shown. In strict mode a card's moves stay unseen until it is laid."""
        unseen = self.moment.sitting.strict and not self.laid
        return [part for part in self.allowed if not (unseen and part.kind == "play")]
