"""Judging moves: make each on a copy, and ask the network for every team's chance from what the mover then knows."""

from typing import Any, TypeAlias

from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.intrinsics import copy, on_stack
from marbles_envs.engine.board import marbles_to_go
from marbles_envs.engine.moves.listing import move_marbles
from marbles_envs.engine.structs import (
    MAX_MOVES,
    MAX_PLAYERS,
    NONE,
    Array,
    Game,
    Moves,
    Tables,
    new_board,
    struct,
)

from .inputs import Inputs
from .listing import (
    list_board,
    list_changes,
    list_hand,
    list_setting,
    show_board,
    spent_by,
)
from .network import MAX_WIDTH, Head, Layers, change_rows, forward, log_odds, new_layers, sum_rows
from .sight import MOST_ON, SIGHT, new_list

WON = 30.0  # the log odds of a move that wins
# For each move, the log odds that the mover's team wins after it. For the best, every team's logit, the mover's first.
ACTION_VALUES = struct(
    best="i8",
    log_odds=("f4", (MAX_MOVES,)),
    logits=("f4", (MAX_PLAYERS,)),
    errors=("f4", (MAX_MOVES,)),
    sight=SIGHT,
    on=("u2", (MOST_ON,)),
)
new_values = on_stack(ACTION_VALUES)
ActionValues: TypeAlias = Any
_new_base = on_stack(struct(units=("i2", (MAX_WIDTH,))))


@inline
def _note(tables: Tables, layers: Layers, winner: int, values: ActionValues, index: int) -> None:
    """Keep the network's judgement, unless a team has won. `winner` counts from the observer's team."""
    if winner != NONE:
        for team in range(tables.teams):
            layers.logits[team] = WON * (team == winner)
    values.log_odds[index] = log_odds(layers.logits, tables.teams)
    values.errors[index] = 0.06
    if index == 0 or values.log_odds[index] > values.log_odds[values.best]:
        values.best = index
        for team in range(MAX_PLAYERS):
            values.logits[team] = layers.logits[team]


@inner
def evaluate_moves(
    tables: Tables, inputs: Inputs, rows: Array, head: Head, game: Game, moves: Moves, values: ActionValues
) -> int:
    """Fill `values` for the mover. Returns how many inputs the setting has; they are left at the start of `on`."""
    on = values.on
    sight, board, after = values.sight, game.board, new_board()
    whole, base, layers = _new_base().units, _new_base().units, new_layers()
    added, removed = new_list().rows, new_list().rows
    setting = list_setting(tables, inputs, game, game.to_move, sight, on, 0)
    sum_rows(rows, on, list_board(tables, inputs, sight, board, on, setting), whole)
    lifted, in_hand = new_board(), NONE
    copy(lifted, board)
    for index in range(moves.count):
        move = moves.items[index]
        if move.origin != in_hand:  # one marble's moves are listed together, and all begin by lifting it
            in_hand = move.origin
            show_board(tables, sight, lifted, board)
            copy(lifted, board)
            lifted.colour_at[in_hand] = NONE
            added_count, removed_count = list_changes(tables, inputs, sight, board, lifted, move.colour, added, removed)
            change_rows(rows, whole, added, added_count, removed, removed_count, base)
        copy(after, board)
        move_marbles(tables, after, move)
        added_count, removed_count = list_changes(tables, inputs, sight, lifted, after, move.colour, added, removed)
        added_count = list_hand(tables, inputs, sight, game, after, spent_by(game, move), added, added_count)
        show_board(tables, sight, after, lifted)
        change_rows(rows, base, added, added_count, removed, removed_count, layers.first)
        forward(head, rows.shape[1], tables.teams, layers)
        _note(tables, layers, NONE if marbles_to_go(tables, after, game.to_move) else 0, values, index)
    show_board(tables, sight, lifted, board)
    return setting


@inline
def list_after(
    tables: Tables, inputs: Inputs, game: Game, move: Any, values: ActionValues, on: Array, count: int
) -> int:
    """Add the inputs of the board and the hand after one of the moves that were judged."""
    after = new_board()
    copy(after, game.board)
    move_marbles(tables, after, move)
    show_board(tables, values.sight, game.board, after)
    count = list_board(tables, inputs, values.sight, after, on, count)
    count = list_hand(tables, inputs, values.sight, game, after, spent_by(game, move), on, count)
    show_board(tables, values.sight, after, game.board)
    return count


@inner
def evaluate_standing(
    tables: Tables, inputs: Inputs, rows: Array, head: Head, game: Game, values: ActionValues
) -> None:
    """For seat 0 while another is to move, as if it had just moved itself."""
    layers, on = new_layers(), values.on
    game.board.steps_left = 0  # the rest of another's 7 is no card of its own
    count = list_setting(tables, inputs, game, 0, values.sight, on, 0)
    count = list_board(tables, inputs, values.sight, game.board, on, count)
    count = list_hand(tables, inputs, values.sight, game, game.board, 0, on, count)
    sum_rows(rows, on, count, layers.first)
    forward(head, rows.shape[1], tables.teams, layers)
    winner = NONE
    for team in range(tables.teams):
        if marbles_to_go(tables, game.board, team) == 0:
            winner = team
    _note(tables, layers, winner, values, 0)


@inner
def prefer_wins(tables: Tables, game: Game, moves: Moves, values: ActionValues) -> None:
    """After `evaluate_moves`: a part of a seven that can go on to win in this turn gets WON, and is the best."""
