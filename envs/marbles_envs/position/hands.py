"""The cards of a given position: placing those that it names, and dealing the rest."""

from ..compiler import inline, inner
from ..compiler.intrinsics import on_stack
from ..engine.bits import has_bit, lowest_bit
from ..engine.rounds import receiver_of
from ..engine.structs import HAND, MAX_PLAYERS, NONE, PART, Game, Tables, struct
from ..rules.cards import RANKS
from . import refusals
from .gifts import place_gifts, read_picks
from .given import KEYS, NOT_PICKED, UNKNOWN, Given, Reading
from .refusals import refuse
from .rounds import (
    find_round,
    fit_unknown_hands,
    has_folded,
    has_room,
    pack_size,
    set_aside,
    stock_after,
    stock_tells_round,
    usual_size,
)

_STOCK, _PLAYED, _SEVEN, _GAVE = map(KEYS.index, ("stock", "played", "seven", "gave"))
_new_firsts = on_stack(struct(cards=("i4", (MAX_PLAYERS,))))


@inner
def _take(tables: Tables, reading: Reading, card: int, reason: int, where: int) -> bool:
    reading.left[card] -= 1
    return reading.left[card] >= 0 or refuse(reading, reason, where, card, tables.copies[card])


@inner
def _largest_hand(tables: Tables, game: Game, seat: int) -> int:
    has_drawn = seat == game.to_move and not (game.undrawn or game.board.steps_left)  # a seven is on the table
    largest = HAND + has_drawn if tables.draws else 0
    for index in range(tables.rounds):
        largest = max(largest, tables.deals[index])
    return largest


@inner
def _place_hands(tables: Tables, given: Given, game: Game, reading: Reading) -> bool:
    for seat in range(tables.players):
        size, named = given.hand_sizes[seat], has_bit(given.named, seat)
        if size > _largest_hand(tables, game, seat):
            return refuse(reading, refusals.LARGE_HAND, seat, _largest_hand(tables, game, seat), size)
        reading.first[seat] = given.hands[seat, 0] if named and size else NONE
        for place in range(size if named else 0):
            if not _take(tables, reading, given.hands[seat, place], refusals.EXTRA_IN_HAND, seat):
                return False
            game.hands[seat, given.hands[seat, place]] += 1
            game.hand_sizes[seat] += 1
        if has_folded(tables, game, seat) and (size > 0 or seat == game.to_move or game.giving):
            return refuse(reading, refusals.FOLDED, seat)
    return True


@inline
def _lay(game: Game, card: int) -> None:
    game.played[game.played_size] = card
    game.played_size += 1
    game.played_counts[card] += 1


@inner
def _card_of_seven(tables: Tables, reading: Reading) -> int:
    """For a seven in progress whose card no pile names."""
    sevens = 0
    for card in range(RANKS):
        sevens |= (reading.left[card] > 0) << card & tables.cards_with[PART]
    return tables.seven_card if reading.left[tables.seven_card] or not sevens else lowest_bit(sevens)


@inner
def _place_piles(tables: Tables, given: Given, game: Game, reading: Reading) -> bool:
    game.stock_size = max(given.stock_size, 0)
    for place in range(given.stock_size):
        if not _take(tables, reading, given.stock[place], refusals.EXTRA_CARD, _STOCK):
            return False
        game.stock[given.stock_size - 1 - place] = given.stock[place]
    for place in range(given.played_size):
        if not _take(tables, reading, given.played[place], refusals.EXTRA_CARD, _PLAYED):
            return False
        _lay(game, given.played[place])
    if game.board.steps_left and given.played_size == NONE:
        card = _card_of_seven(tables, reading)
        if not _take(tables, reading, card, refusals.EXTRA_CARD, _SEVEN):
            return False
        _lay(game, card)
    for seat in range(tables.players if game.giving else 0):
        pick = reading.picks[seat]
        if pick < UNKNOWN and not _take(tables, reading, pick, refusals.EXTRA_CARD, _GAVE):
            return False
    return True


@inner
def _count_cards(tables: Tables, given: Given, game: Game, reading: Reading) -> bool:
    """Work out how many cards each seat holds, and how many more go to the stock."""
    reading.to_stock = NONE if given.stock_size == NONE else 0
    if given.stock_size == NONE and stock_tells_round(tables) and has_room(tables, given, game, game.round):
        reading.to_stock = stock_after(tables, game.round)
    total = pack_size(tables)
    spare = total - game.stock_size - max(reading.to_stock, 0) - game.played_size
    for seat in range(tables.players):
        usual = _largest_hand(tables, game, seat) if tables.draws else usual_size(tables, given, game, seat)
        reading.held[seat] = usual if given.hand_sizes[seat] == NONE else given.hand_sizes[seat]
        spare -= reading.held[seat] + set_aside(tables, game, seat)
    if not (tables.draws or game.giving):
        exact = given.played_size != NONE and reading.to_stock != NONE
        spare = fit_unknown_hands(tables, given, game, reading, spare, exact)
    if spare < 0:
        return refuse(reading, refusals.TOO_FEW_CARDS, total - spare, total)
    if spare and given.stock_size != NONE and given.played_size != NONE:
        return refuse(reading, refusals.MISSING_CARDS, spare, total)
    if not (reading.held[game.to_move] or game.board.steps_left or game.over):
        return refuse(reading, refusals.EMPTY_HAND, game.to_move)
    return True


@inner
def place_cards(tables: Tables, given: Given, game: Game, reading: Reading) -> bool:
    """Put the cards that are named into `game`, whose board is set, and all the others into `reading.rest`."""
    for card in range(RANKS):
        reading.left[card] = tables.copies[card]
    if not (
        read_picks(tables, given, game, reading)
        and _place_hands(tables, given, game, reading)
        and _place_piles(tables, given, game, reading)
        and (tables.draws or find_round(tables, given, game, reading))
        and _count_cards(tables, given, game, reading)
    ):
        return False
    place_gifts(tables, given, game, reading)
    reading.rest_size = 0
    for card in range(RANKS):
        for _ in range(reading.left[card]):
            reading.rest[reading.rest_size] = card
            reading.rest_size += 1
    return True


@inner
def deal_rest(tables: Tables, reading: Reading, game: Game) -> None:
    """From its end: to the hands, to unknown picks and to the stock. What is left goes under the played cards."""
    count, first = int(reading.rest_size), _new_firsts().cards
    for seat in range(tables.players):
        first[seat] = reading.first[seat]
        while game.hand_sizes[seat] < reading.held[seat]:
            count -= 1
            first[seat] = first[seat] if game.hand_sizes[seat] else reading.rest[count]
            game.hands[seat, reading.rest[count]] += 1
            game.hand_sizes[seat] += 1
    for giver in range(tables.players):
        pick = NONE if reading.picks[giver] == NOT_PICKED else reading.picks[giver]
        if pick == UNKNOWN:  # after the exchange, it is a card that its receiver holds
            count -= game.giving
            pick = reading.rest[count] if game.giving else first[receiver_of(tables, giver)]
        game.gave[giver] = 1 + pick
        game.gift_held[giver] &= pick != NONE
    under = 0 if reading.to_stock == NONE else count - reading.to_stock
    for place in range(under, count):
        game.stock[game.stock_size] = reading.rest[place]
        game.stock_size += 1
    for place in range(game.played_size - 1, -1, -1):
        game.played[place + under] = game.played[place]
    for place in range(under):
        game.played[place] = reading.rest[place]
        game.played_counts[reading.rest[place]] += 1
    game.played_size += under
