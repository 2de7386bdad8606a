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
from marbles_envs.engine.structs import MOVES, NONE, Array, new_board, new_game
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import checked_observations, refuse_row
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed
from marbles_envs.util.threads import scratch

from .evaluating import ACTION_VALUES, can_go_on_to_win, list_standing
from .features import FIRST_GROUPS, GROUPS, inputs_for
from .features.listing import list_afterstate, spent_by


class MoveInputs(NamedTuple):
    """The legal moves of a batch in one list. A player who is not to move has one entry, for the board as it stands."""

    inputs: Array  # int32[moves, the most that any has], the numbers of the inputs that are on, padded with -1
    owners: Array  # int64[moves], the row that each move belongs to, ascending
    actions: Array  # int64[moves], each move's action number; -1 for a player who is not to move
    wins: Array  # bool[moves]: the team wins by it, or can by the rest of its seven. The network is never asked that


@kernel
def _list_all(
    table_array: Array,
    input_array: Array,
    observations: Array,
    with_moves: bool,
    room: Array,
    value_array: Array,
    listed: Array,
    facts: Array,
) -> tuple[int, int]:
    """Returns the shape that `listed` needs, and fills it and `facts` if they have rows. Or -1 - row for a bad row."""
    tables, inputs, moves, work = table_array[0], input_array[0], room[0], value_array[0]
    game, after = new_game(), new_board()
    written = widest = 0
    for row in range(len(observations)):
        if not decode(tables, observations[row], game):
            return -1 - row, 0
        moves.count = 0
        if game.to_move == 0 and with_moves:
            list_legal(tables, game, moves)
        for index in range(max(moves.count, 1)):
            copy(after, game.board)
            if moves.count:
                move_marbles(tables, after, moves.items[index])
                spent = spent_by(game, moves.items[index])
                count = list_afterstate(tables, inputs, game, 0, after, spent, work.view, work.on)
            else:
                count = list_standing(tables, inputs, game, 0, work)
            if len(listed):
                for entry in range(count):
                    listed[written, entry] = work.on[entry]
                facts[0, written] = row
                facts[1, written] = moves.items[index].action if moves.count else NONE
                facts[2, written] = marbles_to_go(tables, after, 0) == 0 or (
                    moves.count > 0 and can_go_on_to_win(tables, after, 0)
                )
            written += 1
            widest = max(widest, count)
    return written, widest


def move_inputs(
    observations: Array, rules: RulesLike, groups: Sequence[str] = FIRST_GROUPS, with_moves: bool = True
) -> MoveInputs:
    """The inputs for float32[rows, observation]. `groups` are those that the network reads; an export names them.

    Without `with_moves`, a mover too has one entry.
    """
    rules = load_rules(rules)
    known = tuple(typed.word(group, "group of inputs", GROUPS) for group in typed.listed(groups, "groups", len(GROUPS)))
    given = tables_for(rules), inputs_for(rules, known), checked_observations(rules, observations), bool(with_moves)
    room = scratch(MOVES), scratch(ACTION_VALUES)
    shape = _list_all(*given, *room, np.zeros((0, 0), np.int32), np.zeros((3, 0), np.int64))
    if shape[0] < 0:
        refuse_row(rules, -1 - shape[0])
    inputs = np.full(shape, NONE, np.int32)
    facts = np.empty((3, len(inputs)), np.int64)
    _list_all(*given, *room, inputs, facts)
    return MoveInputs(inputs, facts[0], facts[1], facts[2] != 0)
