"""The master's network in plain torch, to check its kernels against, with random masters and games to try."""

import random

import numpy as np
import torch
from generated import some_position, some_rules

from marbles_agents.value.agent import Master
from marbles_agents.value.features import FIRST_GROUPS, GROUPS
from marbles_agents.value.network import CEILING, HEAD_SCALE
from marbles_agents.value.weights import FIRST, SECOND, Weights
from marbles_envs import BatchEnv
from marbles_envs.engine.structs import GAME
from marbles_envs.games import Games
from marbles_envs.position import read_position

VERSIONS = {"version 1": FIRST, "version 2": SECOND}


def random_weights(seed, width=64, groups=None, version=SECOND):
    """A few are too large for a byte, as in a trained network."""
    rng = np.random.default_rng(seed)
    weights = Weights.zeros(version, groups or (FIRST_GROUPS if version == FIRST else tuple(GROUPS)), width)
    weights.embedding[:] = rng.integers(-version.scale // 8, version.scale // 8, weights.embedding.shape, np.int16)
    weights.embedding.flat[::1009] *= 8
    layers = weights.layers()
    layers["hidden"][...] = rng.integers(-200, 200, layers["hidden"].shape)
    for name in ("bias", "out", "out_bias"):
        layers[name][...] = rng.normal(0, 0.15, layers[name].shape)
    return Weights.from_tensors(weights.tensors())


def random_master(rules, seed=0, **more):
    return Master("master at random", rules, random_weights(seed, **more))


def same_weights(first, second):
    same_head = first.head.tobytes() == second.head.tobytes()
    return same_head and first.groups == second.groups and np.array_equal(first.embedding, second.embedding)


class Twin:
    """In float64, where no sum of these whole numbers can overflow. `sums` and `first` are of the latest pass."""

    def __init__(self, weights):
        self.version, layers = weights.version, weights.layers()
        hidden = layers["hidden"].reshape(-1, weights.width) / HEAD_SCALE
        parts = layers | {"hidden": hidden, "embedding": weights.embedding / self.version.scale}
        self.parameters = {
            name: torch.tensor(part, dtype=torch.float64, requires_grad=True) for name, part in parts.items()
        }

    def outputs(self, inputs):
        """From int[moves, inputs on], which -1 pads."""
        hidden, bias, out, out_bias, embedding = self.parameters.values()
        inputs, scale = torch.as_tensor(inputs, dtype=torch.int64), self.version.scale
        self.sums = torch.nn.functional.embedding_bag(
            inputs.clamp(min=0), embedding, mode="sum", per_sample_weights=(inputs >= 0).double()
        )
        if self.version == FIRST:
            self.first = ((self.sums + 2**15 / scale) % (2**16 / scale) - 2**15 / scale).relu()
        else:
            self.first = self.sums.relu().clamp(max=CEILING / scale)
        return (self.first @ hidden.T + bias).relu() @ out.T + out_bias

    def logits(self, inputs, teams):
        return self.outputs(inputs)[:, :teams].detach().numpy()


def log_odds(logits):
    return logits[:, 0] - np.logaddexp.reduce(logits[:, 1:], axis=1)


def games_at(positions):
    games = [read_position(position, seed=seed) for seed, position in enumerate(positions)]
    return Games.of(games[0].rules, np.frombuffer(bytearray(b"".join(one.state.tobytes() for one in games)), GAME))


def varied_games(game, seed, positions=6):
    """Crowded positions under some rules, one of them before any exchange of cards; and the same as play goes on."""
    rng = random.Random(seed)
    rules = some_rules(rng, game)
    games = games_at([some_position(rng, rules) for _ in range(positions)])
    if rules.exchange:
        dealt = Games.new(rules, [seed]).state
        dealt["board"] = games.state["board"][0]
        games.put(dealt, [0])
    for steps in (1, 1, rules.players - 1, 0):
        yield games.take(np.flatnonzero(~games.over))
        for _ in range(steps):
            going = np.flatnonzero(~games.over)
            games.step(np.array([rng.choice(games.moves(row)["action"]) for row in going], int), going)


def mid_game(rules, games=48, steps=70):
    batch = BatchEnv(rules, games, seed=2)
    for _ in range(steps):
        step = batch.step(batch.random_actions())
    return step.observation, step.action_mask
