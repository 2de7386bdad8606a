"""A position in numbers: what its JSON says, once the names are read. Kernels check it and make a game of it."""

from typing import Any, TypeAlias

import numpy as np

from ..compiler import inline
from ..engine.bits import has_bit
from ..engine.structs import MAX_CARDS, MAX_HAND, MAX_MARBLES, MAX_PLAYERS, struct
from ..rules.cards import RANKS

FORMAT_VERSION = 1
KEYS = (
    *("format_version", "rules", "to_move", "marbles", "hands", "stock", "played", "dealer", "turn"),
    *("passed", "seven", "undrawn", "fresh", "round", "giving", "gave", "gifts_held"),
)
NUMBERS = ("to_move", "dealer", "turn", "round")
FLAGS = ("undrawn", "giving")
SEAT_SETS = ("passed", "fresh", "gifts_held")
UNKNOWN, NOT_PICKED = RANKS, RANKS + 1  # in `gave`: a card that is picked but not named, and none

# Whatever is left out is NONE. A set of seats has one bit for each. Cards and holes must be such as the rules have.
GIVEN = struct(
    **dict.fromkeys((*NUMBERS, *FLAGS, *SEAT_SETS), "i4"),
    **dict.fromkeys(("steps_left", "barred_seat", "barred_hole", "centre_locked"), "i4"),
    **dict.fromkeys(("stock_size", "played_size"), "i4"),
    partial_pile="i4",  # 1 if `played` is known to lack some cards
    named="i4",  # the seats whose cards are in `hands`
    marbles=("i4", (MAX_PLAYERS, MAX_MARBLES)),  # holes
    hand_sizes=("i4", (MAX_PLAYERS,)),
    hands=("i4", (MAX_PLAYERS, MAX_HAND)),
    gave=("i4", (MAX_PLAYERS,)),
    stock=("i4", (MAX_CARDS,)),  # the next card is the first
    played=("i4", (MAX_CARDS,)),
)
# What checking a GIVEN comes to: why it is refused, or how the cards that it does not place are to be dealt.
READING = struct(
    reason="i4",  # a place in `refusals.WORDINGS`
    about=("i4", (3,)),
    assumed="i4",  # see `view`
    to_stock="i4",  # how many of the rest go to the stock, or NONE for all that the hands leave
    held=("i4", (MAX_PLAYERS,)),
    first=("i4", (MAX_PLAYERS,)),  # the first card that each hand was said to hold, or NONE
    picks=("i4", (MAX_PLAYERS,)),  # `gave`, also where it was left out
    left=("i4", (RANKS,)),  # the copies of each card that have no place yet
    rest_size="i4",
    rest=("i1", (MAX_CARDS,)),  # the same cards, one by one
)
Given: TypeAlias = Any
Reading: TypeAlias = Any


def offsets(kind: np.dtype[Any]) -> dict[str, int]:
    """Where each field of a struct begins, in bytes."""
    return {name: field[1] for name, field in (kind.fields or {}).items()}


@inline
def names_hand(given: Given, seat: int) -> bool:
    return has_bit(given.named, seat) or given.hand_sizes[seat] == 0
