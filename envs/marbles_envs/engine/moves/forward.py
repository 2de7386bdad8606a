"""A count forward, plain or as a sweep. `ways` has decided which counts are legal."""

from ...compiler import inline, inner
from ...compiler.intrinsics import overlapping
from ..bits import has_bit, lowest_bit, without_lowest
from ..board import knock
from ..landing import may_hit
from ..structs import ALONG, INTO_CENTRE, PAST, Board, Move, Moves, Tables
from ..ways import Way
from .offering import offer, offer_route


@inner
def _offer_other_routes(tables: Tables, board: Board, way: Way, kind: int, card: int, count: int, moves: Moves) -> None:
    for route in range(PAST, INTO_CENTRE + 1):
        offer_route(tables, board, way, route, kind, card, count, moves)


@inline
def offer_forward(tables: Tables, board: Board, way: Way, kind: int, cards: int, moves: Moves) -> None:
    """`kind` is FORWARD or SWEEP."""
    colour, origin, spot = way.colour, way.origin, way.spot
    along, aside = way.counts[ALONG], way.counts[PAST] | way.counts[INTO_CENTRE]
    first = tables.hole_of[colour, spot + 1]
    cards &= tables.cards_with[kind] & overlapping(tables.counts[kind], along | aside)
    while cards:
        card = lowest_bit(cards)
        cards = without_lowest(cards)
        counts = tables.counts[kind, card] & (along | aside)
        while True:
            count = lowest_bit(counts)
            if has_bit(along, count):  # `offer_route`, with what does not change kept at hand: most moves come by here
                target = tables.hole_of[colour, spot + count]
                if may_hit(tables, board, colour, origin, target):
                    action = tables.action_of[kind, card, count] + way.column
                    offer(moves, action, kind, card, colour, origin, target, count).first = first
            if has_bit(aside, count):
                _offer_other_routes(tables, board, way, kind, card, count, moves)
            counts = without_lowest(counts)
            if not counts:
                break


@inner
def sweep(tables: Tables, board: Board, move: Move) -> None:
    """Send to base every track marble that a move passes."""
    spot = int(tables.spot_of[move.colour, move.first])
    for _ in range(move.steps - 1):
        if spot > tables.track:
            if move.route == ALONG:
                return
            spot = 1
        knock(tables, board, tables.hole_of[move.colour, spot])
        spot += 1
