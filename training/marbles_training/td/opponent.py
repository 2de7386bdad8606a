"""Games in which other agents sit too. They may be any at all, so Python steps the games."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from marbles_agents.value.evaluating import ACTION_VALUES
from marbles_agents.value.features import inputs_for
from marbles_agents.value.weights import Weights
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games, take_structs
from marbles_envs.util.threads import scratch

from ..selfplay.players import FixedPlayers
from .games import choose_in_games, fill_targets

# Gives the learner's actions in some of the games, and notes them at these places among the samples.
Chooser: TypeAlias = Callable[[Games, Array, Array], Array]


def play_with(
    players: FixedPlayers, roles: Array, weights: Weights, td_lambda: float, seeds: Array, samples: Array
) -> tuple[int, int]:
    """What `play_games` does, with the players that int[games, seats] `roles` names."""

    def choose(games: Games, rows: Array, places: Array) -> Array:
        network = games.tables, inputs_for(games.rules, weights.groups), weights.embedding, weights.head
        actions = np.empty(len(rows), np.int64)
        choose_in_games(*network, games.state, games.lists, rows, places, samples, actions, scratch(ACTION_VALUES))
        return actions

    return play_among(players, roles, choose, td_lambda, seeds, samples)


def play_among(
    players: FixedPlayers, roles: Array, choose: Chooser, td_lambda: float, seeds: Array, samples: Array
) -> tuple[int, int]:
    games = Games.new(next(iter(players.agents.values())).rules, seeds)
    players.reseed(np.random.default_rng(seeds[0]))
    seating = players.seat(games, roles)
    room = len(samples) // len(games)
    firsts = games.everyone * room
    counts = np.zeros(len(games), np.int64)
    evaluated = 0
    while len(going := np.flatnonzero(~games.over & (counts < room))):
        actions = seating.act(going)
        ours = going[actions == NONE]
        actions[actions == NONE] = choose(games, ours, firsts[ours] + counts[ours])
        counts[ours] += 1
        evaluated += int(games.legal["count"][ours].sum())
        seating.step(going, actions, skip_forced=True)
    for index, (first, count) in enumerate(zip(firsts.tolist(), counts.tolist(), strict=True)):
        fill_targets(games.tables, games.state, index, td_lambda, samples[first : first + count])
    written = np.concatenate([first + np.arange(count) for first, count in zip(firsts, counts, strict=True)])
    samples[: len(written)] = take_structs(samples, written)
    return len(written), evaluated
