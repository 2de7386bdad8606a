"""A rough measure of the race, from the board alone."""

import numpy as np

from marbles_envs import Rules
from marbles_envs.engine.structs import MAX_PLAYERS, Array
from marbles_envs.engine.tables import tables_for

from .distance import distances_for


def counted_spots(rules: Rules, boards: Array) -> Array:
    """The spots of BOARD structs, with a fresh marble on its entrance set apart, as `counted_spot` does."""
    spots = boards["spots"]
    if rules.entrance:
        return spots
    fresh = np.asarray(boards["fresh"])[..., None, None] >> np.arange(MAX_PLAYERS)[:, None] & 1
    return np.where(fresh & (spots == rules.track), tables_for(rules)["fresh_spot"][0], spots)


def turns_to_go(rules: Rules, spots: Array) -> Array:
    """`counted_spots` [..., colours, marbles] -> float32[..., players]: about how many turns each colour needs."""
    spots = spots[..., : rules.players, : rules.marbles]
    beyond = spots - rules.track - rules.marbles  # 1 in the centre, and 2 if fresh on the entrance
    nearness = np.where(beyond > 0, np.where(beyond == 1, rules.track, 0), spots)
    order = np.argsort(-nearness, axis=-1, kind="stable")  # the order of going home
    return distances_for(rules)["turns"][0][np.arange(rules.marbles), np.take_along_axis(spots, order, -1)].sum(-1)


def race_chances(rules: Rules, spots: Array) -> Array:
    """`counted_spots` [..., colours, marbles] -> [...]: the chance of team 0, were the race all that counted.

    A lead is worth more as the end nears. The slope is a logistic fit to games of `expert` under the presets.
    """
    turns = turns_to_go(rules, spots)
    teams = turns.reshape(*turns.shape[:-1], rules.team_size, rules.teams).sum(-2)
    slope = 0.33 * np.sqrt((rules.teams - 1) / np.maximum(teams.mean(-1, keepdims=True), 1))
    odds = np.exp(slope * (teams.min(-1, keepdims=True) - teams))
    return odds[..., 0] / odds.sum(-1)
