"""What an action does to the marbles, and the one place where that is put into words.

An effect is a few bytes that hold all that its words depend on. Actions with equal effects are many, so bulk work
puts each effect into words once.
"""

import struct as packing
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..compiler import inline, inner, kernel
from ..engine.bits import has_bit
from ..engine.structs import (
    BACKWARD,
    BASE,
    CENTRE,
    DISCARD,
    FOLD,
    GIVE,
    LEAP,
    NONE,
    OUT,
    SWAP,
    SWEEP,
    Array,
    Move,
    Tables,
    struct,
)
from ..rules import Rules
from ..rules.cards import CARDS
from ..rules.powers import LONGEST_COUNT
from .holes import HoleName, hole_name
from .words import marble_words, place_words, whose

_MOST_DISPLACED = LONGEST_COUNT  # by a sweep. A chain of bumps ends within a team of 4
EFFECT = struct(
    corner="u1",  # only of a move from the centre
    **dict.fromkeys(("seat", "kind", "colour", "origin", "target", "steps", "count"), "u1"),
    displaced=("u1", (_MOST_DISPLACED, 3)),  # `count` times (colour, from hole, to hole)
)
_BEFORE_DISPLACED = packing.Struct("8B")
KINDS = {FOLD: "fold", DISCARD: "discard", GIVE: "give"}  # any other kind of move is a "play"
EVENT_KINDS = ("play", *KINDS.values())


@inline
def turn_kind(move: Move) -> int:
    """The place in EVENT_KINDS of a turn that ends with this move."""
    return max(move.kind - FOLD + 1, 0)


def card_name(card: int) -> str | None:
    return None if card == NONE else CARDS[card]


def turn_words(kind: int, card: int, parts: Sequence[str]) -> str:
    """A turn, from its first move's kind and card and the words of each part."""
    if kind in KINDS:
        return "fold" if kind == FOLD else f"{KINDS[kind]} {CARDS[card]}"
    return f"{CARDS[card]}: {'; then '.join(parts)}"


class Effect(NamedTuple):
    """An EFFECT struct as Python's own numbers."""

    corner: int
    seat: int
    kind: int
    colour: int
    origin: int
    target: int
    steps: int
    displaced: list[tuple[int, int, int]]

    @classmethod
    def of(cls, packed: bytes) -> "Effect":
        *fields, count = _BEFORE_DISPLACED.unpack_from(packed)
        starts = range(_BEFORE_DISPLACED.size, _BEFORE_DISPLACED.size + 3 * count, 3)
        return cls._make([*fields, [tuple(packed[start : start + 3]) for start in starts]])

    def shifts(self, rules: Rules) -> list[tuple[int, HoleName, HoleName]]:
        """The colour of each marble that moves, with the holes that it leaves and reaches. The played one is first."""
        moved = [] if self.kind in KINDS else [(self.colour, self.origin, self.target), *self.displaced]
        return [(colour, hole_name(rules, origin), hole_name(rules, target)) for colour, origin, target in moved]

    def words(self, rules: Rules, names: Sequence[str] | None = None) -> str:
        """What happens, without the card. `names` are the seats' names."""
        if self.kind in KINDS:
            return KINDS[self.kind]
        subject = self._marble(rules, names, self.colour, self.origin)
        target = place_words(rules, self.target)
        if self.kind == SWAP:
            other_colour = self.displaced[0][0]
            return f"swap {subject} with {self._marble(rules, names, other_colour, self.target)}"
        if self.kind == OUT:
            text = f"bring {subject} out to {target}"
        elif self.kind == LEAP:
            text = f"leap {subject} to {target}"
        else:
            verb = "sweep" if self.kind == SWEEP else "move"
            text = f"{verb} {subject} {'back' if self.kind == BACKWARD else 'forward'} {self.steps} to {target}"
            if self.origin == CENTRE and self.steps > 1:
                text += f" by the corner on {self.corner}"
        for colour, origin, hole in self.displaced:
            destination = "base" if hole == BASE else f"its entrance ({hole})"
            text += f", sending {self._marble(rules, names, colour, origin)} to {destination}"
        return text

    def _marble(self, rules: Rules, names: Sequence[str] | None, colour: int, hole: int) -> str:
        if hole == BASE:
            return f"{whose(names, self.seat, colour, 'a')} marble from base"
        return marble_words(rules, names, self.seat, (colour, hole), "the")


def moved_as_json(shifts: Iterable[tuple[int, HoleName, HoleName]]) -> list[dict[str, Any]]:
    """The `moved` of a turn or an event, from `Effect.shifts`."""
    return [{"seat": colour, "from": origin, "to": target} for colour, origin, target in shifts]


def effects_of(tables: Array, seats: Array, moves: Array, before: Array, after: Array) -> Array:
    """Each EFFECT as one opaque item, from int8[rows] seats, MOVE[rows] and the BOARD spots around each move."""
    effects = np.zeros(len(moves), EFFECT)
    seats, moves, before, after = (one if one.flags.carray else one.copy() for one in (seats, moves, before, after))
    _describe(tables, seats, moves, before, after, effects)
    return effects.view(f"V{EFFECT.itemsize}")


@kernel
def _describe(table_array: Array, seats: Array, moves: Array, before: Array, after: Array, effects: Array) -> None:
    for row in range(len(moves)):
        describe(table_array[0], seats[row], moves[row], before[row], after[row], effects[row])


@inner
def describe(tables: Tables, seat: int, move: Move, before: Array, after: Array, effect: Any) -> None:
    """Fill an EFFECT of zeros, from the spots of the boards around a move."""
    effect.corner = move.first if move.origin == CENTRE else 0
    effect.seat = seat
    effect.kind = move.kind
    effect.colour = move.colour
    effect.origin = move.origin
    effect.target = move.target
    effect.steps = move.steps
    if move.kind < FOLD:
        for colour in range(tables.players):
            _add_displaced(tables, move, colour, before[colour], after[colour], effect)


@inline
def _add_displaced(tables: Tables, move: Move, colour: int, before: Array, after: Array, effect: Move) -> None:
    """Pair, in order, the holes that a colour has lost with those that it has gained, the moved marble aside.

    `lost` and `gained` have a bit for each slot of `before` and of `after`.
    """
    lost = gained = (1 << tables.marbles) - 1
    if colour == move.colour:
        lost = _without(tables, lost, before, tables.spot_of[colour, move.origin])
        gained = _without(tables, gained, after, tables.spot_of[colour, move.target])
    for slot in range(tables.marbles):
        if has_bit(lost, slot):
            rest = _without(tables, gained, after, before[slot])
            if rest != gained:
                lost ^= 1 << slot
                gained = rest
    new_slot = 0
    for slot in range(tables.marbles):
        if has_bit(lost, slot):
            while not has_bit(gained, new_slot):
                new_slot += 1
            effect.displaced[effect.count, 0] = colour
            effect.displaced[effect.count, 1] = tables.hole_of[colour, before[slot]]
            effect.displaced[effect.count, 2] = tables.hole_of[colour, after[new_slot]]
            effect.count += 1
            new_slot += 1


@inline
def _without(tables: Tables, slots: int, spots: Array, spot: int) -> int:
    """The set `slots`, less the first of them whose marble is on `spot`."""
    for slot in range(tables.marbles):
        if has_bit(slots, slot) and spots[slot] == spot:
            return slots ^ (1 << slot)
    return slots
