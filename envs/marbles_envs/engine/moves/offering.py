"""Adding a move to a list, with its action's number."""

from ...compiler import inline
from ..bits import has_bit
from ..board import seat_after
from ..landing import may_hit
from ..structs import ALONG, CENTRE, INTO_CENTRE, PAST, Board, Move, Moves, Tables
from ..ways import Way


@inline
def offer(moves: Moves, action: int, kind: int, card: int, colour: int, origin: int, target: int, steps: int) -> Move:
    move = moves.items[moves.count]
    moves.count += 1
    move.action = action
    move.kind = kind
    move.card = card
    move.colour = colour
    move.origin = origin
    move.first = move.target = target
    move.steps = steps
    move.route = ALONG
    return move


@inline
def offer_route(
    tables: Tables, board: Board, way: Way, route: int, kind: int, card: int, count: int, moves: Moves
) -> bool:
    """A move forward, if it is legal."""
    if not has_bit(way.counts[route], count):
        return False
    colour = way.colour
    target = CENTRE
    if route != INTO_CENTRE:
        target = tables.hole_of[colour, way.spot + count - tables.track * (route == PAST)]
    if not may_hit(tables, board, colour, way.origin, target):
        return False
    action = tables.action_of[kind, card, count] + way.column + tables.route_column[route]
    move = offer(moves, action, kind, card, colour, way.origin, target, count)
    move.first = tables.hole_of[colour, 1 if route != ALONG and way.spot == tables.track else way.spot + 1]
    move.route = route
    return True


@inline
def target_column(tables: Tables, seat: int, slot: int, other: int, other_slot: int) -> int:
    """Among the swaps or the leaps of a card."""
    places = seat_after(tables, other, tables.players - seat)
    return (slot * tables.players + places) * tables.marbles + other_slot
