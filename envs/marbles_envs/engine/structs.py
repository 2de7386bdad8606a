"""The structs that kernels work on, and their constants.

A *hole* is a place on the board, the same for everybody: 0 to track - 1 on the track, then the homes colour by colour,
and CENTRE and BASE. A *spot* is the same place as one colour counts it, so that going forward is adding:

    0      1 ... entrance ... track      track + 1 ... track + marbles      track + marbles + 1
    base         start        entrance   home1         homeN                centre

With `entrance = 0` the start is the entrance, and so spot `track`, for a fresh marble too.
"""

from typing import Any, TypeAlias

import numpy as np

from ..compiler.intrinsics import in_rows, on_stack
from ..rules.cards import RANKS
from ..rules.options import MAX_HAND as MAX_HAND
from ..rules.powers import LONGEST_COUNT
from ..rules.refusals import MAX_CARDS as MAX_CARDS

MAX_PLAYERS, MAX_MARBLES = 8, 5
MAX_TEAM = MAX_PLAYERS // 2
HOLES, SPOTS = 240, 200
CENTRE, BASE = HOLES - 2, HOLES - 1
NONE = -1  # no hole, no colour, no winner
HAND = 5  # where there are no rounds
MAX_MOVES = 24_600  # `numbering.most_moves` with every power in the pack, seven wild cards in hand and 20 marbles

# The values of the options, in the order of CHOICES.
PASS_NONE, PASS_OTHERS, PASS_ALL = range(3)
GUARD_NONE, GUARD_START, GUARD_FRESH = range(3)
ENTRY_OPTIONAL, ENTRY_FORCED, ENTRY_STRICT = range(3)
HELP_ENTERED, HELP_HOME, HELP_NEVER, HELP_SEVEN = range(4)

KINDS = 10
OUT, FORWARD, BACKWARD, PART, SWAP, LEAP, SWEEP, FOLD, DISCARD, GIVE = range(KINDS)  # a PART is part or all of a seven
ALONG, PAST, INTO_CENTRE = range(3)  # routes: the usual one; on past the entrance; with the last step to the centre


def struct(**fields: Any) -> np.dtype[Any]:
    """A structured type. Each field is a type, or a type and a shape."""
    return np.dtype([(name, *kind) if isinstance(kind, tuple) else (name, kind) for name, kind in fields.items()], True)


BOARD = struct(
    spots=("i2", (MAX_PLAYERS, MAX_MARBLES)),  # per colour, highest spot first, and 0 in the slots that no marble has
    barred="i2",  # in a 7: the hole of the marble that left the centre (T7) or made the first part (J6)
    steps_left="i1",  # of a 7 in progress
    centre_locked="i1",  # in a 7: the marble in the centre came there in this turn (T7)
    fresh="i2",  # the colours whose marble on the start is fresh, one bit for each; 0 where that does not matter (F3)
    at_home=("i1", (MAX_PLAYERS,)),  # this and the next field follow from `spots`
    colour_at=("i1", (HOLES,)),
)
MOVE = struct(
    action="i4",
    origin="i2",  # hole
    first="i2",  # the hole of the first step
    target="i2",  # hole
    kind="i1",
    card="i1",
    colour="i1",  # of the marble that moves
    steps="i1",
    route="i1",
)


def moves_struct(room: int) -> np.dtype[Any]:
    """A list of moves. Kernels know only MOVES, and take a game's shorter list as its beginning."""
    return struct(count="i4", items=(MOVE, (room,)))


MOVES = moves_struct(MAX_MOVES)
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
    giving="i1",  # the players are picking cards for their partners (F15)
    gave=("i1", (MAX_PLAYERS,)),  # 1 + the card that each picked in this round, or 0
    gift_held=("i1", (MAX_PLAYERS,)),  # its receiver has played no such card since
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
    *("dealer", "round", "steps_left", "barred", "centre_locked", "fresh", "giving", "gave", "got", "gift_held"),
    *("hands", "seat"),
)
MAX_OBSERVATION = MAX_PLAYERS * (MAX_MARBLES + 7) + (MAX_TEAM + 3) * RANKS + 6
OFFSETS = struct(**dict.fromkeys(OBSERVATION_FIELDS, "i8"))
TABLES = struct(
    **dict.fromkeys(("players", "teams", "team_size", "marbles", "section", "track", "max_turns"), "i8"),
    **dict.fromkeys(("passing", "guard", "home_entry", "help_partner", "start_spot", "last_spot", "rounds"), "i8"),
    fresh_spot="i8",  # where a fresh marble counts as standing: `start_spot`, or one past the centre if that is `track`
    **dict.fromkeys(("centre", "knock_own", "swap_guarded", "back_past_entrance", "short_win", "fresh_matters"), "?"),
    **dict.fromkeys(("joker_optional", "open_hands", "exchange"), "?"),
    bumps="?",  # a partner that is hit goes to its entrance
    splits="?",  # a seven is a "split", and not "steps"
    draws="?",  # there are no rounds
    folds="?",  # a player who is stuck folds, and does not discard
    dealer_moves_each_round="?",
    forget_draw="f8",
    cards_with=("i8", (KINDS,)),  # the cards that have a kind of move, one bit for each
    plain_cards="i8",  # those that `list_plain_moves` knows
    counts=("i4", (KINDS, RANKS)),  # of a card's forward moves, backward ones and sweeps, one bit for each
    seven_card="i8",  # the card that the later parts of any seven are listed under
    # How actions are numbered: see `numbering`.
    **dict.fromkeys(("actions", "most_moves", "routes", "partner_slots", "first_exit", "exit_routes"), "i8"),
    route_column=("i1", (3,)),
    at=OFFSETS,
    team_of=("i1", (MAX_PLAYERS,)),
    bumped_by=("i2", (MAX_PLAYERS,)),  # the colours that each would bump, as bit 1 + theirs, so that NONE needs no test
    deals=("i1", (RANKS,)),
    copies=("i1", (RANKS,)),
    corners=("i2", (MAX_PLAYERS,)),
    leads_to_centre=("i1", (HOLES,)),
    start_of=("i1", (HOLES,)),  # the colour that comes out on a hole, or NONE
    to_start=("i1", (HOLES,)),  # how far it is from a track hole to a start, 0 on one
    centre_counts=("i4", (HOLES,)),  # by a move's first hole, the counts whose last step leaves a corner, as bits
    hole_of=("i2", (MAX_PLAYERS, SPOTS)),
    spot_of=("i2", (MAX_PLAYERS, HOLES)),
    action_of=("i4", (KINDS, RANKS, LONGEST_COUNT + 1)),  # the first of the actions of a kind, a card and a count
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

new_board, new_game = on_stack(BOARD), on_stack(GAME)
moves_in = in_rows(MOVES)
