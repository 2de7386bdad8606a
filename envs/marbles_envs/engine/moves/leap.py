"""The power "leap": from base or the track, onto a track marble of another colour (J7)."""

from ...compiler import inner
from ..bits import lowest_bit, without_lowest
from ..board import colour_of
from ..landing import may_land
from ..structs import BASE, LEAP, Board, Moves, Tables
from .offering import offer, target_column


@inner
def offer_leaps(tables: Tables, board: Board, seat: int, members: int, card: int, moves: Moves) -> None:
    """Of the marbles in base, the last stands for all."""
    while members:
        member = lowest_bit(members)
        members = without_lowest(members)
        colour = colour_of(tables, seat, member)
        for slot in range(tables.marbles):
            origin = tables.hole_of[colour, board.spots[colour, slot]]
            if not (origin < tables.track or (origin == BASE and slot == tables.marbles - 1)):
                continue
            for other in range(tables.players):
                for other_slot in range(tables.marbles if other != colour else 0):
                    target = tables.hole_of[other, board.spots[other, other_slot]]
                    if target < tables.track and may_land(tables, board, colour, origin, target):
                        column = target_column(tables, seat, member * tables.partner_slots + slot, other, other_slot)
                        offer(moves, tables.action_of[LEAP, card, 0] + column, LEAP, card, colour, origin, target, 0)
