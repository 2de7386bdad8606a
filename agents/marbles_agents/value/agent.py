"""A master as an agent. It plays in kernels, and never imports torch."""

import os

import numpy as np

from marbles_envs import Rules, load_rules
from marbles_envs.compiler import kernel
from marbles_envs.engine.course import list_legal
from marbles_envs.engine.encoding import decode, offers_only
from marbles_envs.engine.structs import MOVES, NONE, Array, new_game
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import checked_observations
from marbles_envs.layout import layout_for
from marbles_envs.rules import RulesLike
from marbles_envs.util.errors import blame
from marbles_envs.util.threads import scratch

from ..agent import ValuedAgent, mismatch
from .evaluating import ACTION_VALUES, evaluate_moves, evaluate_standing, prefer_wins
from .features import inputs_for
from .mixture import Mixture
from .network import softmax
from .storing import KIND, check_fit, read_master
from .weights import Weights

# About how far its log odds for two moves must differ before the better is right e times as often as the other.
TEMPERATURE = 0.04
_NO_MASKS = np.zeros((0, 0), np.int8)
_NOT_WANTED = np.zeros((0, 0), np.float32)


@kernel
def _evaluate_observations(
    table_array: Array,
    input_array: Array,
    embedding: Array,
    head_array: Array,
    observations: Array,
    masks: Array,
    actions: Array,
    chances: Array,
    log_odds: Array,
    room: Array,
    value_array: Array,
) -> int:
    """Fill `actions`, and `chances` and `log_odds` if they have rows. Without `masks`, every legal action is allowed.

    Returns the first row that is no observation or whose mask offers an illegal action, or NONE.
    """
    tables, inputs, head = table_array[0], input_array[0], head_array[0]
    game, moves, values = new_game(), room[0], value_array[0]
    for row in range(len(observations)):
        if not decode(tables, observations[row], game):
            return row
        moves.count = 0
        if game.to_move == 0:
            list_legal(tables, game, moves)
        if len(masks) and not offers_only(moves, masks[row]):
            return row
        if moves.count > 1 or (moves.count and len(chances) + len(log_odds)):
            evaluate_moves(tables, inputs, embedding, head, game, moves, values)
            prefer_wins(tables, game, moves, values)
        elif len(chances):
            evaluate_standing(tables, inputs, embedding, head, game, values)
        best = NONE
        for index in range(moves.count):
            action = moves.items[index].action
            if len(log_odds):
                log_odds[row, action] = values.log_odds[index]
            if len(masks) == 0 or masks[row, action]:
                if best == NONE or values.log_odds[index] > values.log_odds[best]:
                    best = index
        actions[row] = NONE if best == NONE else moves.items[best].action
        if len(chances):
            softmax(values.logits, tables.teams, chances[row])
    return NONE


class Master(ValuedAgent):
    """Plays the move after which its network gives its team the best chance. `mixture` is what it was trained under."""

    kind = KIND
    repeatable = True

    def __init__(self, name: str, rules: Rules, weights: Weights, mixture: Mixture | None = None) -> None:
        super().__init__(name, rules)
        self.mixture = mixture or Mixture(rules)
        self.weights = weights

    @property
    def compiled(self) -> tuple[Array, Array, Array, Array]:
        weights = self.weights
        return tables_for(self.rules), inputs_for(self.rules, weights.groups), weights.embedding, weights.head

    def _evaluate(self, observations: Array, masks: Array, chances: Array, log_odds: Array) -> Array:
        actions = np.empty(len(observations), np.int64)
        room = scratch(MOVES), scratch(ACTION_VALUES)
        row = _evaluate_observations(*self.compiled, observations, masks, actions, chances, log_odds, *room)
        if row != NONE:
            raise mismatch(self.rules, row)
        return actions

    def choose(self, observations: Array, masks: Array) -> Array:
        return self._evaluate(observations, masks, _NOT_WANTED, _NOT_WANTED)

    def win_chances(self, observations: Array) -> Array:
        """For a mover, after its best move; for any other seat, as the game stands."""
        observations = checked_observations(self.rules, observations)
        chances = np.empty((len(observations), self.rules.teams), np.float32)
        self._evaluate(observations, _NO_MASKS, chances, _NOT_WANTED)
        return chances

    def log_odds(self, observations: Array) -> Array:
        """float32[rows, actions]: that the observer's team wins after each action; -inf for an illegal one."""
        observations = checked_observations(self.rules, observations)
        log_odds = np.full((len(observations), layout_for(self.rules).actions), -np.inf, np.float32)
        self._evaluate(observations, _NO_MASKS, _NOT_WANTED, log_odds)
        return log_odds

    def action_values(self, observations: Array) -> Array:
        log_odds = self.log_odds(observations)
        legal = log_odds > -np.inf
        values = np.full_like(log_odds, np.nan)
        values[legal] = (1 + np.tanh(log_odds[legal] / 2)) / 2
        return values

    def action_chances(self, observations: Array) -> Array:
        log_odds = self.log_odds(observations)
        legal = np.isfinite(log_odds)
        behind = np.where(legal, log_odds - log_odds.max(axis=1, keepdims=True, initial=-1e3), 0)
        weights = np.exp(np.maximum(behind / TEMPERATURE, -60)) * legal
        return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)


def load_master(path: str | os.PathLike[str], rules: RulesLike) -> Master:
    """The master in a file or a run's folder."""
    file = read_master(path)
    rules = load_rules(rules)
    name = os.fspath(path)
    with blame(path):
        check_fit(name, file.mixture, rules)
    return Master(name, rules, file.weights, file.mixture)
