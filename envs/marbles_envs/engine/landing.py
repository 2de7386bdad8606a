"""Marbles meeting: what is guarded (F2), and what a landing does (F5)."""

from ..compiler import inline, inner
from ..compiler.intrinsics import copy
from .bits import has_bit
from .board import knock, shift
from .structs import BASE, GUARD_FRESH, GUARD_NONE, NONE, Board, Tables, new_board


@inline
def is_guarded(tables: Tables, board: Board, hole: int) -> bool:
    """F2."""
    if tables.guard == GUARD_NONE:
        return False
    owner = tables.start_of[hole]
    if owner == NONE or board.colour_at[hole] != owner:
        return False
    return tables.guard != GUARD_FRESH or has_bit(board.fresh, owner)


@inner
def _bump(tables: Tables, board: Board, colour: int, origin: int, target: int) -> int:
    """J3: move, and send partners on to their entrances. Returns where the marble ends up, or NONE if it is illegal."""
    mover_at = NONE
    flying = True  # the marble being placed is the one that was played; a chain of partners can bump it again
    while True:
        other = board.colour_at[target]
        if other == colour:
            return NONE
        partner = other != NONE and tables.team_of[other] == tables.team_of[colour]
        knock(tables, board, target)  # a partner waits in its base for one turn of this loop
        shift(tables, board, colour, origin, target)
        mover_at, flying = (target, False) if flying else (mover_at, mover_at == target)
        if not partner:
            return mover_at
        entrance = tables.hole_of[other, tables.track]
        if target == entrance:
            return NONE
        colour, origin, target = other, BASE, entrance


@inner
def _bump_is_legal(tables: Tables, board: Board, colour: int, origin: int, target: int) -> bool:
    if board.colour_at[tables.hole_of[board.colour_at[target], tables.track]] == NONE:
        return True  # the partner's entrance is free, as it nearly always is
    trial = new_board()
    copy(trial, board)
    return _bump(tables, trial, colour, origin, target) != NONE


@inline
def may_hit(tables: Tables, board: Board, colour: int, origin: int, target: int) -> bool:
    """False only where a partner on `target` cannot be bumped."""
    if tables.bumps and has_bit(tables.bumped_by[colour], board.colour_at[target] + 1):
        return _bump_is_legal(tables, board, colour, origin, target)
    return True


@inline
def may_land(tables: Tables, board: Board, colour: int, origin: int, target: int) -> bool:
    """F5, for a hole outside the homes."""
    if is_guarded(tables, board, target) or (board.colour_at[target] == colour and not tables.knock_own):
        return False
    return may_hit(tables, board, colour, origin, target)


@inner
def land(tables: Tables, board: Board, colour: int, origin: int, target: int) -> int:
    """F5: end a legal move. Returns where the marble ends up."""
    if target != origin:  # a count of 20 goes right round the shortest track
        if tables.bumps:
            return _bump(tables, board, colour, origin, target)
        knock(tables, board, target)
    shift(tables, board, colour, origin, target)
    return target
