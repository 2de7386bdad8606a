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
def list_moves(rules: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    moves.count = 0
    if rules.game == TOCK:
        tock.list_moves(rules, board, seat, cards, moves)
    else:
        jokers.list_moves(rules, board, seat, cards, moves)


@inline
def list_plain_moves(rules: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    """A cheap subset of the moves, for looking ahead: no 7, swap, leap, fold or discard."""
    moves.count = 0
    if rules.game == TOCK:
        tock.list_plain_moves(rules, board, seat, cards, moves)
    else:
        jokers.list_plain_moves(rules, board, seat, cards, moves)


@inline
def list_legal(rules: Tables, game: Game, moves: Moves) -> None:
    moves.count = 0
    if not game.over:
        list_moves(rules, game.board, game.to_move, cards_held(game, game.to_move), moves)


@inline
def move_marbles(rules: Tables, board: Board, move: Move) -> None:
    if move.kind == FOLD or move.kind == DISCARD:
        return
    if rules.game == TOCK:
        tock.move_marbles(rules, board, move)
    else:
        jokers.move_marbles(rules, board, move)


@inner
def start(rules: Tables, game: Game, seed: Any) -> None:
    seed_streams(game, seed)
    clear(game.board)
    game.turn = game.round = game.over = game.undrawn = 0
    game.winner = NONE
    game.dealer = random_card_index(game, rules.players)
    if rules.game == TOCK:
        tock.first_deal(rules, game)
    else:
        jokers.first_deal(rules, game)


@inner
def play(rules: Tables, game: Game, move: Move) -> None:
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
    move_marbles(rules, game.board, move)
    if game.board.steps_left:
        return
    game.turn += 1
    if marbles_to_go(rules, game.board, seat) == 0:
        game.winner = rules.team_of[seat]
    elif rules.game == TOCK:
        tock.next_turn(rules, game)
    else:
        jokers.next_turn(rules, game)
    game.over = game.winner != NONE or game.turn >= rules.max_turns


@inline
def find_move(moves: Moves, action: int) -> int:
    """The index of an action among the legal moves, or NONE."""
    for index in range(moves.count):
        if moves.items[index].action == action:
            return index
    return NONE


@inline
def reward(rules: Tables, game: Game, seat: int) -> float:
    if game.winner == NONE:
        return 0.0
    return 1.0 if rules.team_of[seat] == game.winner else -1.0 / (rules.teams - 1)
