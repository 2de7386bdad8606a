"""The basic features and, after them, every tock seat's likely reply to each move."""

from typing import Any, TypeAlias

from marbles_envs import InputError, Rules
from marbles_envs.compiler import inline, inner
from marbles_envs.engine.moves.listing import list_moves, move_marbles, new_plain_moves
from marbles_envs.engine.structs import (
    NONE,
    PART,
    Array,
    Board,
    Game,
    Move,
    Tables,
    struct,
)

from ..scripted.distance import PER_TURN, Distances, rank_on, side_gain
from . import basic
from .feature_set import Sizes, describing
from .names import foresight_names
from .replies import (
    HAND,
    REPLIES,
    REPLY,
    Replies,
    describe_hand,
    describe_reply,
    new_options,
    prepare_replies,
    seat_options,
)
from .sight import SEATS, changes

_SHARED = SEATS * REPLY + HAND
POSITION_SIZE = _SHARED + SEATS  # and who deals
MOVE_SIZE = _SHARED + 1  # the change in each, and what the rest of a 7 gains
HIDDEN_SIZE = (SEATS - 1) * HAND
_SPARE_STEP = 0.03  # in turns: a cautious guess at what a step of a 7 is worth to some other marble
_NOTES = struct(basic=basic.NOTES, replies=REPLIES, before=("f4", (_SHARED,)))
Notes: TypeAlias = Any


@inner
def _finish_seven(tables: Tables, distances: Distances, board: Board) -> float:
    """Play the rest of a 7 greedily, so that its parts can be compared with whole moves. Returns the turns gained."""
    moves, total = new_plain_moves(), 0.0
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


@inner
def _options_now(tables: Tables, distances: Distances, game: Game, replies: Replies, options: Any) -> None:
    prepare_replies(tables, distances, game, replies)
    seat_options(tables, distances, game.board, replies, game.board, 0, options)


@inner
def _describe_position(tables: Tables, distances: Distances, game: Game, notes: Notes, out: Array) -> None:
    basic.describe_position(tables, distances, game, notes.basic, out)
    own, options = out[-POSITION_SIZE:], new_options()
    _options_now(tables, distances, game, notes.replies, options)
    _describe(game, notes.replies, options, NONE, own)
    for column in range(_SHARED):
        notes.before[column] = own[column]
    for seat in range(SEATS):
        own[_SHARED + seat] = game.dealer == seat


@inner
def _describe_move(
    tables: Tables, distances: Distances, game: Game, notes: Notes, move: Move, after: Board, out: Array
) -> None:
    basic.describe_move(tables, distances, game, notes.basic, move, after, out)
    own, options, board = out[-MOVE_SIZE:], new_options(), game.board
    own[_SHARED] = _finish_seven(tables, distances, after) * PER_TURN
    seat_options(tables, distances, board, notes.replies, after, changes(tables, board, after), options)
    _describe(game, notes.replies, options, NONE if board.steps_left else move.card, own)
    for column in range(_SHARED):
        own[column] -= notes.before[column]


@inner
def _describe_hidden(tables: Tables, distances: Distances, game: Game, notes: Notes, out: Array) -> None:
    """What each other seat's true hand can do."""
    basic.describe_hidden(tables, distances, game, notes.basic, out)
    options = new_options()
    _options_now(tables, distances, game, notes.replies, options)
    for seat in range(1, SEATS):
        describe_hand(game, seat, NONE, options.of[seat], out[(seat - SEATS) * HAND :])


class Foresight(basic.Basic):
    name = "foresight"
    compiled = describing(name, _NOTES, _describe_position, _describe_move, _describe_hidden)
    own_names = staticmethod(foresight_names)

    def own_sizes(self, rules: Rules) -> Sizes:
        if rules.game != "tock" or not rules.of_first_release:  # the tock champion rests on it, so it is frozen
            problem = "foresight is for tock only, with its own cards and seats"
            raise InputError(f"{problem}. Choose other features for {rules}")
        position, move, hidden = super().own_sizes(rules)
        return Sizes(position + POSITION_SIZE, move + MOVE_SIZE, hidden + HIDDEN_SIZE)
