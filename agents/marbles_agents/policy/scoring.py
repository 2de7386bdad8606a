"""What all agents that score moves from features have in common, whatever runs their network."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import checked_observations
from marbles_envs.layout import layout_for

from ..agent import ValuedAgent, best_moves, mismatch, softmax
from ..features import Features, FeatureSet

_CHUNK = 512  # rows at a time, so that a network's activations stay in the cache


class ScoringAgent(ValuedAgent):
    """Plays the move that its network scores highest."""

    def __init__(self, name: str, rules: Rules, feature_set: FeatureSet) -> None:
        super().__init__(name, rules)
        self.feature_set = feature_set

    @property
    def foresight(self) -> bool:
        return self.feature_set.name == "foresight"

    @abstractmethod
    def evaluate(self, features: Features) -> tuple[Array, Array]:
        """(float32[moves] scores, float32[rows, teams] win logits)."""

    def _chunks(self, observations: Array, with_moves: bool = True) -> Iterator[tuple[slice, Features, Array, Array]]:
        observations = checked_observations(self.rules, observations)
        for begin in range(0, len(observations), _CHUNK):
            rows = slice(begin, begin + _CHUNK)
            try:
                features = self.feature_set.describe(observations[rows], self.rules, with_moves)
            except InputError:
                self.feature_set.describe(observations[: rows.stop], self.rules, False)  # to name the batch's own row
                raise
            yield rows, features, *self.evaluate(features)

    def best_actions(self, features: Features) -> Array:
        """For a caller that has the features already, of positions that each have a move."""
        return features.actions[best_moves(self.evaluate(features)[0], features.owners)]

    def choose(self, observations: Array, masks: Array) -> Array:
        actions = np.full(len(observations), NONE)
        for rows, features, scores, _ in self._chunks(observations):
            allowed = masks[rows][features.owners, features.actions] != 0
            owners = features.owners[allowed]
            if np.count_nonzero(masks[rows]) != len(owners):
                legal = np.bincount(owners, minlength=len(features.positions))
                raise mismatch(self.rules, rows.start + int(np.argmax(np.count_nonzero(masks[rows], axis=1) != legal)))
            best = best_moves(scores[allowed], owners)
            actions[rows][owners[best]] = features.actions[allowed][best]
        return actions

    def win_chances(self, observations: Array) -> Array:
        chances = np.empty((len(observations), self.rules.teams), np.float32)
        for rows, _, _, logits in self._chunks(observations, with_moves=False):
            chances[rows] = softmax(logits)
        return chances

    def action_chances(self, observations: Array) -> Array:
        chances = np.zeros((len(observations), layout_for(self.rules).actions), np.float32)
        for rows, features, scores, _ in self._chunks(observations):
            owners = features.owners
            best = best_moves(scores, owners)
            highest = np.zeros(len(features.positions), np.float32)
            highest[owners[best]] = scores[best]
            weights = np.exp(scores - highest[owners])
            chances[rows][owners, features.actions] = weights / np.bincount(owners, weights)[owners]
        return chances
