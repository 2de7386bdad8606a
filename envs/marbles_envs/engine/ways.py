"""Where each marble can go forward: passing (F1), guards (F2), going home (F6, F7) and the centre (F8).

A set of counts is the bits of an integer. So a marble's way is worked out once, for all cards, with hardly a branch.
"""

from typing import Any, TypeAlias

from ..compiler import inline, inner
from ..compiler.intrinsics import matching, on_stack
from ..rules.powers import LONGEST_COUNT
from .bits import has_bit, lowest_bit, up_to_first, without_lowest
from .board import any_in_base, colour_of, is_home, seat_after
from .landing import is_guarded, may_land
from .structs import (
    BASE,
    CENTRE,
    ENTRY_FORCED,
    ENTRY_OPTIONAL,
    GUARD_NONE,
    HELP_ENTERED,
    MAX_MARBLES,
    MAX_PLAYERS,
    MAX_TEAM,
    NONE,
    PASS_NONE,
    PASS_OTHERS,
    Board,
    Tables,
    struct,
)

COUNTING, SWEEPING, STEPPING = range(3)  # gaits: a plain count, a sweep, and the single steps of a seven
MOST_WAYS = MAX_TEAM * MAX_MARBLES + MAX_PLAYERS - 1
_COUNTS = (2 << LONGEST_COUNT) - 2
_ALL = -1

# One marble's way. The marble in the centre has one for each corner, and a colour's base has one for all that wait.
WAY = struct(
    counts=("i8", (3,)),  # the legal ones by each route, if no partner is there that cannot be bumped
    colour="i8",
    origin="i8",  # hole
    spot="i8",  # the first step goes to the next one
    column="i8",  # among the actions of a card
)
new_ways = on_stack(struct(count="i8", items=(WAY, (MOST_WAYS,))))
Way: TypeAlias = Any
Ways: TypeAlias = Any


@inline
def _up_to(count: int) -> int:
    return (2 << min(count, LONGEST_COUNT)) - 1


@inline
def _counts_onto(tables: Tables, board: Board, first: int, colour: int) -> int:
    """The counts along the track from the hole `first` that end on this colour, or with NONE on an empty hole."""
    before_zero = min(tables.track - first, LONGEST_COUNT)
    holes = matching(board.colour_at, first, colour) & ((1 << before_zero) - 1)
    holes |= matching(board.colour_at, 0, colour) << before_zero
    return holes << 1 & _COUNTS


@inline
def _counts_onto_guards(tables: Tables, board: Board, first: int) -> int:
    counts = 0
    if tables.guard != GUARD_NONE:
        gap = int(tables.to_start[first])
        while gap < LONGEST_COUNT:  # a range with a step would divide
            hole = first + gap - tables.track * (first + gap >= tables.track)
            counts |= is_guarded(tables, board, hole) << (gap + 1)
            gap += tables.section
    return counts


@inline
def counts_onto_blocks(tables: Tables, board: Board, first: int, colour: int) -> int:
    """F1: the counts along the track from the hole `first` that end on a marble which this colour cannot pass."""
    if tables.passing == PASS_NONE:
        return ~_counts_onto(tables, board, first, NONE) & _COUNTS
    own = _counts_onto(tables, board, first, colour) if tables.passing == PASS_OTHERS else 0
    return own | _counts_onto_guards(tables, board, first)


@inline
def _first_at_home(tables: Tables, board: Board, colour: int, slots: int) -> int:
    """The spot of the last of a colour's first `slots` marbles, all at home or in the centre; or past the home."""
    last = board.spots[colour, max(slots - 1, 0)]
    return last + (slots == 0) * (tables.last_spot + 1 - last)


@inline
def _counts_into_home(tables: Tables, board: Board, way: Way) -> int:
    """Those that fit, if the track is clear."""
    slots = board.at_home[way.colour] + (board.colour_at[CENTRE] == way.colour)
    return _up_to(_first_at_home(tables, board, way.colour, slots) - 1 - way.spot) & ~_up_to(tables.track - way.spot)


@inline
def _fill_counts(tables: Tables, board: Board, seat: int, gait: int, way: Way) -> None:
    """For a marble outside its home."""
    colour, origin = way.colour, way.origin
    first = tables.hole_of[colour, way.spot + 1 if way.spot < tables.track else 1]
    others = _ALL if origin == CENTRE else _up_to(tables.track - 1)  # a marble is never in its own way
    own = _counts_onto(tables, board, first, colour) & others
    guarded = _counts_onto_guards(tables, board, first) & others
    closed = guarded if tables.knock_own else guarded | own

    stops = closed  # holes that a move cannot go beyond
    if gait == COUNTING:
        stops = counts_onto_blocks(tables, board, first, colour) & others
    elif gait == STEPPING and tables.help_partner == HELP_ENTERED and colour != seat:
        stops |= _counts_onto(tables, board, first, seat)  # T1: with a marble back in base, the help ends
    clear = up_to_first(stops) & _COUNTS

    on_track = _up_to(tables.track - way.spot)
    home = carries_on = 0  # F6: the counts that turn in, and those that need not
    if clear & ~on_track:
        home = _counts_into_home(tables, board, way)
        if tables.home_entry == ENTRY_OPTIONAL:
            carries_on = _ALL
        elif tables.home_entry == ENTRY_FORCED:
            carries_on = 0 if gait == STEPPING and home else ~home
    way.counts[0] = clear & ~closed & on_track | home
    way.counts[1] = clear & ~closed & ~on_track & carries_on
    way.counts[2] = 0
    if tables.centre and origin != CENTRE and (gait != STEPPING or origin != board.barred):  # T7: no return
        if may_land(tables, board, colour, origin, CENTRE):
            way.counts[2] = tables.centre_counts[first] & clear & (on_track << 1 | carries_on)  # T6


@inline
def add_way(ways: Ways, colour: int, origin: int, spot: int, column: int) -> Way:
    way = ways.items[ways.count]
    ways.count += 1
    way.colour = colour
    way.origin = origin
    way.spot = spot
    way.column = column
    way.counts[0] = way.counts[1] = way.counts[2] = 0
    return way


@inline
def add_ways_of(
    tables: Tables, board: Board, seat: int, colour: int, slot: int, first_slot: int, gait: int, ways: Ways
) -> None:
    """The ways of one marble that is not in base. `first_slot` is its colour's, in the numbering of actions."""
    spot = int(board.spots[colour, slot])
    origin = tables.hole_of[colour, spot]
    column = (first_slot + slot) * tables.routes
    if is_home(tables, origin):
        way = add_way(ways, colour, origin, spot, column)
        way.counts[0] = _up_to(_first_at_home(tables, board, colour, slot) - 1 - spot) & _COUNTS
        ways.count -= way.counts[0] == 0
        return
    if spot == tables.track and tables.start_spot == tables.track and has_bit(board.fresh, colour):
        spot = 0  # F7: it cannot turn in
    for corner in range(tables.players if origin == CENTRE else 1):  # T7
        if origin == CENTRE:
            spot = tables.spot_of[colour, tables.corners[seat_after(tables, seat, corner)]] - 1
            column = tables.first_exit + corner * tables.exit_routes
        _fill_counts(tables, board, seat, gait, add_way(ways, colour, origin, spot, column))


@inner
def list_ways(tables: Tables, board: Board, seat: int, members: int, gait: int, ways: Ways) -> None:
    """For each colour of `members`: its base, if a marble is there, and then its other marbles from the front.

    A marble that is stuck in its home is left out.
    """
    ways.count = 0
    while members:
        member = lowest_bit(members)
        members = without_lowest(members)
        colour = colour_of(tables, seat, member)
        first_slot = member * tables.partner_slots
        if any_in_base(tables, board, colour):
            add_way(ways, colour, BASE, 0, (first_slot + tables.marbles - 1) * tables.routes)
        for slot in range(tables.marbles):
            spot = board.spots[colour, slot]
            if spot == 0:
                break
            if not (gait == STEPPING and board.centre_locked and spot > tables.last_spot):  # T7
                add_ways_of(tables, board, seat, colour, slot, first_slot, gait, ways)
