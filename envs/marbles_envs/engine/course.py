"""The course of a game. This is the one place that chooses between the games' modules."""

from typing import Any

from ..rules.cards import RANKS
from ..util.compiling import inline, inner
from .board import clear, marbles_to_go
from .dealing import cards_held, lay_card, random_card_index, seed_streams
from .moves import jokers, tock
from .structs import DISCARD, FOLD, NONE, TOCK, Board, Game, Move, Moves, Tables

DESCRIPTIONS = {"tock": tock.describe, "jokers": jokers.describe}


@inner
def list_moves(tables: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    moves.count = 0
    if tables.game == TOCK:
        tock.list_moves(tables, board, seat, cards, moves)
    else:
        jokers.list_moves(tables, board, seat, cards, moves)


@inline
def list_plain_moves(tables: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    """A cheap subset of the moves, for looking ahead: no 7, swap, leap, fold or discard."""
    moves.count = 0
    if tables.game == TOCK:
        tock.list_plain_moves(tables, board, seat, cards, moves)
    else:
        jokers.list_plain_moves(tables, board, seat, cards, moves)


@inline
def list_legal(tables: Tables, game: Game, moves: Moves) -> None:
    moves.count = 0
    if not game.over:
        list_moves(tables, game.board, game.to_move, cards_held(game, game.to_move), moves)


@inline
def move_marbles(tables: Tables, board: Board, move: Move) -> None:
    if move.kind == FOLD or move.kind == DISCARD:
        return
    if tables.game == TOCK:
        tock.move_marbles(tables, board, move)
    else:
        jokers.move_marbles(tables, board, move)


@inner
def start(tables: Tables, game: Game, seed: Any) -> None:
    seed_streams(game, seed)
    clear(game.board)
    game.turn = game.round = game.over = game.undrawn = 0
    game.winner = NONE
    game.dealer = random_card_index(game, tables.players)
    if tables.game == TOCK:
        tock.first_deal(tables, game)
    else:
        jokers.first_deal(tables, game)


@inner
def make_move(tables: Tables, game: Game, move: Move) -> None:
    """Make a legal move, and if that ends the turn, begin the next."""
    seat = game.to_move
    game.passed[seat] = move.kind == FOLD or move.kind == DISCARD
    game.undrawn = 0
    if move.kind == FOLD:
        for card in range(RANKS):
            while game.hands[seat, card]:
                lay_card(game, seat, card)
    elif game.board.steps_left == 0:
        lay_card(game, seat, move.card)
    move_marbles(tables, game.board, move)
    if game.board.steps_left:
        return
    game.turn += 1
    if marbles_to_go(tables, game.board, seat) == 0:
        game.winner = tables.team_of[seat]
    elif tables.game == TOCK:
        tock.next_turn(tables, game)
    else:
        jokers.next_turn(tables, game)
    game.over = game.winner != NONE or game.turn >= tables.max_turns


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
