"""The master's network in plain torch, to check its kernels against, and masters with random weights."""

import numpy as np
import torch

from marbles_agents.value.agent import Master
from marbles_agents.value.features import GROUPS
from marbles_agents.value.network import HEAD, SCALE
from marbles_agents.value.weights import Weights


def random_weights(seed, width=64, groups=tuple(GROUPS)):
    random, weights = np.random.default_rng(seed), Weights.zeros(groups, width)
    weights.rows[:] = random.integers(-150, 150, weights.rows.shape)
    weights.hidden[...] = random.integers(-250, 250, weights.hidden.shape)
    for name in ("bias", "out", "out_bias"):
        weights.head[name] = random.normal(0, 0.2, weights.head[name].shape)
    return Weights.from_tensors(weights.tensors())


def random_master(rules, seed=0, **more):
    return Master("master at random", rules, random_weights(seed, **more))


class Twin:
    def __init__(self, weights):
        parts = [weights.rows / SCALE, weights.hidden.reshape(HEAD, -1) / SCALE]
        parts += [weights.head[name][0] for name in ("bias", "out", "out_bias")]
        self.parameters = [torch.tensor(part, dtype=torch.float64, requires_grad=True) for part in parts]

    def logits(self, inputs):
        """From int[moves, inputs on], which -1 pads."""
        rows, hidden, bias, out, out_bias = self.parameters
        inputs = torch.as_tensor(inputs, dtype=torch.int64)
        summed = torch.nn.functional.embedding_bag(
            inputs.clamp(min=0), rows, mode="sum", per_sample_weights=(inputs >= 0).double()
        )
        return (summed.relu() @ hidden.T + bias).relu() @ out.T + out_bias
