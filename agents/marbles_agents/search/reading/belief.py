"""A belief about the hidden hands: a deal is as likely as the product of the weights of each seat's cards."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler import inline, kernel
from marbles_envs.compiler.intrinsics import on_stack
from marbles_envs.engine.dealing import chance
from marbles_envs.engine.guessing import guess_gifts
from marbles_envs.engine.structs import MAX_CARDS, NONE, Array, Game, struct
from marbles_envs.engine.tables import tables_for
from marbles_envs.rules.cards import RANKS

_SCALINGS = 20
_SWEEPS = 12  # exchanges that are offered to each hidden card of a hand
_MOST_TRIES = 1_000  # to be rid of a card that a hand cannot hold
_TINY = 1e-9
_new_pool = on_stack(struct(cards=("i1", (MAX_CARDS,)), holders=("i1", (MAX_CARDS,))))


class Belief(NamedTuple):
    """Seats count from the observer."""

    weights: Array  # float[seats, cards]. The stock's are 1.
    known: Array  # int[seats]: a card that the seat is sure to hold, or NONE
    hidden: Array  # bool[seats]


def holding_chances(belief: Belief, sizes: Array, unseen: Array) -> Array:
    """float[seats, cards]: the chance that a hidden hand of `sizes[seat]` cards has at least one of each card.

    Each hand is drawn against all the other places together (Fisher's noncentral hypergeometric distribution).
    How much those want each card is found by scaling, until every place expects as many cards as it has.
    """
    known = (belief.known[:, None] == np.arange(RANKS)) & (unseen > 0)
    unseen = unseen - known.sum(axis=0)
    sizes = sizes * belief.hidden - known.sum(axis=1)
    room = np.append(sizes, unseen.sum() - sizes.sum())
    wants = np.vstack([belief.weights, np.ones(RANKS)]) * room[:, None]
    for _ in range(_SCALINGS):
        expected = wants @ (unseen / (wants.sum(axis=0) + _TINY))
        wants *= (room / (expected + _TINY))[:, None]
    chances = np.zeros(known.shape)
    for seat in np.flatnonzero(sizes > 0):
        odds = wants[seat] / (np.delete(wants, seat, axis=0).sum(axis=0) + _TINY)
        chances[seat] = 1 - _chances_of_none(odds, unseen, sizes[seat])
    return np.where(known, 1, chances.clip(0, 1))


def _chances_of_none(odds: Array, unseen: Array, size: int) -> Array:
    """Row k of `ways` counts the weighted hands of each size that lack card k, and the last row all hands."""
    ways = np.zeros((RANKS + 1, size + 1))
    ways[:, 0] = 1
    for card in np.repeat(np.arange(RANKS), unseen):
        ways[:, 1:] += ways[:, :-1] * (odds[card] * (np.arange(RANKS + 1) != card))[:, None]
    return ways[:RANKS, size] / max(ways[RANKS, size], 1e-300)


def redeal(rules: Rules, worlds: Array, beliefs: Sequence[Belief | None]) -> None:
    """Exchange the hidden cards of GAME[beliefs * count] `worlds` until each run of them is drawn from its belief.

    None leaves a run as it is.
    """
    idle = Belief(np.ones((rules.players, RANKS)), np.full(rules.players, NONE), np.zeros(rules.players, bool))
    weights, known, hidden = (np.array(column) for column in zip(*(one or idle for one in beliefs), strict=True))
    _redeal(tables_for(rules), worlds, len(worlds) // len(beliefs), weights, known, hidden)


@inline
def _weight(weights: Array, holder: int, card: int) -> float:
    return 1.0 if holder == NONE else weights[holder, card]


@inline
def _gather(game: Game, hidden: Array, cards: Array, holders: Array) -> int:
    """List the hidden hands' cards and then the stock, and empty those hands. Returns how many they held."""
    count = 0
    for seat in range(len(hidden)):
        if hidden[seat]:
            for card in range(RANKS):
                for _ in range(game.hands[seat, card]):
                    cards[count] = card
                    holders[count] = seat
                    count += 1
                game.hands[seat, card] = 0
    for index in range(game.stock_size):
        cards[count + index] = game.stock[index]
        holders[count + index] = NONE
    return count


@inline
def _pin(known: Array, cards: Array, holders: Array, held: int, total: int) -> int:
    """Put each known card in its hand, and move it to the front of the list. Returns how many there are."""
    pinned = 0
    for seat in range(len(known)):
        place = source = NONE
        for index in range(pinned, total):
            if index < held and holders[index] == seat:
                place = index
            if cards[index] == known[seat]:
                source = index
        if place != NONE and source != NONE:
            cards[source] = cards[place]
            cards[place] = cards[pinned]
            holders[place] = holders[pinned]
            cards[pinned] = known[seat]
            holders[pinned] = seat
            pinned += 1
    return pinned


@inline
def _offer_exchange(game: Game, weights: Array, cards: Array, holders: Array, one: int, other: int) -> None:
    """A step of Metropolis's method."""
    now = _weight(weights, holders[one], cards[one]) * _weight(weights, holders[other], cards[other])
    then = _weight(weights, holders[one], cards[other]) * _weight(weights, holders[other], cards[one])
    if chance(game) * now < then:
        cards[one], cards[other] = cards[other], cards[one]


@kernel
def _redeal(table_array: Array, worlds: Array, count: int, weights: Array, known: Array, hidden: Array) -> None:
    pool = _new_pool()
    cards = pool.cards
    holders = pool.holders
    for index in range(len(worlds)):
        game = worlds[index]
        own = weights[index // count]
        held = _gather(game, hidden[index // count], cards, holders)
        if not held:
            continue
        total = held + game.stock_size
        first = _pin(known[index // count], cards, holders, held, total)
        for sweep in range(_MOST_TRIES):
            sound = True
            for place in range(first, held):
                _offer_exchange(game, own, cards, holders, place, first + int(chance(game) * (total - first)))
                sound &= own[holders[place], cards[place]] > 0
            if sound and sweep >= _SWEEPS:
                break
        for place in range(held):
            game.hands[holders[place], cards[place]] += 1
        for place in range(game.stock_size):
            game.stock[place] = cards[held + place]
        if table_array[0].exchange and not game.giving:
            guess_gifts(table_array[0], game)
