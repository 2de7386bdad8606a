"""A master as an agent. It plays in kernels, and never imports torch."""

import os

import numpy as np

from marbles_envs import Rules, load_rules
from marbles_envs.compiler import kernel
from marbles_envs.engine.course import list_legal
from marbles_envs.engine.encoding import decode, offers_only
from marbles_envs.engine.structs import NONE, Array, new_game, new_moves
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import checked_observations
from marbles_envs.layout import layout_for
from marbles_envs.rules import RulesLike
from marbles_envs.util.errors import blame

from ..agent import ValuedAgent, mismatch
from .evaluating import evaluate_moves, evaluate_standing, new_values
from .files import check_fit, read_master
from .inputs import inputs_for
from .mixture import Mixture
from .network import softmax
from .weights import Weights

# About how far its log odds for two moves must differ before the better is right e times as often as the other.
DOUBT = 0.04
_NO_MASKS = np.zeros((0, 0), np.int8)
_NO_SCORES = np.zeros((0, 0), np.float32)


@kernel
def _judge_observations(
    table_array: Array,
    input_array: Array,
    rows: Array,
    head_array: Array,
    observations: Array,
    masks: Array,
    actions: Array,
    chances: Array,
    scores: Array,
) -> int:
    """Fill `actions`, and `chances` and `scores` if they have rows. Without `masks`, every legal action is allowed.

    Returns the first row that is no observation or whose mask offers an illegal action, or NONE.
    """
    tables, inputs, head = table_array[0], input_array[0], head_array[0]
    game, moves, values = new_game(), new_moves(), new_values()
    for row in range(len(observations)):
        if not decode(tables, observations[row], game):
            return row
        moves.count = 0
        if game.to_move == 0:
            list_legal(tables, game, moves)
        if len(masks) and not offers_only(moves, masks[row]):
            return row
        if moves.count > 1 or (moves.count and len(chances) + len(scores)):
            evaluate_moves(tables, inputs, rows, head, game, moves, values)
        elif len(chances):
            evaluate_standing(tables, inputs, rows, head, game, values)
        else:
            values.log_odds[0] = 0
        best = NONE
        for index in range(moves.count):
            action = moves.items[index].action
            if len(scores):
                scores[row, action] = values.log_odds[index]
            if len(masks) == 0 or masks[row, action]:
                if best == NONE or values.log_odds[index] > values.log_odds[best]:
                    best = index
        actions[row] = NONE if best == NONE else moves.items[best].action
        if len(chances):
            softmax(values.logits, tables.teams, chances[row])
    return NONE


def chances_of_being_best(log_odds: Array) -> Array:
    legal = np.isfinite(log_odds)
    behind = np.where(legal, log_odds - log_odds.max(axis=1, keepdims=True, initial=-1e3), 0)
    weights = np.exp(np.maximum(behind / DOUBT, -60)) * legal
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)


class Master(ValuedAgent):
    """Plays the move after which its network gives its team the best chance."""

    def __init__(self, name: str, rules: Rules, weights: Weights, mixture: Mixture | None = None) -> None:
        super().__init__(name, rules)
        self.mixture = mixture or Mixture(rules)  # what it was trained under
        self.weights = weights

    @property
    def compiled(self) -> tuple[Array, Array, Array, Array]:
        weights = self.weights
        return tables_for(self.rules), inputs_for(self.rules, weights.groups), weights.rows, weights.head

    def _judge(self, observations: Array, masks: Array, chances: Array, scores: Array) -> Array:
        actions = np.empty(len(observations), np.int64)
        row = _judge_observations(*self.compiled, observations, masks, actions, chances, scores)
        if row != NONE:
            raise mismatch(self.rules, row)
        return actions

    def choose(self, observations: Array, masks: Array) -> Array:
        return self._judge(observations, masks, _NO_SCORES, _NO_SCORES)

    def win_chances(self, observations: Array) -> Array:
        """For a mover, after its best move."""
        observations = checked_observations(self.rules, observations)
        chances = np.empty((len(observations), self.rules.teams), np.float32)
        self._judge(observations, _NO_MASKS, chances, _NO_SCORES)
        return chances

    def log_odds(self, observations: Array) -> Array:
        """float32[rows, actions]: that the observer's team wins after each action; -inf for an illegal one."""
        observations = checked_observations(self.rules, observations)
        scores = np.full((len(observations), layout_for(self.rules).actions), -np.inf, np.float32)
        self._judge(observations, _NO_MASKS, _NO_SCORES, scores)
        return scores

    def action_values(self, observations: Array) -> Array:
        log_odds = self.log_odds(observations)
        return np.where(np.isfinite(log_odds), (1 + np.tanh(log_odds / 2)) / 2, np.nan).astype(np.float32)

    def action_chances(self, observations: Array) -> Array:
        return chances_of_being_best(self.log_odds(observations))


def load_master(path: str | os.PathLike[str], rules: RulesLike) -> Master:
    """The master in a file or a run's folder."""
    file = read_master(path)
    rules = load_rules(rules)
    name = os.fspath(path)
    with blame(path):
        check_fit(name, file.mixture, rules)
    return Master(name, rules, file.weights, file.mixture)
