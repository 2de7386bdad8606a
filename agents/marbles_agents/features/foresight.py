"""Further features for tock, which follow the usual ones: every seat's likely reply to each move."""

from typing import Any

from marbles_envs.engine.course import list_legal, list_moves, move_marbles
from marbles_envs.engine.encoding import decode
from marbles_envs.engine.structs import NONE, PART, Array, Board, Game, Tables, new_board, new_game, new_moves
from marbles_envs.rules.cards import RANKS
from marbles_envs.util.compiling import copy, inline, inner, kernel

from ..measures.distance import PER_TURN, Distances, rank_on, side_gain
from .replies import (
    HAND,
    REPLY,
    Replies,
    describe_hand,
    describe_reply,
    new_options,
    new_replies,
    prepare_replies,
    seat_options,
)
from .sight import SEATS, changes

_SHARED = SEATS * REPLY + HAND
POSITION_SIZE = _SHARED + SEATS  # and who deals
MOVE_SIZE = _SHARED + 1  # the change in each, and what the rest of a 7 gains
HIDDEN_SIZE = (SEATS - 1) * HAND
_SPARE_STEP = 0.03  # in turns: a cautious guess at what a step of a 7 is worth to some other marble


@inner
def _finish_seven(tables: Tables, distances: Distances, board: Board) -> float:
    """Play the rest of a 7 greedily, so that its parts can be compared with whole moves. Returns the turns gained."""
    moves, total = new_moves(), 0.0
    while board.steps_left:
        list_moves(tables, board, 0, 0, moves)
        best, best_gain, best_promise = NONE, 0.0, 0.0
        for index in range(moves.count):
            move = moves.items[index]
            origin, target = tables.spot_of[move.colour, move.origin], tables.spot_of[move.colour, move.target]
            turns = distances.turns[rank_on(tables, board, move.colour, origin)]
            gain = turns[origin] - turns[target] + side_gain(tables, distances, board, move)
            promise = gain + _SPARE_STEP * (board.steps_left - move.steps)
            if move.kind == PART and (best == NONE or promise > best_promise):
                best, best_gain, best_promise = index, gain, promise
        if best == NONE:
            break
        move_marbles(tables, board, moves.items[best])
        total += best_gain
    return total


@inline
def _describe(game: Game, replies: Replies, options: Any, spent: int, out: Array) -> None:
    for seat in range(SEATS):
        describe_reply(replies, seat, options.of[seat], out[seat * REPLY :])
    describe_hand(game, 0, spent, options.of[0], out[SEATS * REPLY :])


@kernel
def foresee(table_array: Array, distances: Array, observations: Array, positions: Array, moves: Array) -> None:
    """Fill the last columns of the rows that `features.describe` wrote, which has checked the observations."""
    tables, game, legal, after = table_array[0], new_game(), new_moves(), new_board()
    replies, options, board, written = new_replies(), new_options(), game.board, 0
    for row in range(len(observations)):
        decode(tables, observations[row], game)
        now = positions[row, -POSITION_SIZE:]
        prepare_replies(tables, distances[0], game, replies)
        seat_options(tables, distances[0], board, replies, board, 0, options)
        _describe(game, replies, options, NONE, now)
        for seat in range(SEATS):
            now[_SHARED + seat] = game.dealer == seat
        if len(moves) == 0 or game.to_move != 0:
            continue
        list_legal(tables, game, legal)
        for index in range(legal.count):
            move, then = legal.items[index], moves[written + index, -MOVE_SIZE:]
            copy(after, board)
            move_marbles(tables, after, move)
            then[_SHARED] = _finish_seven(tables, distances[0], after) * PER_TURN
            seat_options(tables, distances[0], board, replies, after, changes(tables, board, after), options)
            _describe(game, replies, options, NONE if board.steps_left else move.card, then)
            for column in range(_SHARED):
                then[column] -= now[column]
        written += legal.count


@kernel
def foresee_hidden(table_array: Array, distances: Array, states: Array, out: Array) -> None:
    """For a critic: what each other seat's true hand can do, from all-hands states, into the last columns."""
    tables, game, replies, options = table_array[0], new_game(), new_replies(), new_options()
    for row in range(len(states)):
        decode(tables, states[row], game)
        prepare_replies(tables, distances[0], game, replies)
        seat_options(tables, distances[0], game.board, replies, game.board, 0, options)
        for seat in range(1, SEATS):
            for card in range(RANKS):
                game.hands[seat, card] = states[row, tables.at.hands + seat * RANKS + card]
            describe_hand(game, seat, NONE, options.of[seat], out[row, (seat - SEATS) * HAND :])
