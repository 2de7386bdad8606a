"""Evaluating moves: make each on a copy, and ask the network for every team's chance from what the mover then knows."""

from typing import Any, TypeAlias

import numpy as np

from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.intrinsics import copy, on_stack
from marbles_envs.engine.board import end_seven, marbles_to_go
from marbles_envs.engine.moves.listing import list_moves, move_marbles, new_plain_moves
from marbles_envs.engine.structs import (
    BOARD,
    MAX_MOVES,
    MAX_PLAYERS,
    NONE,
    PART,
    Array,
    Board,
    Game,
    Moves,
    Tables,
    new_board,
    struct,
)

from .features.group import Inputs
from .features.listing import (
    MOST_ACTIVE,
    list_afterstate,
    list_board,
    list_changes,
    list_outlook,
    list_setting,
    spent_by,
)
from .features.perspective import PERSPECTIVE, show_board
from .network import ACCUMULATOR, ERROR, Head, Layers, change_rows, forward, log_odds, new_layers, sum_rows

WON = 30.0  # the log odds of a move that wins
_SUREST, _LEAST_ERROR = 25, 0.005
_LIST = ("u2", (MOST_ACTIVE,))
# Too large for the stack, so a kernel is given one.
ACTION_VALUES = struct(
    best="i8",
    logits=("f4", (MAX_PLAYERS,)),  # of every team after the best move, the mover's first
    log_odds=("f4", (MAX_MOVES,)),  # that the mover's team wins after each move
    errors=("f4", (MAX_MOVES,)),  # about how far each of those is off
    view=PERSPECTIVE,  # the rest is room to work in
    on=_LIST,
    off=_LIST,
)
ActionValues: TypeAlias = Any
_new_accumulators = on_stack(struct(standing=ACCUMULATOR, lifted=ACCUMULATOR))
_new_path = on_stack(struct(boards=(BOARD, (8,)), tried=("i8", (8,))))


@inline
def _note(tables: Tables, layers: Layers, winner: int, values: ActionValues, index: int) -> None:
    """Keep the network's outputs, unless a team has won. `winner` counts from the observer's team."""
    values.errors[index] = max(layers.logits[ERROR], np.float32(_LEAST_ERROR))
    if winner != NONE:
        for team in range(tables.teams):
            layers.logits[team] = WON * (team == winner)
    values.log_odds[index] = log_odds(layers.logits, tables.teams)
    if winner == NONE and values.log_odds[index] > _SUREST:  # however sure the network is, a win is better
        values.log_odds[index] = _SUREST + 1 - _SUREST / values.log_odds[index]
    if index == 0 or values.log_odds[index] > values.log_odds[values.best]:
        values.best = index
        for team in range(MAX_PLAYERS):
            values.logits[team] = layers.logits[team]


@inner
def evaluate_moves(
    tables: Tables, inputs: Inputs, embedding: Array, head: Head, game: Game, moves: Moves, values: ActionValues
) -> None:
    """Fill `values` for the mover's `moves`. Only the inputs that a move changes are added or taken away."""
    view, on, off, board = values.view, values.on, values.off, game.board
    sums, layers, lifted, after = _new_accumulators(), new_layers(), new_board(), new_board()
    count = list_setting(tables, inputs, game, game.to_move, view, on)
    sum_rows(embedding, on, list_board(tables, inputs, view, board, on, count), sums.standing)
    copy(lifted, board)
    origin = NONE
    for index in range(moves.count):
        move = moves.items[index]
        if move.origin != origin:  # one marble's moves are listed together, and all begin by lifting it
            origin = move.origin
            show_board(tables, view, lifted, board)
            copy(lifted, board)
            lifted.colour_at[origin] = NONE
            ons, offs = list_changes(tables, inputs, view, board, lifted, move.colour, on, off)
            change_rows(embedding, sums.standing, on, ons, off, offs, sums.lifted)
        copy(after, board)
        move_marbles(tables, after, move)
        ons, offs = list_changes(tables, inputs, view, lifted, after, move.colour, on, off)
        ons = list_outlook(tables, inputs, view, game, after, spent_by(game, move), on, ons)
        show_board(tables, view, after, lifted)
        change_rows(embedding, sums.lifted, on, ons, off, offs, layers.sums)
        forward(head, embedding.shape[1], tables.teams, layers)
        _note(tables, layers, NONE if marbles_to_go(tables, after, game.to_move) else 0, values, index)


@inline
def list_standing(tables: Tables, inputs: Inputs, game: Game, seat: int, values: ActionValues) -> int:
    """Write to `values.on` a seat's active inputs for the board as it stands. Returns their number."""
    board = new_board()
    copy(board, game.board)
    if game.to_move != seat:
        end_seven(board)  # the rest of another's seven is no card of its own
    return list_afterstate(tables, inputs, game, seat, board, 0, values.view, values.on)


@inner
def evaluate_standing(
    tables: Tables, inputs: Inputs, embedding: Array, head: Head, game: Game, values: ActionValues
) -> None:
    """For seat 0 while another is to move, or after the end."""
    layers = new_layers()
    sum_rows(embedding, values.on, list_standing(tables, inputs, game, 0, values), layers.sums)
    forward(head, embedding.shape[1], tables.teams, layers)
    winner = NONE
    for team in range(tables.teams):
        if marbles_to_go(tables, game.board, team) == 0:
            winner = team
    _note(tables, layers, winner, values, 0)


@inner
def _is_within(tables: Tables, board: Board, seat: int, steps: int) -> bool:
    """False only if the seat's team needs more steps to fill its homes. A bump or the centre can fetch a marble."""
    for colour in range(tables.team_of[seat], tables.players, tables.teams):
        for slot in range(tables.marbles):
            spot = board.spots[colour, slot]
            fetched = spot > tables.last_spot or (tables.bumps and 0 < spot < tables.track)
            steps -= tables.last_spot - slot - (tables.track if fetched else spot)
    return steps >= 0


@inner
def can_go_on_to_win(tables: Tables, board: Board, seat: int) -> bool:
    """A depth-first search through the rest of a seven."""
    path, parts = _new_path(), new_plain_moves()
    copy(path.boards[0], board)
    depth = path.tried[0] = 0
    while depth >= 0:
        here, there = path.boards[depth], path.boards[depth + 1]
        parts.count = 0
        if here.steps_left and _is_within(tables, here, seat, here.steps_left):
            list_moves(tables, here, seat, 0, parts)
        if path.tried[depth] >= parts.count:
            depth -= 1
            continue
        copy(there, here)
        move_marbles(tables, there, parts.items[path.tried[depth]])
        if there.steps_left == 0 and marbles_to_go(tables, there, seat) == 0:
            return True
        path.tried[depth] += 1
        depth += 1
        path.tried[depth] = 0
    return False


@inner
def prefer_wins(tables: Tables, game: Game, moves: Moves, values: ActionValues) -> None:
    """After `evaluate_moves`: a part of a seven that can go on to win in this turn is as good as won, and the best."""
    if not _is_within(tables, game.board, game.to_move, game.board.steps_left or 7):
        return
    after = new_board()
    for index in range(moves.count):
        if moves.items[index].kind == PART:
            copy(after, game.board)
            move_marbles(tables, after, moves.items[index])
            if can_go_on_to_win(tables, after, game.to_move):
                values.log_odds[index] = WON - 1 + values.log_odds[index] / (4 * WON)  # in the network's order
    for index in range(moves.count):
        if values.log_odds[index] > values.log_odds[values.best]:
            values.best = index
