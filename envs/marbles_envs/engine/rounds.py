"""Dealing in rounds (F12, F13), and the exchange of cards that may follow each deal (F15)."""

from ..compiler import inline, inner
from .board import seat_after
from .dealing import deal, shuffle_played_under_stock
from .structs import Game, Tables


@inner
def deal_round(tables: Tables, game: Game) -> None:
    cards = tables.deals[game.round]
    if game.stock_size < cards * tables.players:
        shuffle_played_under_stock(game)
    deal(tables, game, cards)
    game.giving = tables.exchange
    for seat in range(tables.players):
        game.gave[seat] = game.gift_held[seat] = 0
        if tables.folds:  # a fold lasts a round, and a discard shows until that player's next turn
            game.passed[seat] = 0


@inner
def next_in_round(tables: Tables, game: Game) -> bool:
    """Pass the turn to the next player who holds cards. If nobody does, deal, and return True."""
    for places in range(1, tables.players + 1):
        seat = seat_after(tables, game.to_move, places)
        if game.hand_sizes[seat]:
            game.to_move = seat
            return False
    game.round = game.round + 1 if game.round + 1 < tables.rounds else 0
    if game.round == 0 or tables.dealer_moves_each_round:
        game.dealer = seat_after(tables, game.dealer, 1)
    deal_round(tables, game)
    return True


@inline
def receiver_of(tables: Tables, seat: int) -> int:
    """The next partner to the left."""
    return seat_after(tables, seat, tables.teams)


@inline
def giver_to(tables: Tables, seat: int) -> int:
    return seat_after(tables, seat, tables.players - tables.teams)


@inline
def card_got(tables: Tables, game: Game, seat: int) -> int:
    """1 + the card that a seat was given in this round, or 0 while it does not know one."""
    return 0 if game.giving else game.gave[giver_to(tables, seat)]


@inline
def has_picked(tables: Tables, game: Game, seat: int) -> bool:
    """During the exchange, which goes from the dealer's left to the dealer."""
    to_dealer = tables.players - 1 - game.dealer
    return seat_after(tables, seat, to_dealer) < seat_after(tables, game.to_move, to_dealer)


@inner
def give(tables: Tables, game: Game, card: int) -> None:
    """The mover picks a card. After the dealer's pick, all change hands together."""
    seat = game.to_move
    game.hands[seat, card] -= 1
    game.hand_sizes[seat] -= 1
    game.gave[seat] = 1 + card
    game.to_move = seat_after(tables, seat, 1)
    if seat == game.dealer:
        game.giving = 0
        for giver in range(tables.players):
            game.hands[receiver_of(tables, giver), game.gave[giver] - 1] += 1
            game.hand_sizes[giver] += 1
            game.gift_held[giver] = 1


@inline
def note_laid(tables: Tables, game: Game, seat: int, card: int) -> None:
    """Once a card like the gift is face up, its giver no longer knows that its partner holds one."""
    giver = giver_to(tables, seat)
    game.gift_held[giver] &= game.gave[giver] != 1 + card
