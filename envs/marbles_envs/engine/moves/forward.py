"""A count forward, plain or as a sweep. `ways` has decided which counts are legal."""

from ...util.compiling import inline, inner
from ..board import knock, lowest_bit
from ..structs import ALONG, INTO_CENTRE, PAST, Board, Move, Moves, Tables
from ..ways import Way
from .offering import offer_route


@inner
def _offer_other_routes(tables: Tables, board: Board, way: Way, kind: int, card: int, count: int, moves: Moves) -> None:
    for route in range(PAST, INTO_CENTRE + 1):
        offer_route(tables, board, way, route, kind, card, count, moves)


@inline
def offer_forward(tables: Tables, board: Board, way: Way, kind: int, cards: int, moves: Moves) -> None:
    """`kind` is FORWARD or SWEEP."""
    aside = way.counts[PAST] | way.counts[INTO_CENTRE]
    legal = way.counts[ALONG] | aside
    fitting = 0
    cards &= tables.cards_with[kind]
    while cards:  # a loop of its own, with no branch on what the board decides
        card = lowest_bit(cards)
        cards &= cards - 1
        fitting |= (tables.counts[kind, card] & legal != 0) << card
    while fitting:
        card = lowest_bit(fitting)
        fitting &= fitting - 1
        counts = tables.counts[kind, card] & legal
        while counts:
            count = lowest_bit(counts)
            counts &= counts - 1
            offer_route(tables, board, way, ALONG, kind, card, count, moves)
            if aside >> count & 1:
                _offer_other_routes(tables, board, way, kind, card, count, moves)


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
