"""A rough measure of the race, from the board alone."""

import numpy as np

from marbles_envs import Rules
from marbles_envs.engine.records import Array

from .kernels.distance import distances_for


def turns_to_go(rules: Rules, spots: Array) -> Array:
    """BOARD spots [..., colours, marbles] -> float32[..., players]: about how many turns each colour still needs."""
    spots = spots[..., : rules.players, : rules.marbles]
    in_centre = spots > rules.track + rules.marbles
    order = np.argsort(-np.where(in_centre, rules.track, spots), axis=-1, kind="stable")  # the order of going home
    return distances_for(rules)["turns"][0][np.arange(rules.marbles), np.take_along_axis(spots, order, -1)].sum(-1)
