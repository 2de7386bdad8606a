"""The exchange in a given position: `giving`, `gave` and `gifts_held`."""

from ..compiler import inner
from ..engine.bits import has_bit
from ..engine.rounds import has_picked, receiver_of
from ..engine.structs import NONE, Game, Tables
from . import refusals
from .given import KEYS, NOT_PICKED, UNKNOWN, Given, Reading
from .refusals import refuse

_GIVING, _GAVE = map(KEYS.index, ("giving", "gave"))


@inner
def read_picks(tables: Tables, given: Given, game: Game, reading: Reading) -> bool:
    """Also sets `giving`, and the dealer if only the picks tell who that is."""
    game.giving, picked = given.giving > 0, 0
    for seat in range(tables.players):
        reading.picks[seat] = NOT_PICKED if given.gave[seat] == NONE else given.gave[seat]
        picked += reading.picks[seat] != NOT_PICKED
    if not tables.exchange and (game.giving or picked):
        return refuse(reading, refusals.NO_EXCHANGE, _GIVING if game.giving else _GAVE)
    if not game.giving:
        return True
    if game.board.steps_left:
        return refuse(reading, refusals.SEVEN_IN_EXCHANGE)
    if given.dealer == NONE:
        game.dealer = (game.to_move - 1 - picked) % tables.players
    for seat in range(tables.players):
        earlier = has_picked(tables, game, seat)
        if earlier and given.gave[seat] == NONE:
            reading.picks[seat] = UNKNOWN
        if earlier == (reading.picks[seat] == NOT_PICKED):
            return refuse(reading, refusals.LATE_PICK if earlier else refusals.EARLY_PICK, game.to_move, seat)
    return True


@inner
def _is_held(tables: Tables, given: Given, game: Game, reading: Reading, giver: int) -> bool:
    """Whether a seat knows its gift to be in its partner's hand. If that is not given, by what all can see."""
    pick, size = reading.picks[giver], reading.held[receiver_of(tables, giver)]
    if game.giving or pick == NOT_PICKED:
        return False
    if given.gifts_held != NONE:
        return has_bit(given.gifts_held, giver)
    unplayed = given.played_size != NONE and (pick == UNKNOWN or game.played_counts[pick] == 0)
    return size == tables.deals[game.round] or (size > 0 and unplayed)


@inner
def place_gifts(tables: Tables, given: Given, game: Game, reading: Reading) -> None:
    """A named gift that is still held goes into its receiver's hand, unless that is named."""
    for giver in range(tables.players):
        game.gift_held[giver] = _is_held(tables, given, game, reading, giver)
        receiver, card = receiver_of(tables, giver), reading.picks[giver]
        has_room = reading.held[receiver] > 0 and game.hand_sizes[receiver] == 0
        if game.gift_held[giver] and card < UNKNOWN and has_room and reading.left[card]:
            reading.left[card] -= 1
            reading.first[receiver] = card
            game.hands[receiver, card] = game.hand_sizes[receiver] = 1
