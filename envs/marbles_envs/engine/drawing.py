"""Dealing without rounds (F12): five cards each, and a draw before each turn."""

from ..compiler import inner
from .dealing import chance, shuffle_played_under_stock, take_card
from .structs import Game, Tables


@inner
def draw(tables: Tables, game: Game) -> None:
    if game.stock_size < tables.players:  # only in a typed position
        shuffle_played_under_stock(game)
    take_card(game, game.to_move)
    game.undrawn = 0
    if game.stock_size < tables.players:
        shuffle_played_under_stock(game)


@inner
def begin_turn(tables: Tables, game: Game) -> None:
    game.undrawn = 0
    if game.hand_sizes[game.to_move] == 0:
        draw(tables, game)
    elif game.draws_by_hand[game.to_move]:
        game.undrawn = 1
    elif tables.forget_draw == 0 or chance(game) >= tables.forget_draw:
        draw(tables, game)
