"""What all agents that score moves from features have in common, whatever runs their network."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.events import Event
from marbles_envs.games import checked_observations
from marbles_envs.history import history_of
from marbles_envs.layout import layout_for

from ..agent import ValuedAgent, best_moves, mismatch, softmax
from ..features import Features, FeatureSet

_CHUNK = 512  # rows at a time, so that a network's activations stay in the cache


class ScoringAgent(ValuedAgent):
    """Plays the move that its network scores highest.

    One that reads a history takes it from an observation's "history", or else has a state and is told the turns. With
    neither, it plays as if the game had begun from this position.
    """

    repeatable = True

    def __init__(self, name: str, rules: Rules, feature_set: FeatureSet) -> None:
        super().__init__(name, rules)
        self.feature_set = feature_set
        self.trained = rules  # its file's, if it came from one
        self._seat = 0
        self._events: list[Event] = []
        self._histories: Array | None = None  # of the rows that it is being asked about

    @property
    def history_turns(self) -> int:
        return self.feature_set.history

    @property
    def begin(self) -> Callable[[int], None]:
        """To have this method is to have a state, so a policy that reads no history must not."""
        if not self.history_turns:
            raise AttributeError("begin")
        return self._begin

    def _begin(self, seat: int) -> None:
        self._seat = seat
        self._events = []

    def observe(self, event: Event) -> None:
        self._events = [*self._events, event][-self.history_turns :] if self.history_turns else []

    def spawn(self, seed: int) -> "ScoringAgent":
        return self._copy()

    def _copy(self) -> "ScoringAgent":
        """With the same network. `copy.copy` would go the way of a pickle."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def recalling(self, histories: Array) -> "ScoringAgent":
        other = self._copy()
        other._histories = histories
        return other

    def act(self, observation: Mapping[str, Any]) -> int:
        if self.history_turns and isinstance(observation, Mapping) and "history" in observation:
            return ValuedAgent.act(self.recalling(np.asarray(observation["history"])[None]), observation)
        return super().act(observation)

    def _histories_of(self, rows: int) -> Array | None:
        if not self.history_turns:
            return None
        if self._histories is not None or not self._events:
            return self._histories
        return np.tile(history_of(self.rules, self._events, self._seat, self.history_turns), (rows, 1, 1))

    @abstractmethod
    def evaluate(self, features: Features) -> tuple[Array, Array]:
        """(float32[moves] scores, float32[rows, teams] win logits)."""

    def _chunks(self, observations: Array, with_moves: bool = True) -> Iterator[tuple[slice, Features, Array, Array]]:
        observations = checked_observations(self.rules, observations)
        histories = self._histories_of(len(observations))
        for begin in range(0, len(observations), _CHUNK):
            rows = slice(begin, begin + _CHUNK)
            history = None if histories is None else histories[rows]
            try:
                features = self.feature_set.describe(observations[rows], self.rules, with_moves, history)
            except InputError:
                self.feature_set.describe(observations[: rows.stop], self.rules, False)  # to name the batch's own row
                raise
            yield rows, features, *self.evaluate(features)

    def act_on_features(self, feature_set: FeatureSet, features: Features, rows: Array) -> Array | None:
        if feature_set != self.feature_set:
            return None
        features = features.of(rows)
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
