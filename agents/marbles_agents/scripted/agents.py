"""The scripted baselines: random, greedy and expert."""

from collections.abc import Callable
from typing import Any

import numpy as np

from marbles_envs import Rules
from marbles_envs.engine.structs import BACKWARD, LEAP, NONE, OUT, PART, SWAP, SWEEP, Array
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import game_seeds
from marbles_envs.rules.cards import RANKS
from marbles_envs.util.threads import scratch

from ..agent import Agent, mismatch
from .distance import distances_for
from .kernels import WEIGHTS, WORK, choose_random, choose_scripted

# Fitted in 66,000 games of self-play each, and fixed for good: a better scripted player gets a new name.
EXPERT_WEIGHTS: dict[str, dict[str, Any]] = {
    "tock": {
        "opponents": 1.8, "risk": 1.7, "threat": 0.5, "seven_step": 0.1, "next_gain": 0.4, "stuck": 0.65, "keep_out": 0,
        "keep": [1.0, -0.2, -0.1, 0.4, 0, 0.2, 2.2, -0.5, -0.5, -0.2, 1.6, -0.1, 1.0, 0.4],
    },
    "jokers": {
        "opponents": 1.25, "risk": 1.3, "threat": 0.25, "seven_step": 0, "next_gain": 0.35, "stuck": 0.55,
        "keep_out": -1.9,
        "keep": [1.5, 0.7, 0.2, 0.1, 0.1, -0.3, 2.8, 3.1, 0, 0.2, 1.35, 1.35, 1.35, 12.3],
    },
}  # fmt: skip
# Under all other rules. A card is worth keeping for its powers.
GENERAL_WEIGHTS = {
    "opponents": 1.3, "risk": 1.2, "threat": 0.3, "seven_step": 0.1, "next_gain": 0.4, "stuck": 0.6, "keep_out": 0,
    "gift": 0.6,
}  # fmt: skip
POWER_WORTH = {OUT: 1.0, BACKWARD: 0.8, PART: 1.6, SWEEP: 0.8, SWAP: 1.4, LEAP: 10.0}
_NO_WEIGHTS = np.zeros(0, WEIGHTS)
_NO_ACTIONS = np.zeros(0, np.int64)


def expert_weights(rules: Rules) -> dict[str, Any]:
    if rules.of_first_release:
        return EXPERT_WEIGHTS[rules.game]
    cards_with = tables_for(rules)["cards_with"][0]
    keep = sum(worth * (cards_with[kind] >> np.arange(RANKS) & 1) for kind, worth in POWER_WORTH.items())
    return GENERAL_WEIGHTS | {"keep": keep}


def _choose(rules: Rules, weights: Array, observations: Array, masks: Array, actions: Array) -> None:
    row = choose_scripted(tables_for(rules), distances_for(rules), weights, observations, masks, actions, scratch(WORK))
    if row != NONE:
        raise mismatch(rules, row)


def refuse_mismatch(rules: Rules, observations: Array, masks: Array) -> None:
    """For an agent that does not decode every row itself: refuse the rows that the others would."""
    _choose(rules, _NO_WEIGHTS, observations, masks, _NO_ACTIONS)


class Random(Agent):
    """Any legal action, each as likely."""

    def __init__(self, rules: Rules, seed: int) -> None:
        super().__init__("random", rules)
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._stream = game_seeds(seed, 1, 7, 7, 7)

    def choose(self, observations: Array, masks: Array) -> Array:
        refuse_mismatch(self.rules, observations, masks)
        actions = np.empty(len(masks), np.int64)
        choose_random(masks, self._stream, actions)
        return actions


class Greedy(Agent):
    """The move that takes its team's marbles the most holes forward."""

    def __init__(self, rules: Rules, seed: int) -> None:
        super().__init__("greedy", rules)
        self._weights = _NO_WEIGHTS

    def choose(self, observations: Array, masks: Array) -> Array:
        actions = np.empty(len(masks), np.int64)
        _choose(self.rules, self._weights, observations, masks, actions)
        return actions


class Expert(Greedy):
    """Looks one move ahead, and weighs turns to home, threats and the rest of its hand."""

    def __init__(self, rules: Rules, seed: int) -> None:
        Agent.__init__(self, "expert", rules)
        self._weights = np.zeros(1, WEIGHTS)
        for name, weight in expert_weights(rules).items():
            self._weights[name] = weight


SCRIPTED: dict[str, Callable[[Rules, int], Agent]] = {"random": Random, "greedy": Greedy, "expert": Expert}
