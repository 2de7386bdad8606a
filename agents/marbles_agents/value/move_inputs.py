"""The inputs that are on after each legal move, as plain arrays, for a network that runs elsewhere."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marbles_envs import load_rules
from marbles_envs.compiler import kernel
from marbles_envs.compiler.intrinsics import copy
from marbles_envs.engine.board import marbles_to_go
from marbles_envs.engine.course import list_legal
from marbles_envs.engine.encoding import decode
from marbles_envs.engine.moves.listing import move_marbles
from marbles_envs.engine.structs import NONE, Array, new_board, new_game, new_moves
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import checked_observations, refuse_row
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed

from .inputs import GROUPS, inputs_for
from .listing import list_board, list_hand, list_setting, show_board, spent_by
from .sight import new_list, new_sight


class MoveInputs(NamedTuple):
    """The legal moves of a batch in one list. A player who is not to move has one entry, for the board as it stands."""

    inputs: Array  # int32[moves, the most that any has], the numbers of the inputs that are on, padded with -1
    owners: Array  # int64[moves], the row that each move belongs to, ascending
    actions: Array  # int64[moves], each move's action number; -1 for a player who is not to move
    wins: Array  # bool[moves]: the team has won after it, which the network is never asked


@kernel
def _list_all(
    table_array: Array, input_array: Array, observations: Array, with_moves: bool, inputs: Array, facts: Array
) -> tuple[int, int]:
    """Returns the shape that `inputs` needs, and fills it and `facts` if they have rows. Or -1 - row for a bad row."""
    tables, own = table_array[0], input_array[0]
    game, moves, after, sight, on = new_game(), new_moves(), new_board(), new_sight(), new_list().rows
    written = widest = 0
    for row in range(len(observations)):
        if not decode(tables, observations[row], game):
            return -1 - row, 0
        moves.count = 0
        if game.to_move != 0:
            game.board.steps_left = 0
        elif with_moves:
            list_legal(tables, game, moves)
        setting = list_setting(tables, own, game, 0, sight, on, 0)
        for index in range(max(moves.count, 1)):
            action, spent = NONE, 0
            copy(after, game.board)
            if moves.count:
                action, spent = moves.items[index].action, spent_by(game, moves.items[index])
                move_marbles(tables, after, moves.items[index])
            show_board(tables, sight, game.board, after)
            count = list_board(tables, own, sight, after, on, setting)
            count = list_hand(tables, own, sight, game, after, spent, on, count)
            show_board(tables, sight, after, game.board)
            if len(inputs):
                for entry in range(count):
                    inputs[written, entry] = on[entry]
                facts[0, written] = row
                facts[1, written] = action
                facts[2, written] = marbles_to_go(tables, after, 0) == 0
            written += 1
            widest = max(widest, count)
    return written, widest


def move_inputs(
    observations: Array, rules: RulesLike, groups: Sequence[str] = tuple(GROUPS), with_moves: bool = True
) -> MoveInputs:
    """The inputs for float32[rows, observation]. `groups` are those that the network reads; an export names them.

    Without `with_moves`, a mover too has one entry.
    """
    rules = load_rules(rules)
    known = tuple(typed.word(group, "group of inputs", GROUPS) for group in typed.listed(groups, "groups", len(GROUPS)))
    given = tables_for(rules), inputs_for(rules, known), checked_observations(rules, observations), bool(with_moves)
    shape = _list_all(*given, np.zeros((0, 0), np.int32), np.zeros((3, 0), np.int64))
    if shape[0] < 0:
        refuse_row(rules, -1 - shape[0])
    inputs = np.full(shape, NONE, np.int32)
    facts = np.empty((3, len(inputs)), np.int64)
    _list_all(*given, inputs, facts)
    return MoveInputs(inputs, facts[0], facts[1], facts[2] != 0)
