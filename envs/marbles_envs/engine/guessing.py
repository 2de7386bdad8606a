"""Completing a decoded game: the cards that the observer cannot see are dealt by the game's card stream."""

from ..compiler import inline, inner
from ..rules.cards import RANKS
from .dealing import random_card_index, shuffle_played_under_stock, take_card, unseen
from .encoding import shows_hand
from .rounds import has_picked, receiver_of
from .structs import MAX_PLAYERS, NONE, Game, Tables


@inline
def _known_gift(tables: Tables, game: Game) -> int:
    """The observer's, if it is known to be in no hand that the observer sees, or NONE."""
    card = game.gave[0] - 1
    if game.giving:
        return card
    if not game.gift_held[0] or tables.open_hands or game.hand_sizes[receiver_of(tables, 0)] == 0:
        return NONE
    return card if unseen(tables, game, 0, card) else NONE  # a typed position may claim what cannot be


@inline
def _card_at(game: Game, seat: int, place: int) -> int:
    card = 0
    while place >= game.hands[seat, card]:
        place -= game.hands[seat, card]
        card += 1
    return card


@inline
def _random_played_card(game: Game) -> int:
    return game.played[random_card_index(game, game.played_size)]


@inline
def _guess_gift(tables: Tables, game: Game, giver: int) -> None:
    """Any card that its receiver held after the exchange, when those that it has laid since are any of the pile."""
    receiver = receiver_of(tables, giver)
    kept = game.hand_sizes[receiver]
    laid = max(tables.deals[game.round] - kept, 0) if game.played_size else 0
    held = False
    if receiver == 0:
        held = game.gave[giver] > 0 and game.hands[0, game.gave[giver] - 1] > 0
    elif kept + laid:
        place = random_card_index(game, kept + laid)
        held = place < kept
        game.gave[giver] = 1 + (_card_at(game, receiver, place) if held else _random_played_card(game))
    for _ in range(laid):  # a card like the gift counts as the gift
        held &= _random_played_card(game) != game.gave[giver] - 1
    game.gift_held[giver] = held


@inner
def guess_gifts(tables: Tables, game: Game) -> bool:
    """The other seats'. During the exchange, a pick is any unseen card."""
    for seat in range(1, tables.players):
        if not game.giving:
            _guess_gift(tables, game, seat)
        elif has_picked(tables, game, seat):
            if game.stock_size == 0:
                return False
            game.stock_size -= 1
            game.gave[seat] = 1 + game.stock[game.stock_size]
    return True


@inner
def guess_unseen(tables: Tables, game: Game) -> bool:
    """Deal the unseen cards to the hidden hands and the stock. False if they do not go round."""
    gift = _known_gift(tables, game)
    pile = 0
    for card in range(RANKS):
        left = unseen(tables, game, 0, card) - (card == gift)
        for seat in range(1, tables.players):
            left -= game.hands[seat, card]
        if left < 0:
            return False
        for _ in range(game.played_counts[card]):
            game.played[pile] = card
            pile += 1
        game.played_counts[card] = left  # for a moment, so that the one shuffle serves
    shuffle_played_under_stock(game)
    game.played_size = pile
    for index in range(pile):
        game.played_counts[game.played[index]] += 1
    for seat in range(MAX_PLAYERS):
        game.draws_by_hand[seat] = 0
        if seat < tables.players and not shows_hand(tables, seat):
            size, game.hand_sizes[seat] = game.hand_sizes[seat], 0
            if gift != NONE and not game.giving and seat == receiver_of(tables, 0):
                game.hands[seat, gift] = game.hand_sizes[seat] = 1
            missing = size - game.hand_sizes[seat]
            if not 0 <= missing <= game.stock_size:
                return False
            for _ in range(missing):
                take_card(game, seat)
    return guess_gifts(tables, game) if tables.exchange else True
