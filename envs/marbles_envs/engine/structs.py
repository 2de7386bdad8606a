"""The structs that kernels work on, and their constants.

A *hole* is a place on the board, the same for everybody: 0 to track - 1 on the track, then the homes colour by colour,
and CENTRE and BASE. A *spot* is the same place as one colour counts it, so that going forward is adding:

    0      1 ... entrance ... track      track + 1 ... track + marbles      track + marbles + 1
    base         start        entrance   home1         homeN                centre
"""

from typing import Any, TypeAlias

import numpy as np

from ..rules.cards import RANKS
from .intrinsics import on_stack

MAX_PLAYERS, MAX_MARBLES, MAX_HAND, MAX_CARDS = 8, 5, 7, 216
HOLES, SPOTS = 240, 200
CENTRE, BASE = HOLES - 2, HOLES - 1
NONE = -1  # no hole, no colour, no winner
CORNERS = 4
MAX_MOVES = 400  # tock with five marbles is the widest: 150 swaps, 100 parts of a 7, under 150 others

TOCK, JOKERS = range(2)
HELP_ENTERED, HELP_HOME, HELP_NEVER = range(3)
OUT, FORWARD, BACKWARD, PART, SWAP, LEAP, FOLD, DISCARD = range(8)  # kinds of move; a PART is part or all of a 7


def struct(**fields: Any) -> np.dtype[Any]:
    """A structured type. Each field is a type, or a type and a shape."""
    return np.dtype([(name, *kind) if isinstance(kind, tuple) else (name, kind) for name, kind in fields.items()], True)


BOARD = struct(
    spots=("i2", (MAX_PLAYERS, MAX_MARBLES)),  # per colour, highest spot first
    barred="i2",  # in a 7: the hole of the marble that left the centre (T7) or made the first part (J6)
    steps_left="i1",  # of a 7 in progress
    centre_locked="i1",  # in a 7: the marble in the centre came there in this turn (T7)
    at_home=("i1", (MAX_PLAYERS,)),  # this and the next field follow from `spots`
    colour_at=("i1", (HOLES,)),
)
MOVE = struct(
    action="i2",
    origin="i2",  # hole
    first="i2",  # the hole of the first step, for a part of a tock 7
    target="i2",  # hole
    kind="i1",
    card="i1",
    colour="i1",  # of the marble that moves
    steps="i1",
)
MOVES = struct(count="i4", items=(MOVE, (MAX_MOVES,)))
GAME = struct(
    seed="u8",
    card_stream="u8",
    chance_stream="u8",  # forgotten draws and random actions, apart so that they never change a deal
    turn="i4",
    stock_size="i2",
    played_size="i2",
    to_move="i1",
    dealer="i1",
    round="i1",
    winner="i1",
    over="i1",
    undrawn="i1",  # the mover draws by hand and has not done so
    draws_by_hand=("i1", (MAX_PLAYERS,)),
    passed=("i1", (MAX_PLAYERS,)),  # folded in this round, or discarded on its last turn
    hand_sizes=("i1", (MAX_PLAYERS,)),
    played_counts=("i1", (RANKS,)),
    hands=("i1", (MAX_PLAYERS, RANKS)),  # how many of each card
    board=BOARD,
    stock=("i1", (MAX_CARDS,)),  # the next card is the last
    played=("i1", (MAX_CARDS,)),
)

# Where each field of an observation begins.
OBSERVATION_FIELDS = (
    *("marbles", "in_base", "at_home", "hand", "partner_hands", "unseen", "hand_sizes", "passed", "to_move"),
    *("dealer", "round", "steps_left", "barred", "centre_locked", "hands", "seat"),
)
MAX_OBSERVATION = MAX_PLAYERS * (MAX_MARBLES + 6) + (MAX_PLAYERS // 2 + 1) * RANKS + 4
OFFSETS = struct(**dict.fromkeys(OBSERVATION_FIELDS, "i8"))
TABLES = struct(
    **dict.fromkeys(("game", "players", "teams", "marbles", "track", "max_turns", "help_partner"), "i8"),
    **dict.fromkeys(("start_spot", "last_spot", "rounds", "back_card", "back_steps", "target_card"), "i8"),
    **dict.fromkeys(("slots", "block", "first_target_action", "first_pass_action", "actions"), "i8"),
    **dict.fromkeys(("centre", "knock_own", "back_past_entrance", "forced_entry", "joker_optional", "open_hands"), "?"),
    forget_draw="f8",
    at=OFFSETS,
    team_of=("i1", (MAX_PLAYERS,)),
    deals=("i1", (RANKS,)),
    copies=("i1", (RANKS,)),
    forward=("i1", (RANKS,)),  # a card's plain forward count, 0 for none and for the 7
    brings_out=("i1", (RANKS,)),
    corners=("i2", (CORNERS,)),
    leads_to_centre=("i1", (HOLES,)),
    hole_of=("i2", (MAX_PLAYERS, SPOTS)),
    spot_of=("i2", (MAX_PLAYERS, HOLES)),
    divisor=("f4", (MAX_OBSERVATION,)),  # each value of an observation is a whole number over this ...
    most=("f4", (MAX_OBSERVATION,)),  # ... and that number is from 0 to this
)

# numba's structs have no static type; these names say which struct a function takes.
Board: TypeAlias = Any
Move: TypeAlias = Any
Moves: TypeAlias = Any
Game: TypeAlias = Any
Tables: TypeAlias = Any
Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

new_board, new_moves, new_game = on_stack(BOARD), on_stack(MOVES), on_stack(GAME)
