"""Generalised advantage estimation for games in which turns do not alternate."""

import numpy as np

from marbles_envs.engine.structs import Array


def lambda_returns(values: Array, rewards: Array, ended: Array, gae_lambda: float) -> Array:
    """The λ-return of every seat at every step. A mover's advantage is its own return less its own value.

    Each seat has a column of its own, so repeated turns and any number of teams need no flips of sign. Nothing is
    discounted: a win is a win whenever it comes.

    values: float32[steps + 1, games, seats], the critic's estimates before each step and after the last.
    rewards: float32[steps, games, seats]. For a cut-off game, the critic's estimate of its last state.
    ended: bool[steps, games], whether the next value belongs to a new game.
    """
    returns = np.empty_like(rewards)
    later = values[-1]
    for step in reversed(range(len(rewards))):
        onward = (1 - gae_lambda) * values[step + 1] + gae_lambda * later
        later = returns[step] = rewards[step] + np.where(ended[step, :, None], 0, onward)
    return returns
