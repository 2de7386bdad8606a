"""A master that is made weaker: it sometimes looks only at the race home, and takes a move that is nearly the best."""

from typing import Any

import numpy as np

from marbles_envs import InputError
from marbles_envs.compiler import inline, inner, kernel
from marbles_envs.compiler.elementary import log
from marbles_envs.compiler.intrinsics import copy
from marbles_envs.engine.course import list_legal
from marbles_envs.engine.dealing import GOLDEN, mix
from marbles_envs.engine.encoding import decode, offers_only
from marbles_envs.engine.moves.listing import move_marbles
from marbles_envs.engine.structs import NONE, Array, Board, Tables, new_board
from marbles_envs.games import Games
from marbles_envs.util import typed
from marbles_envs.util.threads import scratch

from ..agent import Agent, Evaluator, mismatch
from ..scripted.distance import Distances, distances_for, turns_to_go
from ..search.dealing import observation_key
from ..search.race import wins
from ..search.turns import WORK, Work, compiled_network, evaluate
from ..shipped.masters import load_shipped_master
from ..value.evaluating import WON

_NOISE = 0.05  # in log odds, at temperature 1
_PER_TURN = 0.05  # about what a turn's lead in the race is worth, in log odds
_INSTINCT = 0.2  # how much of the network's judgement is left in a careless one, so that it can tell cards apart
_SEVEN = 7


class NoisyAgent(Agent):
    """At `temperature` 0 it is `master`. That is the chance of judging by the race alone, and it scales the noise.

    Its errors follow from the observation and the seed, so a choice owes nothing to its batch or its time.
    """

    def __init__(self, name: str, master: Agent, temperature: float, seed: int = 0) -> None:
        super().__init__(name, master.rules)
        if not master.evaluator or master.has_state:
            raise InputError(f"a level needs a master, and {master.name} is none")
        self.master = master
        # The kernel takes a network of its own kind, though it leaves that alone when it is given the values.
        self._in_kernel = master if compiled_network(master) else load_shipped_master("master", self.rules)
        self.temperature = float(temperature)
        self.reseed(seed)

    @property
    def evaluator(self) -> Evaluator | None:
        return self.master.evaluator

    def warm_up(self) -> None:
        self.choose(*Games.new(self.rules, [0]).observe())

    def reseed(self, seed: int) -> None:
        self._seeds = np.array([typed.seed(seed)], np.uint64)

    def choose(self, observations: Array, masks: Array) -> Array:
        actions = np.empty(len(masks), np.int64)
        network: Any = compiled_network(self._in_kernel)
        tables, inputs, embedding, head = network
        arrays = distances_for(self.rules), observations, masks, self._given(observations), self._seeds, scratch(WORK)
        row = choose_noisily(tables, inputs, embedding, head, *arrays, self.temperature, actions)
        if row != NONE:
            raise mismatch(self.rules, row)
        return actions

    def _given(self, observations: Array) -> Array:
        """float[rows, actions]: the log odds by a network that does not run in kernels. Otherwise it has no rows."""
        if self._in_kernel is self.master:
            return np.zeros((0, 0))
        values = self.master.action_values(observations).astype(np.float64, order="C")
        with np.errstate(divide="ignore"):
            return np.clip(np.log(values / (1 - values)), -WON, WON)


@inline
def _uniform(key: int, draw: int) -> float:
    """A number between 0 and 1, both left out."""
    return ((mix(key + GOLDEN * np.uint64(draw)) >> np.uint64(12)) + 0.5) / 2.0**52


@inline
def _lead(tables: Tables, distances: Distances, board: Board) -> float:
    """Team 0's lead in the race, in turns."""
    lead = 0.0
    for colour in range(tables.players):
        weight = 1 / (tables.teams - 1) if tables.team_of[colour] else -1.0
        lead += weight * turns_to_go(tables, distances, board, colour)
    return lead


@inline
def _hurts_team(tables: Tables, distances: Distances, before: Board, after: Board) -> bool:
    """Whether a marble of team 0 has gone to base, or a partner has been set back."""
    for colour in range(tables.players):
        if tables.team_of[colour] == 0:
            knocked = 0
            for slot in range(tables.marbles):
                knocked += int(after.spots[colour, slot] == 0) - int(before.spots[colour, slot] == 0)
            setback = turns_to_go(tables, distances, after, colour) - turns_to_go(tables, distances, before, colour)
            if knocked > 0 or (colour > 0 and setback > 0):
                return True
    return False


@inner
def noisy_action(tables: Tables, distances: Distances, work: Work, mask: Array, key: int, temperature: float) -> int:
    """Among the evaluated moves of `work` that `mask` allows; NONE if there is none. It takes any win.

    Only the network's own choice may hurt the team or split a seven, whose other parts might. It finishes every seven.
    """
    board, moves, log_odds, after = work.game.board, work.moves, work.values.log_odds, new_board()
    best = NONE
    for index in range(moves.count):
        if mask[moves.items[index].action] and (best == NONE or log_odds[index] > log_odds[best]):
            best = index
    if best == NONE:
        return NONE
    choice, highest = best, -np.inf
    careless = _uniform(key, 0) < temperature
    for index in range(0 if board.steps_left or wins(log_odds[best]) else moves.count):
        move = moves.items[index]
        copy(after, board)
        move_marbles(tables, after, move)
        if index != best and (
            after.steps_left or not mask[move.action] or _hurts_team(tables, distances, board, after)
        ):
            continue
        score = np.float64(log_odds[index])
        if careless:  # the rest of a seven is worth about a turn
            score = _INSTINCT * score + _PER_TURN * (_lead(tables, distances, after) + after.steps_left / _SEVEN)
        score -= _NOISE * temperature * log(-log(_uniform(key, 1 + index)))  # Gumbel's noise
        if score > highest:
            choice, highest = index, score
    return moves.items[choice].action


@kernel
def choose_noisily(
    table_array: Array,
    input_array: Array,
    embedding: Array,
    head_array: Array,
    distance_array: Array,
    observations: Array,
    masks: Array,
    given: Array,
    seeds: Array,
    room: Array,
    temperature: float,
    actions: Array,
) -> int:
    """Returns the first row that is no observation or whose mask offers an illegal action, or NONE."""
    tables, work = table_array[0], room[0]
    for row in range(len(observations)):
        if not decode(tables, observations[row], work.game):
            return row
        work.moves.count = 0
        if work.game.to_move == 0:
            list_legal(tables, work.game, work.moves)
        if not offers_only(work.moves, masks[row]):
            return row
        if len(given):
            for index in range(work.moves.count):
                work.values.log_odds[index] = given[row, work.moves.items[index].action]
        elif work.moves.count > 1:
            evaluate((tables, input_array[0], embedding, head_array[0]), work)
        key = observation_key(tables, observations[row], seeds[0])
        actions[row] = noisy_action(tables, distance_array[0], work, masks[row], key, temperature)
    return NONE
