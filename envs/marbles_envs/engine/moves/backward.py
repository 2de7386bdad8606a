"""A count backward (T5, J5)."""

from ...compiler import inline, inner
from ..bits import lowest_bit, without_lowest
from ..board import is_home
from ..landing import blocks, may_land
from ..structs import BACKWARD, CENTRE, INTO_CENTRE, Board, Moves, Tables
from ..ways import Way
from .offering import offer


@inline
def _is_barred(tables: Tables, spot: int) -> bool:
    return (spot == tables.track) & (not tables.back_past_entrance)


@inner
def _offer_count(tables: Tables, board: Board, way: Way, card: int, count: int, moves: Moves) -> None:
    colour, origin = way.colour, way.origin
    action = tables.action_of[BACKWARD, card, count] + way.column
    spot = way.spot + 2 if origin == CENTRE else tables.spot_of[colour, origin]  # T7: the first step is to the corner
    hole = origin
    blocked = False
    for _ in range(count - 1):  # to the end even if it is blocked, since a branch would cost more
        spot = spot - 1 if spot > 1 else tables.track
        hole = tables.hole_of[colour, spot]
        blocked |= blocks(tables, board, colour, hole) | _is_barred(tables, spot)
    if blocked:
        return
    if tables.leads_to_centre[hole] and origin != CENTRE and may_land(tables, board, colour, origin, CENTRE):  # T6
        offer(moves, action + tables.route_column[INTO_CENTRE], BACKWARD, card, colour, origin, CENTRE, count)
    spot = spot - 1 if spot > 1 else tables.track
    hole = tables.hole_of[colour, spot]
    if not _is_barred(tables, spot) and may_land(tables, board, colour, origin, hole):
        move = offer(moves, action, BACKWARD, card, colour, origin, hole, count)
        if origin == CENTRE:
            move.first = tables.hole_of[colour, way.spot + 1]


@inline
def offer_backward(tables: Tables, board: Board, way: Way, cards: int, moves: Moves) -> None:
    cards = 0 if is_home(tables, way.origin) else cards & tables.cards_with[BACKWARD]
    while cards:
        card = lowest_bit(cards)
        cards = without_lowest(cards)
        counts = int(tables.counts[BACKWARD, card])
        while counts:
            _offer_count(tables, board, way, card, lowest_bit(counts), moves)
            counts = without_lowest(counts)
