"""The course of a game: its start, whose turn it is, and its end."""

from typing import Any

from ..compiler import inline, inner
from .bits import lowest_bit, without_lowest
from .board import clear, marbles_to_go, seat_after
from .dealing import cards_held, deal, lay_card, random_card_index, seed_streams, shuffle_all
from .drawing import begin_turn
from .moves.listing import list_moves, move_marbles, offer_each_card
from .rounds import deal_round, give, next_in_round, note_laid
from .structs import DISCARD, FOLD, GIVE, HAND, NONE, Game, Move, Moves, Tables


@inline
def list_legal(tables: Tables, game: Game, moves: Moves) -> None:
    moves.count = 0
    if game.over:
        return
    cards = cards_held(game, game.to_move)
    if game.giving:
        offer_each_card(tables, game.to_move, GIVE, cards, moves)
    else:
        list_moves(tables, game.board, game.to_move, cards, moves)


@inner
def start(tables: Tables, game: Game, seed: Any) -> None:
    seed_streams(game, seed)
    clear(game.board)
    game.turn = game.round = game.over = game.undrawn = game.giving = 0
    game.winner = NONE
    game.dealer = random_card_index(game, tables.players)
    shuffle_all(tables, game)
    if tables.draws:
        deal(tables, game, HAND)
        begin_turn(tables, game)
    else:
        deal_round(tables, game)


@inline
def _lay_cards(tables: Tables, game: Game, move: Move) -> None:
    seat = game.to_move
    if game.board.steps_left:
        return
    cards = cards_held(game, seat) if move.kind == FOLD else 1 << move.card
    while cards:
        card = lowest_bit(cards)
        cards = without_lowest(cards)
        for _ in range(game.hands[seat, card] if move.kind == FOLD else 1):
            lay_card(game, seat, card)
        if tables.exchange:
            note_laid(tables, game, seat, card)


@inner
def make_move(tables: Tables, game: Game, move: Move) -> bool:
    """Make a legal move, and if that ends the turn, begin the next. Returns whether a new round was dealt."""
    seat, dealt = game.to_move, False
    game.passed[seat] = move.kind == FOLD or move.kind == DISCARD
    game.undrawn = 0
    if move.kind == GIVE:
        give(tables, game, move.card)
    else:
        _lay_cards(tables, game, move)
        move_marbles(tables, game.board, move)
        if game.board.steps_left:
            return False
        if marbles_to_go(tables, game.board, seat) == 0:
            game.winner = tables.team_of[seat]
        elif tables.draws:
            game.to_move = seat_after(tables, seat, 1)
            begin_turn(tables, game)
        else:
            dealt = next_in_round(tables, game)
    game.turn += 1
    game.over = game.winner != NONE or game.turn >= tables.max_turns
    return dealt


@inline
def find_move(moves: Moves, action: int) -> int:
    """The index of an action among the legal moves, or NONE."""
    for index in range(moves.count):
        if moves.items[index].action == action:
            return index
    return NONE


@inline
def reward(tables: Tables, game: Game, seat: int) -> float:
    if game.winner == NONE:
        return 0.0
    return 1.0 if tables.team_of[seat] == game.winner else -1.0 / (tables.teams - 1)
