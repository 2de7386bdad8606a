"""Which marbles a move disturbs. What was worked out for the others before the move still holds after it.

A set of holes is the bits of one integer. Holes may share a bit, which only costs some work done twice.
"""

from marbles_envs.compiler import inline, inner
from marbles_envs.engine.board import is_home
from marbles_envs.engine.structs import BASE, CENTRE, NONE, Board, Tables

from ..scripted.distance import gap_ahead

SEATS, _BACK = 4, 4  # tock's seats, and its backward count
EVERYWHERE = -1  # as a marble's sight or as a move's changes: nothing can be used again
_BITS = 62


@inline
def _bit(hole: int) -> int:
    return 1 << (hole % _BITS if hole < CENTRE else _BITS)


@inner
def sight_of(tables: Tables, board: Board, colour: int, spot: int) -> int:
    """The holes that have a say in where one card takes this marble, a swap aside."""
    origin = tables.hole_of[colour, spot]
    if origin == BASE:
        return _bit(tables.hole_of[colour, tables.start_spot])
    if origin == CENTRE:
        return EVERYWHERE
    sight, longest = (
        0,
        max(gap_ahead(tables, board, colour, spot), min(7, tables.last_spot - spot)),
    )  # a 7 clears its way
    for ahead in range(0 if is_home(tables, origin) else -_BACK, longest + 1):
        hole = tables.hole_of[colour, spot + ahead + (tables.track if spot + ahead < 1 else 0)]
        sight |= _bit(hole) | _bit(CENTRE) * tables.leads_to_centre[hole]
    return sight


@inner
def changes(tables: Tables, before: Board, after: Board) -> int:
    """The holes whose marble differs. A marble going home alters the worth of its whole colour, so then all do."""
    changed = 0
    for colour in range(SEATS):
        if before.at_home[colour] != after.at_home[colour]:
            return EVERYWHERE
        for slot in range(tables.marbles):
            if before.spots[colour, slot] != after.spots[colour, slot]:
                for board in (before, after):
                    hole = tables.hole_of[colour, board.spots[colour, slot]]
                    changed |= _bit(hole) * (before.colour_at[hole] != after.colour_at[hole])
    return changed or EVERYWHERE


@inline
def slot_on(tables: Tables, board: Board, colour: int, spot: int) -> int:
    """The slot of the colour's first marble on `spot`, or NONE."""
    for slot in range(tables.marbles):
        if board.spots[colour, slot] == spot:
            return slot
    return NONE
