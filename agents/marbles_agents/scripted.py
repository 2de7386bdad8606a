"""The scripted baselines: random, greedy and expert."""

from collections.abc import Callable

import numpy as np

from marbles_envs import CARDS, Rules
from marbles_envs.engine.records import Array
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import game_seeds, refuse_row

from .agent import Agent
from .kernels.distance import distances_for
from .kernels.scripted import WEIGHTS, choose_random, choose_scripted

# Fitted by self-play, and fixed for good: a better scripted player gets a new name.
EXPERT_WEIGHTS = {
    "tock": {
        "opponents": 0.9, "risk": 0.7, "threat": 0.2, "seven_step": 0.17, "next_gain": 0.4, "stuck": 1.0, "keep_out": 0.5,
        "keep": {"A": 0.5, "K": 0.5, "Joker": 0.5, "4": 0.7, "7": 0.8, "J": 1.0},
    },
    "jokers": {
        "opponents": 0.9, "risk": 0.7, "threat": 0.2, "seven_step": 0.17, "next_gain": 0.4, "stuck": 0.1, "keep_out": 0.5,
        "keep": {"A": 0.7, "J": 0.7, "Q": 0.7, "K": 0.7, "8": 2.0, "7": 1.0, "Joker": 8.0},
    },
}  # fmt: skip


class Random(Agent):
    """Any legal action, each as likely."""

    def __init__(self, rules: Rules, seed: int) -> None:
        super().__init__("random", rules)
        self._stream = game_seeds(seed, 1, 7, 7, 7)

    def choose(self, observations: Array, masks: Array) -> Array:
        actions = np.empty(len(masks), np.int64)
        choose_random(masks, self._stream, actions)
        return actions


class Greedy(Agent):
    """The move that takes its team's marbles the most holes forward."""

    def __init__(self, rules: Rules, seed: int) -> None:
        super().__init__("greedy", rules)
        self._weights = np.zeros(0, WEIGHTS)

    def choose(self, observations: Array, masks: Array) -> Array:
        actions = np.empty(len(masks), np.int64)
        tables, distances = tables_for(self.rules), distances_for(self.rules)
        refuse_row(self.rules, choose_scripted(tables, distances, self._weights, observations, masks, actions))
        return actions


class Expert(Greedy):
    """Looks one move ahead, and weighs turns to home, threats and the rest of its hand."""

    def __init__(self, rules: Rules, seed: int) -> None:
        Agent.__init__(self, "expert", rules)
        self._weights = np.zeros(1, WEIGHTS)
        for name, weight in EXPERT_WEIGHTS[rules.game].items():
            self._weights[name] = [weight.get(card, 0) for card in CARDS] if isinstance(weight, dict) else weight


SCRIPTED: dict[str, Callable[[Rules, int], Agent]] = {"random": Random, "greedy": Greedy, "expert": Expert}
