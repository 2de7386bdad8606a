"""Judging moves: make each on a copy, and ask the network for every team's chance from what the mover then knows."""

from typing import Any, TypeAlias

from marbles_envs.engine.board import marbles_to_go
from marbles_envs.engine.intrinsics import copy, on_stack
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
from marbles_envs.util.compiling import inline, inner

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
from .sight import SIGHT, new_list

WON = 30.0  # the log odds of a move that wins
# For each move, the log odds that the mover's team wins after it. For the best, every team's logit, the mover's first.
VERDICT = struct(
    best="i8",
    scores=("f4", (MAX_MOVES,)),
    logits=("f4", (MAX_PLAYERS,)),
    sight=SIGHT,
)
new_verdict = on_stack(VERDICT)
Verdict: TypeAlias = Any
_new_base = on_stack(struct(units=("i2", (MAX_WIDTH,))))


@inline
def _note(tables: Tables, layers: Layers, winner: int, verdict: Verdict, index: int) -> None:
    """Keep the network's judgement, unless a team has won. `winner` counts from the observer's team."""
    if winner != NONE:
        for team in range(tables.teams):
            layers.logits[team] = WON * (team == winner)
    verdict.scores[index] = log_odds(layers.logits, tables.teams)
    if index == 0 or verdict.scores[index] > verdict.scores[verdict.best]:
        verdict.best = index
        for team in range(MAX_PLAYERS):
            verdict.logits[team] = layers.logits[team]


@inner
def judge_moves(
    tables: Tables, inputs: Inputs, rows: Array, head: Head, game: Game, moves: Moves, verdict: Verdict, on: Array
) -> int:
    """Fill `verdict` for the mover. Returns how many inputs the setting has; they are left at the start of `on`."""
    sight, board, after = verdict.sight, game.board, new_board()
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
        _note(tables, layers, NONE if marbles_to_go(tables, after, game.to_move) else 0, verdict, index)
    show_board(tables, sight, lifted, board)
    return setting


@inline
def list_after(tables: Tables, inputs: Inputs, game: Game, move: Any, verdict: Verdict, on: Array, count: int) -> int:
    """Add the inputs of the board and the hand after one of the moves that were judged."""
    after = new_board()
    copy(after, game.board)
    move_marbles(tables, after, move)
    show_board(tables, verdict.sight, game.board, after)
    count = list_board(tables, inputs, verdict.sight, after, on, count)
    count = list_hand(tables, inputs, verdict.sight, game, after, spent_by(game, move), on, count)
    show_board(tables, verdict.sight, after, game.board)
    return count


@inner
def judge_standing(
    tables: Tables, inputs: Inputs, rows: Array, head: Head, game: Game, verdict: Verdict, on: Array
) -> None:
    """For seat 0 while another is to move, as if it had just moved itself."""
    layers = new_layers()
    game.board.steps_left = 0  # the rest of another's 7 is no card of its own
    count = list_setting(tables, inputs, game, 0, verdict.sight, on, 0)
    count = list_board(tables, inputs, verdict.sight, game.board, on, count)
    count = list_hand(tables, inputs, verdict.sight, game, game.board, 0, on, count)
    sum_rows(rows, on, count, layers.first)
    forward(head, rows.shape[1], tables.teams, layers)
    winner = NONE
    for team in range(tables.teams):
        if marbles_to_go(tables, game.board, team) == 0:
            winner = team
    _note(tables, layers, winner, verdict, 0)
