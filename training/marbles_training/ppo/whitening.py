"""The sample of features that the networks' first layers are fitted to."""

import numpy as np

import marbles_agents
from marbles_envs import BatchEnv
from marbles_envs.engine.structs import Array

from ..selfplay.league import draw_roles
from .config import PolicyConfig, PPOConfig
from .critic import critic_inputs

_NUM_ENVS = 128
_STEPS_PER_SEAT = 80
_MOVES_KEPT = 0.3
_SLIPS = 0.1  # the share of moves that are random


def feature_samples(recipe: PolicyConfig) -> tuple[Array, Array, Array]:
    """Position features, move features and any critic's inputs from all stages of games of noisy experts."""
    players = recipe.rules.players
    random = np.random.default_rng(recipe.seed)
    expert = marbles_agents.load("expert", recipe.rules)
    games = BatchEnv(recipe.rules, _NUM_ENVS, recipe.seed, history=recipe.history)
    step = games.reset()
    positions, moves, inputs = [], [], []
    for count in range(_STEPS_PER_SEAT * players):
        sampled_seat = count // 32 % players  # one step in each round of the table, and not always the same
        if count % players == sampled_seat:
            features = recipe.feature_set.describe(step.observation, recipe.rules, history=step.history)
            positions.append(features.positions)
            moves.append(features.moves[random.random(len(features.moves)) < _MOVES_KEPT])
            if isinstance(recipe, PPOConfig):
                roles = draw_roles(recipe, _NUM_ENVS, random)
                inputs.append(critic_inputs(recipe, features.positions, games.state(), roles))
        actions = expert.act_batch(step.observation, step.action_mask)
        slips = random.random(_NUM_ENVS) < _SLIPS
        step = games.step(np.where(slips, games.random_actions(), actions))
    return np.concatenate(positions), np.concatenate(moves), np.concatenate(inputs or [np.zeros(0)])
