"""Determinizing: dealing the cards that seat 0 cannot see by a belief about them."""

from typing import Any, TypeAlias

import numpy as np

from marbles_envs.compiler import inline, inner, kernel
from marbles_envs.compiler.intrinsics import copy, on_stack
from marbles_envs.engine.bits import has_bit
from marbles_envs.engine.board import end_seven
from marbles_envs.engine.dealing import chance, mix
from marbles_envs.engine.encoding import shows_hand
from marbles_envs.engine.guessing import guess_gifts
from marbles_envs.engine.moves.listing import list_moves
from marbles_envs.engine.rounds import receiver_of
from marbles_envs.engine.structs import (
    DISCARD,
    LEAP,
    MAX_CARDS,
    MAX_PLAYERS,
    SWAP,
    Array,
    Game,
    Moves,
    Tables,
    new_board,
    struct,
)
from marbles_envs.rules.cards import RANKS

# float[seats, cards], with the seats counted from the observer. A deal is as likely as the product of the weights of
# each seat's cards. The observer's own are 1, and stand for the stock's.
Belief: TypeAlias = Array
BY_SEAT_AND_CARD = ("f8", (MAX_PLAYERS, RANKS))
_STOCK = 0
_SWEEPS = 12  # exchanges that each hidden card of a hand is offered before a deal counts as drawn from the belief
_MOST_SWEEPS = 1_000  # to be rid of a card that a hand cannot hold
# The hidden hands' cards, of which there are `held`, and then the stock.
_new_pool = on_stack(struct(held="i8", size="i8", cards=("i1", (MAX_CARDS,)), holders=("i1", (MAX_CARDS,))))
_new_counts = on_stack(struct(of=BY_SEAT_AND_CARD))


@inner
def observation_key(tables: Tables, observation: Array, seed: Any) -> Any:
    """A seed from a sound observation and `seed` alone, so that a choice owes nothing to its batch or its time."""
    for index in range(len(observation)):
        seed = mix(seed) + np.uint64(observation[index] * tables.divisor[index] + 1.5)
    return mix(seed)


@inner
def believe_discards(tables: Tables, game: Game, moves: Moves, belief: Belief) -> None:
    """With no history: a seat that has just discarded holds no card that it could play on the board as it is now.

    Swaps and leaps are left out, since they depend on the others' marbles, which have moved since.
    """
    board = new_board()
    copy(board, game.board)
    end_seven(board)
    for seat in range(1, tables.players):
        since_the_deal = tables.draws or game.hand_sizes[seat] < tables.deals[game.round]
        for card in range(RANKS if game.passed[seat] and since_the_deal and not tables.folds else 0):
            list_moves(tables, board, seat, 1 << card, moves)
            aims = has_bit(tables.cards_with[SWAP] | tables.cards_with[LEAP], card)
            belief[seat, card] = aims or moves.items[moves.count - 1].kind == DISCARD


@inline
def _gather(tables: Tables, game: Game, pool: Any) -> None:
    """Take up the hidden hands, except for the observer's gift while its partner is known to hold it."""
    count = 0
    for seat in range(tables.players):
        for card in range(0 if shows_hand(tables, seat) else RANKS):
            known = game.gift_held[0] and seat == receiver_of(tables, 0) and card == game.gave[0] - 1
            while game.hands[seat, card] > known:
                game.hands[seat, card] -= 1
                pool.cards[count], pool.holders[count] = card, seat
                count += 1
    pool.held, pool.size = count, count + game.stock_size
    for index in range(game.stock_size):
        pool.cards[count + index], pool.holders[count + index] = game.stock[index], _STOCK


@inner
def _sweep(game: Game, belief: Belief, pool: Any) -> bool:
    """Offer each held card an exchange, by Metropolis's method. Returns whether the belief allows all that are left."""
    cards, holders, allowed = pool.cards, pool.holders, True
    for one in range(pool.held):
        other = int(chance(game) * pool.size)
        now = belief[holders[one], cards[one]] * belief[holders[other], cards[other]]
        then = belief[holders[one], cards[other]] * belief[holders[other], cards[one]]
        if chance(game) * now < then:
            cards[one], cards[other] = cards[other], cards[one]
        allowed &= belief[holders[one], cards[one]] > 0
    return allowed


@inner
def deal_hidden(tables: Tables, game: Game, belief: Belief, tries: int, surplus: Array) -> None:
    """Exchange the hidden cards of a guessed game until they are drawn from the belief.

    Of `tries` such deals it keeps the one that best evens out `surplus`, which is how much more often than its due
    each seat has had each card in the deals before (herding: Welling, 2009). Luck then cancels far sooner.
    """
    pool, kept, due = _new_pool(), _new_pool(), _new_counts().of
    _gather(tables, game, pool)
    for sweep in range(_MOST_SWEEPS):
        if _sweep(game, belief, pool) and sweep >= _SWEEPS:
            break
    for seat in range(tables.players):
        for card in range(RANKS):
            due[seat, card] = 0
    least = 0.0
    for attempt in range(tries):
        _sweep(game, belief, pool)
        excess = 0.0
        for place in range(pool.held):
            excess += surplus[pool.holders[place], pool.cards[place]]
            due[pool.holders[place], pool.cards[place]] += 1
        if attempt == 0 or excess < least:
            least = excess
            copy(kept, pool)
    for seat in range(tables.players):
        for card in range(RANKS):
            surplus[seat, card] -= due[seat, card] / tries
    for place in range(kept.held):
        game.hands[kept.holders[place], kept.cards[place]] += 1
        surplus[kept.holders[place], kept.cards[place]] += 1
    for place in range(game.stock_size):
        game.stock[place] = kept.cards[kept.held + place]
    if tables.exchange and not game.giving:
        guess_gifts(tables, game)


@kernel
def redeal(table_array: Array, games: Array, belief: Belief, surplus: Array) -> None:
    """`deal_hidden` in each game, independently of the others."""
    for index in range(len(games)):
        deal_hidden(table_array[0], games[index], belief, 1, surplus)
