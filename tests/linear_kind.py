"""A whole new kind of network, of one linear layer. Its only other trace is its entry in `kinds.KINDS`."""

import numpy as np

from marbles_agents.agent import ValuedAgent, softmax
from marbles_agents.weights import ModelKind, read_weights, weights_file, write_weights
from marbles_envs import InputError, Layout, load_rules
from marbles_envs.util.errors import blame


class Linear(ValuedAgent):
    def __init__(self, name, rules, weights):
        super().__init__(name, rules)
        self.weights = weights

    def win_chances(self, observations):
        return softmax(observations @ self.weights)

    def action_chances(self, observations):
        weights = np.nan_to_num(np.exp(50 * self.action_values(observations)))
        return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)

    def choose(self, observations, masks):
        return np.where(masks.any(axis=1), (self.action_chances(observations) * masks).argmax(axis=1), -1)


def write_linear(path, rules):
    weights = np.random.default_rng(0).normal(0, 0.1, (Layout(rules).observation_size, rules.teams))
    about = {"format_version": 1, "kind": LINEAR.name, "rules": rules.options()}
    write_weights(path, about, {"weights": weights.astype(np.float32)})


def load_linear(path, rules):
    with blame(path):
        about, tensors = read_weights(weights_file(path), LINEAR.name, newest=1)
        if load_rules(about["rules"]) != rules:
            raise InputError(f"it cannot play {rules}")
    return Linear(path, rules, tensors["weights"])


LINEAR = ModelKind("linear", load_linear)
