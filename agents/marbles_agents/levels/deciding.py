"""A whole turn of a master or of a level without search, and the chance after each turn, in one call of a kernel."""

from struct import Struct
from typing import Any, NamedTuple

import numpy as np

from marbles_envs.compiler import inline, inner, kernel
from marbles_envs.compiler.intrinsics import copy
from marbles_envs.engine.course import find_move, list_legal, make_move
from marbles_envs.engine.encoding import decode, encode, encode_mask
from marbles_envs.engine.moves.listing import move_marbles
from marbles_envs.engine.structs import MAX_MOVES, MAX_OBSERVATION, NONE, Array, Game, Tables, new_board, struct
from marbles_envs.position.expansion import PARTS, ROOT, row_after
from marbles_envs.position.turns import WholeTurns
from marbles_envs.util.threads import scratch

from ..scripted.distance import Distances, distances_for
from ..search.dealing import observation_key
from ..search.race import TURN, chance_of
from ..search.turns import WORK, Network, Work, evaluate, play_parts
from .noisy import noisy_action

ONLY_SCORE = -1.0  # in place of a temperature
DIGITS = 4  # of a score
_SCALE = 10**DIGITS
_MOST_GLANCES = 128  # at sevens, in all the ways that the position may be beyond the first
DECISION = struct(
    turn=TURN,  # the rest is room to work in
    means=("f4", (MAX_MOVES,)),
    observation=("f4", (MAX_OBSERVATION,)),
    mask=("i1", (2**16,)),
)
_ACTIONS_AND_PARTS = Struct(f"{PARTS}ib")  # how a DECISION begins


class Decision(NamedTuple):
    row: int  # among the whole turns
    actions: list[int]
    scores: list[Any]  # the chance that the mover's team wins after each turn, or None where that is not known


def decide_turn(
    network: tuple[Array, Array, Array, Array],
    state: Array,
    turns: WholeTurns,
    offered: Array,
    temperature: float,
    seed: int,
) -> Decision:
    """For the GAME[ways] `state` that a position may be, and its `turns`, of which bool[turns] are `offered`."""
    scores, decisions = np.empty(len(offered)), scratch(DECISION)
    arrays = *network, distances_for(turns.rules), state, *turns.tree, offered, scores, scratch(WORK), decisions
    row = decide(*arrays, temperature, np.uint64(seed))
    *actions, parts = _ACTIONS_AND_PARTS.unpack_from(decisions.view(np.uint8).data)
    return Decision(row, actions[:parts], scores.tolist())


@inner
def _score_splits(
    network: Network, work: Work, game: Game, nodes: Array, paths: Array, scores: Array, known: int
) -> None:
    """Take the log odds of each turn of several parts into its mean with `known` others, board by board."""
    index = ROOT + 1
    while index < len(nodes):
        first, row, work.moves.count = index, NONE, 0
        while index < len(nodes) and nodes[index].parent == nodes[first].parent:
            if nodes[index].row != NONE:
                copy(work.moves.items[work.moves.count], nodes[index].move)
                row = nodes[index].row
                work.moves.count += 1
            index += 1
        if row == NONE or paths[row].parts == 1:
            continue
        copy(work.game, game)
        for part in range(paths[row].parts - 1):
            make_move(network[0], work.game, nodes[paths[row].nodes[part]].move)
        evaluate(network, work)
        place = 0
        for node in range(first, index):
            if nodes[node].row != NONE:
                before = scores[nodes[node].row] if known else 0.0
                scores[nodes[node].row] = before + (work.values.log_odds[place] - before) / (known + 1)
                place += 1


@inner
def observe_after(tables: Tables, work: Work, game: Game, turn: Any, observation: Array) -> None:
    """The mover's observation after the parts of `turn` so far. Leaves its moves in `work`."""
    copy(work.game, game)
    play_parts(tables, work, turn, turn.parts)
    encode(tables, work.game, game.to_move, observation)


@inner
def _look(tables: Tables, work: Work, game: Game, decision: Any) -> None:
    """Make `work` what an agent would decode from that observation, so that its choice is the very same."""
    observe_after(tables, work, game, decision.turn, decision.observation[: tables.at.hands])
    decode(tables, decision.observation[: tables.at.hands], work.game)
    list_legal(tables, work.game, work.moves)


@inner
def _pick(tables: Tables, distances: Distances, work: Work, decision: Any, temperature: float, seed: Any) -> int:
    """Among the moves of `work` that the decision's mask allows, by its means."""
    for index in range(work.moves.count):
        work.values.log_odds[index] = decision.means[index]
    key = observation_key(tables, decision.observation[: tables.at.hands], seed)
    return noisy_action(tables, distances, work, decision.mask[: tables.actions], key, temperature)


@inner
def _weigh(network: Network, work: Work, games: Array, decision: Any) -> None:
    """Set the mean log odds of each next move, over the ways that the position may be. `work` is left in the first."""
    for known in range(len(games)):
        _look(network[0], work, games[len(games) - 1 - known], decision)
        evaluate(network, work)
        for index in range(work.moves.count):
            before = decision.means[index] if known else np.float32(0)
            decision.means[index] = before + (work.values.log_odds[index] - before) / np.float32(known + 1)


@inline
def _play(
    network: Network, distances: Distances, work: Work, games: Array, decision: Any, temperature: float, seed: Any
) -> None:
    """Part by part, once the first has been weighed."""
    tables, turn, after = network[0], decision.turn, new_board()
    while True:
        encode_mask(work.moves, True, decision.mask[: tables.actions])
        turn.actions[turn.parts] = action = _pick(tables, distances, work, decision, temperature, seed)
        turn.parts += 1
        copy(after, work.game.board)
        move_marbles(tables, after, work.moves.items[find_move(work.moves, action)])
        if not after.steps_left:
            return
        _weigh(network, work, games, decision)


@inline
def _offer_first_parts(work: Work, nodes: Array, paths: Array, offered: Array, scores: Array, decision: Any) -> None:
    """Allow each move that begins an offered turn, and let it be worth as much as the best of those."""
    for row in range(len(paths)):
        if offered[row]:
            action = nodes[paths[row].nodes[0]].move.action
            index = find_move(work.moves, action)
            decision.means[index] = max(decision.means[index], scores[row]) if decision.mask[action] else scores[row]
            decision.mask[action] = 1


@inner
def spell(nodes: Array, path: Any, turn: Any) -> None:
    """Give a TURN the card and the actions of a PATH."""
    turn.parts, turn.card = path.parts, nodes[path.end].move.card
    for part in range(path.parts):
        turn.actions[part] = nodes[path.nodes[part]].move.action


@kernel
def decide(
    table_array: Array,
    input_array: Array,
    embedding: Array,
    head_array: Array,
    distance_array: Array,
    games: Array,
    nodes: Array,
    paths: Array,
    slots: Array,
    offered: Array,
    scores: Array,
    room: Array,
    decisions: Array,
    temperature: float,
    seed: Any,
) -> int:
    """Fill `scores`. Unless `temperature` is ONLY_SCORE, also the decision's turn, and return its row.

    That is the level's own turn if it is offered. If not, the level chooses again by the scores of those that are.
    """
    tables, distances, work, decision = table_array[0], distance_array[0], room[0], decisions[0]
    network = tables, input_array[0], embedding, head_array[0]
    for way in range(min(len(games), 1 + _MOST_GLANCES // len(paths))):
        _score_splits(network, work, games[way], nodes, paths, scores, way)
    chosen, turn = NONE, decision.turn
    turn.parts = 0
    _weigh(network, work, games, decision)
    for row in range(len(paths)):
        if paths[row].parts == 1:
            scores[row] = decision.means[find_move(work.moves, nodes[paths[row].end].move.action)]
    if temperature != ONLY_SCORE:
        _play(network, distances, work, games, decision, temperature, seed)
        chosen = row_after(tables, games[0], nodes, slots, turn.actions[: turn.parts], work.moves)
    if chosen != NONE and not offered[chosen]:
        chosen, turn.parts = NONE, 0
        _look(tables, work, games[0], decision)
        encode_mask(work.moves, False, decision.mask[: tables.actions])
        _offer_first_parts(work, nodes, paths, offered, scores, decision)
        action = _pick(tables, distances, work, decision, temperature, seed)
        for row in range(len(paths)):
            if offered[row] and nodes[paths[row].nodes[0]].move.action == action:
                chosen = row if chosen == NONE or scores[row] > scores[chosen] else chosen
        spell(nodes, paths[chosen], turn)
    for row in range(len(paths)):
        scores[row] = int(chance_of(scores[row]) * _SCALE + 0.5) / _SCALE
    return chosen
