"""The power "out": from base to the start."""

from ...compiler import inline
from ..bits import lowest_bit, without_lowest
from ..landing import may_land
from ..structs import BASE, OUT, Board, Moves, Tables
from ..ways import Way
from .offering import offer


@inline
def offer_out(tables: Tables, board: Board, base: Way, cards: int, moves: Moves) -> None:
    cards &= tables.cards_with[OUT]
    start = tables.hole_of[base.colour, tables.start_spot]
    if cards and may_land(tables, board, base.colour, BASE, start):
        while cards:
            card = lowest_bit(cards)
            cards = without_lowest(cards)
            offer(moves, tables.action_of[OUT, card, 0] + base.column, OUT, card, base.colour, BASE, start, 0)


@inline
def make_fresh(tables: Tables, board: Board, colour: int) -> None:
    """F3."""
    board.fresh |= tables.fresh_matters << colour
