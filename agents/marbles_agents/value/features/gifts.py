"""The exchange of cards. A seat knows the card that it gave, and after the last pick the one that it got."""

from marbles_envs.compiler import inner
from marbles_envs.engine.bits import lowest_bit, without_lowest
from marbles_envs.engine.moves.listing import list_plain_moves, new_plain_moves
from marbles_envs.engine.rounds import card_got, receiver_of
from marbles_envs.engine.structs import NONE, Array, Game, Tables
from marbles_envs.rules.cards import RANKS

from .cards import POWERS
from .group import KINS, STAGES, UNREAD, Group, Inputs, put
from .perspective import Perspective
from .reach import TARGETS

_GIVING, _STILL_HELD, _GOT, _NO_MOVE = range(4)

GIFT = Group("gift", 4, RANKS)  # a card being given; one that the partner still holds; one got; one with no plain move
GIFT_POWER = Group("gift_power", 4, POWERS)
GIFT_REACH = Group("gift_reach", TARGETS + KINS * STAGES)  # where a card being given could go, or whom it would hit
_gift, _gift_power, _gift_reach = GIFT.index, GIFT_POWER.index, GIFT_REACH.index


@inner
def _put_gift(inputs: Inputs, fact: int, card: int, active: Array, count: int) -> int:
    powers = inputs.powers[card]
    while powers:
        count = put(active, count, _gift_power(inputs, fact, lowest_bit(powers)))
        powers = without_lowest(powers)
    return put(active, count, _gift(inputs, fact, card))


@inner
def list_gifts(
    tables: Tables, inputs: Inputs, view: Perspective, game: Game, spent: int, active: Array, count: int
) -> int:
    """During the exchange, the set `spent` holds the card that is being given."""
    seat, board = view.seat, game.board
    card = lowest_bit(spent) if game.giving and spent else game.gave[seat] - 1
    if not game.giving:
        if card_got(tables, game, seat):
            count = _put_gift(inputs, _GOT, card_got(tables, game, seat) - 1, active, count)
        return _put_gift(inputs, _STILL_HELD, card, active, count) if game.gift_held[seat] else count
    if card == NONE:
        return count
    count = _put_gift(inputs, _GIVING, card, active, count)
    if inputs.gift_reach != UNREAD:
        moves = new_plain_moves()
        list_plain_moves(tables, board, receiver_of(tables, seat), 1 << card & inputs.tame, moves)
        if moves.count == 0:
            count = _put_gift(inputs, _NO_MOVE, card, active, count)
        for index in range(moves.count):
            move = moves.items[index]
            count = put(active, count, _gift_reach(inputs, inputs.target[tables.spot_of[move.colour, move.target]]))
            other = board.colour_at[move.target]
            if other != NONE:
                stage = inputs.stage[tables.spot_of[other, move.target]]
                count = put(active, count, _gift_reach(inputs, TARGETS + view.kin[other] * STAGES + stage))
    return count
