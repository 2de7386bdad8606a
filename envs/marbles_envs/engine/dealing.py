"""What every way of dealing shares: random streams, the stock, hands and the played pile."""

from typing import Any

import numpy as np

from ..compiler import inline, inner
from ..compiler.vectors import loading, positive
from ..rules.cards import RANKS
from .structs import Game, Tables

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_load_eight = loading(8)


@inline
def mix(value: Any) -> Any:
    """SplitMix64's output function. A stream is a counter that goes up by GOLDEN."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@inline
def below(counter: Any, limit: int) -> int:
    """A stream's current value, as a number from 0 to `limit` - 1."""
    return np.int64(mix(counter) >> np.uint64(24)) * limit >> 40  # type: ignore[return-value]


@inline
def random_card_index(game: Game, limit: int) -> int:
    game.card_stream += GOLDEN
    return below(game.card_stream, limit)


@inline
def chance(game: Game) -> float:
    """A number from 0 up to 1 that has no effect on the cards."""
    game.chance_stream += GOLDEN
    return (mix(game.chance_stream) >> np.uint64(11)) / 2.0**53


@inner
def seed_streams(game: Game, seed: Any) -> None:
    game.seed = seed
    game.card_stream = mix(seed + GOLDEN)
    game.chance_stream = mix(game.card_stream)


@inner
def shuffle_played_under_stock(game: Game) -> None:
    """The order of play is forgotten first, so that games which share a seed and a pile share the shuffle."""
    count = 0
    for index in range(game.stock_size - 1, -1, -1):
        game.stock[index + game.played_size] = game.stock[index]
    for card in range(RANKS):
        for _ in range(game.played_counts[card]):
            other = random_card_index(game, count + 1)
            game.stock[count] = game.stock[other]
            game.stock[other] = card
            count += 1
        game.played_counts[card] = 0
    game.stock_size += count
    game.played_size = 0


@inner
def shuffle_all(tables: Tables, game: Game) -> None:
    """Gather every card and shuffle, for a new game."""
    game.stock_size = game.played_size = 0
    for card in range(RANKS):
        game.played_counts[card] = tables.copies[card]
    for seat in range(tables.players):
        game.hand_sizes[seat] = game.passed[seat] = game.gave[seat] = game.gift_held[seat] = 0
        for card in range(RANKS):
            game.hands[seat, card] = 0
    shuffle_played_under_stock(game)


@inline
def take_card(game: Game, seat: int) -> None:
    game.stock_size -= 1
    game.hands[seat, game.stock[game.stock_size]] += 1
    game.hand_sizes[seat] += 1


@inner
def deal(tables: Tables, game: Game, cards: int) -> None:
    """Deal `cards` each, one at a time from the dealer's left. That player leads."""
    for index in range(cards * tables.players):
        take_card(game, (game.dealer + 1 + index) % tables.players)
    game.to_move = (game.dealer + 1) % tables.players


@inline
def lay_card(game: Game, seat: int, card: int) -> None:
    game.hands[seat, card] -= 1
    game.hand_sizes[seat] -= 1
    game.played[game.played_size] = card
    game.played_size += 1
    game.played_counts[card] += 1


@inline
def unseen(tables: Tables, game: Game, seat: int, card: int) -> int:
    """How many copies of a card are neither face up nor in this seat's hand."""
    return tables.copies[card] - game.played_counts[card] - game.hands[seat, card]


@inline
def all_unseen(tables: Tables, game: Game, seat: int) -> int:
    total = 0
    for card in range(RANKS):
        total += unseen(tables, game, seat, card)
    return total


@inline
def cards_held(game: Game, seat: int) -> int:
    """The seat's cards as a set, one bit for each."""
    hand, rest = game.hands[seat], RANKS - 8
    return positive(_load_eight(hand, 0)) | positive(_load_eight(hand, rest)) << rest
