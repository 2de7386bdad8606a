"""From a GIVEN position to the games that fit what its mover knows, and to what had to be assumed for that."""

from typing import Any

import numpy as np

from ..compiler import inner, kernel
from ..compiler.intrinsics import copy
from ..engine.dealing import mix, random_card_index, seed_streams
from ..engine.encoding import encode
from ..engine.rounds import giver_to, receiver_of
from ..engine.structs import NONE, Array, Game, Tables
from . import refusals
from .given import UNKNOWN, Given, Reading, names_hand
from .hands import deal_rest
from .reading import check
from .refusals import refuse
from .rounds import stock_tells_round
from .writing import hide, sees_hand

FILLINGS = 16
ASSUMABLE = ("hands", "played", "gave", "dealer", "round", "passed", "fresh", "gifts_held")  # the bits of `assumed`
_HANDS, _PLAYED, _GAVE, _DEALER, _ROUND, _PASSED, _FRESH, _GIFTS_HELD = (1 << bit for bit in range(len(ASSUMABLE)))


@inner
def _deal(tables: Tables, reading: Reading, seed: Any, game: Game) -> None:
    seed_streams(game, seed)
    for place in range(1, reading.rest_size):
        other = random_card_index(game, place + 1)
        reading.rest[place], reading.rest[other] = reading.rest[other], reading.rest[place]
    deal_rest(tables, reading, game)


@inner
def _assumed_cards(tables: Tables, given: Given, game: Game) -> int:
    """Of the hands, the pile, the round and the passes, those that matter and that the position does not settle."""
    uncounted = unnamed = any_empty = False
    largest = rounds = 0
    for seat in range(tables.players):
        uncounted |= given.hand_sizes[seat] == NONE and (tables.forget_draw > 0 or not tables.draws)
        unnamed |= sees_hand(tables, game.to_move, seat) and not names_hand(given, seat)
        any_empty |= game.hand_sizes[seat] == 0
        largest = max(largest, game.hand_sizes[seat])
    for index in range(tables.rounds):
        rounds += tables.deals[index] >= largest
    has_pile = given.played_size != NONE and given.partial_pile != 1
    made_up = game.played_size > max(given.played_size, 0)
    pack_tells = stock_tells_round(tables)  # the size of the pile gives the round, and the other way round
    knows_round = given.round != NONE or (pack_tells and has_pile) or rounds <= 1
    passes_matter = not tables.folds or (not game.giving and (uncounted or any_empty))
    return (
        _HANDS * (uncounted or unnamed)
        | _PLAYED * (made_up or not (has_pile or (pack_tells and knows_round)))
        | _ROUND * (not knows_round)
        | _PASSED * (passes_matter and given.passed == NONE)
    )


@inner
def _assumed(tables: Tables, given: Given, game: Game) -> int:
    seat, has_picks = game.to_move, given.gave[0] != NONE
    after_exchange = tables.exchange and not game.giving
    knows_gifts = has_picks and max(given.gave[seat], given.gave[giver_to(tables, seat)]) < UNKNOWN
    partly_played = 0 < game.hand_sizes[receiver_of(tables, seat)] < tables.deals[game.round]
    return (
        _assumed_cards(tables, given, game)
        | _GAVE * (after_exchange and not knows_gifts)
        | _DEALER * (given.dealer == NONE and not (tables.draws or (game.giving != 0 and has_picks)))
        | _FRESH * (given.fresh == NONE and game.board.fresh != 0)
        | _GIFTS_HELD * (given.gifts_held == NONE and after_exchange and has_picks and partly_played)
    )


@kernel
def see(table_array: Array, given_array: Array, seed: Any, games: Array, observations: Array, readings: Array) -> int:
    """Returns how many of the FILLINGS `games` it takes to stand for the position, or 0 if that is refused.

    One is enough unless the mover's observation is in doubt. The position loses its secrets first, or the cards that
    are made up would tell what the hidden ones are not.
    """
    tables, given, reading, game = table_array[0], given_array[0], readings[0], games[0]
    reading.assumed = 0
    if not check(tables, given, game, reading):
        return 0
    _deal(tables, reading, seed, game)
    if game.over:
        return 1
    if not names_hand(given, game.to_move):
        return int(refuse(reading, refusals.UNNAMED_HAND, game.to_move))
    hide(tables, game, game.to_move, given)
    undealt = games[FILLINGS - 1]
    if not check(tables, given, undealt, reading):
        return 0
    ways = 1
    for way in range(FILLINGS):
        if way < FILLINGS - 1:
            copy(games[way], undealt)
        _deal(tables, reading, mix(seed) + np.uint64(way), games[way])
        encode(tables, games[way], game.to_move, observations[way])
        reading.assumed = _assumed(tables, given, game)
        if not reading.assumed & (_HANDS | _PLAYED):
            break
        for place in range(observations.shape[1]):
            ways = ways if observations[way, place] == observations[0, place] else FILLINGS
    return ways
