"""A count backward (T5, J5)."""

from ...compiler import inline, inner
from ..bits import lowest_bit, without_lowest
from ..board import is_home
from ..landing import may_land
from ..structs import BACKWARD, CENTRE, INTO_CENTRE, Board, Moves, Tables
from ..ways import Way, counts_onto_blocks
from .offering import offer


@inner
def _offer_count(tables: Tables, board: Board, way: Way, card: int, count: int, moves: Moves) -> None:
    colour, origin = way.colour, way.origin
    action = tables.action_of[BACKWARD, card, count] + way.column
    spot = way.spot + 2 if origin == CENTRE else tables.spot_of[colour, origin]  # T7: the first step is to the corner
    end = spot - count + tables.track * (spot <= count)
    target = tables.hole_of[colour, end]
    passed = (2 << count) - 4  # as counts from the target on, which is 1
    if counts_onto_blocks(tables, board, target, colour) & passed:
        return
    reach = count
    if not tables.back_past_entrance:
        reach = spot - 1 if spot <= tables.track else 0  # the steps before it would be on its entrance
    last_passed = tables.hole_of[colour, end + 1 if end < tables.track else 1]
    if tables.leads_to_centre[last_passed] and origin != CENTRE and count - 1 <= reach:  # T6
        if may_land(tables, board, colour, origin, CENTRE):
            offer(moves, action + tables.route_column[INTO_CENTRE], BACKWARD, card, colour, origin, CENTRE, count)
    if count <= reach and may_land(tables, board, colour, origin, target):
        move = offer(moves, action, BACKWARD, card, colour, origin, target, count)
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
