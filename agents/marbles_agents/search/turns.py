"""The whole turns of seat 0 that a search chooses among, each with what a network makes of it at a glance."""

from typing import Any, TypeAlias

import numpy as np

from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.intrinsics import copy, on_stack
from marbles_envs.engine.course import find_move, list_legal, make_move
from marbles_envs.engine.dealing import mix
from marbles_envs.engine.moves.listing import move_marbles
from marbles_envs.engine.structs import DISCARD, GAME, MOVES, NONE, Array, Board, Move, Tables, new_board, struct

from ..agent import Agent
from ..value.evaluating import ACTION_VALUES, evaluate_moves, prefer_wins
from .race import PARTS, TURN

MOST_LISTED = 128
_BEAM = 3  # unfinished sevens that are followed up, of those with the same number of steps left
_REACH = 5  # and only if they are within this many times their error of the best whole turn
WORK = struct(values=ACTION_VALUES, moves=MOVES, root=GAME, game=GAME)
Work: TypeAlias = Any
Network: TypeAlias = tuple[Tables, Any, Array, Any]  # the tables, inputs, embedding and head
_new_turn = on_stack(TURN)


def compiled_network(agent: Agent) -> tuple[Array, Array, Array, Array] | None:
    """The arrays of the agent's evaluator, if it has one that runs in kernels."""
    return agent.evaluator.compiled if agent.evaluator else None


@inner
def evaluate(network: Network, work: Work) -> None:
    """Fill `work.values` for `work.moves` in `work.game`."""
    tables, inputs, embedding, head = network
    evaluate_moves(tables, inputs, embedding, head, work.game, work.moves, work.values)
    prefer_wins(tables, work.game, work.moves, work.values)


@inner
def play_parts(tables: Tables, work: Work, turn: Any, parts: int) -> None:
    """Make the first `parts` actions of a turn in `work.game`, and list the moves after them."""
    list_legal(tables, work.game, work.moves)
    for part in range(parts):
        make_move(tables, work.game, work.moves.items[find_move(work.moves, turn.actions[part])])
        list_legal(tables, work.game, work.moves)


@inner
def value_turns(network: Network, work: Work, turns: Array, count: int, known: int) -> None:
    """Evaluate `count` turns that are legal in `work.root`. Each keeps the mean with `known` earlier evaluations."""
    for index in range(count):
        turn = turns[index]
        copy(work.game, work.root)
        play_parts(network[0], work, turn, turn.parts - 1)
        copy(work.moves.items[0], work.moves.items[find_move(work.moves, turn.actions[turn.parts - 1])])
        work.moves.count = 1
        evaluate(network, work)
        turn.log_odds += (work.values.log_odds[0] - turn.log_odds) / (known + 1)
        turn.prior_error += (work.values.errors[0] - turn.prior_error) / (known + 1)


@inline
def _outcome_key(tables: Tables, board: Board, move: Move, card: int) -> Any:
    key = mix(np.uint64(board.barred + 1 << 24 | board.fresh << 12 | board.steps_left << 8 | board.centre_locked << 7))
    key += np.uint64(2 * (card + 1) + (move.kind == DISCARD))
    for colour in range(tables.players):
        for slot in range(tables.marbles):
            key = mix(key) + np.uint64(board.spots[colour, slot])
    return key


@inline
def _keep(turns: Array, count: int, turn: Any) -> int:
    """Add a turn whose outcome is new, in place of the worst if there is no room. Returns how many there are then."""
    worst = 0
    for index in range(count):
        if turns[index].key == turn.key:
            return count
        if turns[index].log_odds < turns[worst].log_odds:
            worst = index
    if count < len(turns) or turn.log_odds > turns[worst].log_odds:
        copy(turns[count if count < len(turns) else worst], turn)
    return min(count + 1, len(turns))


@inner
def _extend(network: Network, work: Work, begun: Any, mask: Array, turns: Array, count: int) -> int:
    """Keep each way to go on from a turn that has been begun."""
    tables, turn, after = network[0], _new_turn(), new_board()
    copy(work.game, work.root)
    play_parts(tables, work, begun, begun.parts)
    evaluate(network, work)
    for index in range(work.moves.count):
        move = work.moves.items[index]
        if begun.parts or mask[move.action]:
            copy(after, work.game.board)
            move_marbles(tables, after, move)
            copy(turn, begun)
            turn.actions[begun.parts], turn.parts, turn.steps_left = move.action, begun.parts + 1, after.steps_left
            turn.card = begun.card if begun.parts else move.card
            turn.key = _outcome_key(tables, after, move, turn.card)
            turn.log_odds, turn.prior_error = work.values.log_odds[index], work.values.errors[index]
            count = _keep(turns, count, turn)
    return count


@inline
def _best_with(turns: Array, count: int, steps_left: int) -> int:
    best = NONE
    for index in range(count):
        if turns[index].steps_left == steps_left and (best == NONE or turns[index].log_odds > turns[best].log_odds):
            best = index
    return best


@inner
def list_turns(network: Network, work: Work, mask: Array, turns: Array) -> int:
    """Write the best distinct turns of `work.root` that begin as `mask` allows over zeros. Returns how many.

    A seven can be played in a million ways, so this is a beam search. It goes by the steps that are left, which brings
    all the orders of the same parts together before any of them is followed up.
    """
    begun = _new_turn()
    copy(begun, turns[0])
    count = _extend(network, work, begun, mask, turns, 0)
    for steps_left in range(PARTS - 1, 0, -1):
        for place in range(len(turns)):
            index = _best_with(turns, count, steps_left)
            if index == NONE:
                break
            copy(begun, turns[index])
            count -= 1
            copy(turns[index], turns[count])
            if place < _BEAM:
                whole = _best_with(turns, count, 0)
                if whole == NONE or begun.log_odds + _REACH * begun.prior_error > turns[whole].log_odds:
                    count = _extend(network, work, begun, mask, turns, count)
    return count
