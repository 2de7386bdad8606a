"""Whole lines of play in one kernel, with the master in every seat. Each seat chooses from its own view alone."""

from marbles_envs.compiler import kernel
from marbles_envs.compiler.intrinsics import copy, on_stack
from marbles_envs.engine.course import find_move, list_legal, make_move
from marbles_envs.engine.structs import MAX_PLAYERS, NONE, Array, new_game, new_moves, struct

from .evaluating import evaluate_moves, new_values
from .network import softmax

_new_chances = on_stack(struct(of=("f4", (MAX_PLAYERS,))))


@kernel
def play_lines(
    table_array: Array,
    input_array: Array,
    rows: Array,
    head_array: Array,
    worlds: Array,
    world_of: Array,
    actions: Array,
    laps: int,
    outcomes: Array,
) -> int:
    """For each line: seat 0 takes `actions[line]`, which -1 pads, in `worlds[world_of[line]]`, and play goes on.

    `outcomes[line]` gets team 0's chance when seat 0 is to move again after `laps` laps, as that seat judges it.
    Returns the first line that has an illegal action, or NONE.
    """
    tables, inputs, head = table_array[0], input_array[0], head_array[0]
    game, moves, values = new_game(), new_moves(), new_values()
    chances = _new_chances().of
    for line in range(len(outcomes)):
        copy(game, worlds[world_of[line]])
        last_lap = game.turn + (laps - 1) * tables.players
        given = 0
        while not game.over:
            list_legal(tables, game, moves)
            choice = 0
            if given < actions.shape[1] and actions[line, given] != NONE:
                choice = find_move(moves, actions[line, given])
                given += 1
                if choice == NONE:
                    return line
            else:
                judged = game.to_move == 0 and game.turn > last_lap
                if moves.count > 1 or judged:
                    evaluate_moves(tables, inputs, rows, head, game, moves, values)
                    choice = values.best
                if judged:
                    softmax(values.logits, tables.teams, chances)
                    outcomes[line] = chances[0]
                    break
            make_move(tables, game, moves.items[choice])
        if game.over:
            outcomes[line] = 1 / tables.teams if game.winner == NONE else game.winner == 0
    return NONE
