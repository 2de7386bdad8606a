"""Inputs about the exchange of cards. A seat knows the card that it gave, and after the last pick the one it got."""

from marbles_envs.compiler import inner
from marbles_envs.engine.board import lowest_bit
from marbles_envs.engine.moves.listing import list_plain_moves
from marbles_envs.engine.rounds import card_got, receiver_of
from marbles_envs.engine.structs import NONE, Array, Game, Tables, new_moves
from marbles_envs.rules.cards import RANKS

from .inputs import FIRST_ROWS, STAGES, TARGETS, Inputs
from .sight import Sight, put, put_if

_GIVING, _STILL_HELD, _GOT, _NO_MOVE = (FIRST_ROWS["gift"] + kind * RANKS for kind in range(4))
_REACH = FIRST_ROWS["gift_reach"]


@inner
def list_gifts(tables: Tables, inputs: Inputs, sight: Sight, game: Game, spent: int, rows: Array, count: int) -> int:
    """During the exchange, the card `spent` is the one being given."""
    seat, board = sight.seat, game.board
    card = lowest_bit(spent) if game.giving and spent else game.gave[seat] - 1
    if not game.giving:
        got = card_got(tables, game, seat) - 1
        count = put_if(rows, count, _GOT + got, got != NONE)
        return put_if(rows, count, _STILL_HELD + card, game.gift_held[seat] != 0)
    if card == NONE:
        return count
    count = put(rows, count, _GIVING + card)
    if inputs.uses.gift_reach:
        moves = new_moves()
        list_plain_moves(tables, board, receiver_of(tables, seat), 1 << card & inputs.tame, moves)
        count = put_if(rows, count, _NO_MOVE + card, moves.count == 0)
        for index in range(moves.count):
            move = moves.items[index]
            count = put(rows, count, _REACH + inputs.target[tables.spot_of[move.colour, move.target]])
            other = board.colour_at[move.target]
            if other != NONE:
                stage = inputs.stage[tables.spot_of[other, move.target]]
                count = put(rows, count, _REACH + TARGETS + inputs.kin[sight.place[other]] * STAGES + stage)
    return count
