"""What all agents that score moves from features have in common, whatever runs their network."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterator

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

    One that reads a history is given it, or else told the turns. With neither, it plays as if the game had begun here.
    """

    repeatable = True

    def __init__(self, name: str, rules: Rules, feature_set: FeatureSet) -> None:
        super().__init__(name, rules)
        self.feature_set = feature_set
        self.trained = rules  # its file's, if it came from one
        self.history_turns = feature_set.history
        self._seat = 0
        self._events: list[Event] = []
        self._histories: Array | None = None  # of the rows that it is being asked about

    @property
    def hears_events(self) -> bool:
        """It can, in a user's own loop. But a history is all that it makes of them, and that comes in batches."""
        return False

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

    def recalling(self, histories: Array) -> "ScoringAgent":
        other = copy.copy(self)
        other._histories = np.asarray(histories)
        return other

    def _recalled(self, rows: int) -> Array | None:
        histories = self._histories
        if histories is None and self._events:
            histories = history_of(self.rules, self._events, self._seat, self.history_turns)[None]
        if histories is None or not self.history_turns:
            return None
        return histories.repeat(rows, axis=0) if len(histories) == 1 else histories

    @abstractmethod
    def evaluate(self, features: Features) -> tuple[Array, Array]:
        """(float32[moves] scores, float32[rows, teams] win logits)."""

    def _chunks(self, observations: Array, with_moves: bool = True) -> Iterator[tuple[slice, Features, Array, Array]]:
        observations = checked_observations(self.rules, observations)
        histories = self._recalled(len(observations))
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

    def choose(self, observations: Array, masks: Array, history: Array | None = None) -> Array:
        if history is not None:
            return self.recalling(history).choose(observations, masks)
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
