"""The power "swap": trade places with a marble of another colour (T9)."""

from ...compiler import inline, inner
from ..bits import has_bit, lowest_bit, without_lowest
from ..board import colour_of, shift
from ..landing import is_guarded
from ..structs import CENTRE, SWAP, Board, Move, Moves, Tables
from .offering import offer, target_column


@inline
def _is_exposed(tables: Tables, hole: int) -> bool:
    return hole < tables.track or hole == CENTRE


@inner
def offer_swaps(tables: Tables, board: Board, seat: int, members: int, card: int, moves: Moves) -> None:
    """A swap between two colours that the seat moves is offered once, from the first that may begin it."""
    earlier = 0  # the colours whose swaps are listed
    while members:
        member = lowest_bit(members)
        members = without_lowest(members)
        colour = colour_of(tables, seat, member)
        for slot in range(tables.marbles):
            origin = tables.hole_of[colour, board.spots[colour, slot]]
            guarded = is_guarded(tables, board, origin)
            if not _is_exposed(tables, origin) or (guarded and not tables.swap_guarded):  # F4
                continue
            for other in range(tables.players):
                if other == colour or (has_bit(earlier, other) and not guarded):
                    continue
                for other_slot in range(tables.marbles):
                    target = tables.hole_of[other, board.spots[other, other_slot]]
                    if _is_exposed(tables, target) and not is_guarded(tables, board, target):
                        column = target_column(tables, seat, member * tables.partner_slots + slot, other, other_slot)
                        offer(moves, tables.action_of[SWAP, card, 0] + column, SWAP, card, colour, origin, target, 0)
        earlier |= 1 << colour


@inline
def play_swap(tables: Tables, board: Board, move: Move) -> None:
    other = board.colour_at[move.target]
    shift(tables, board, move.colour, move.origin, move.target)
    shift(tables, board, other, move.target, move.origin)
