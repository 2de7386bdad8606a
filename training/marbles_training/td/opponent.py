"""Games in which other agents sit too. They may be any at all, so Python steps the games."""

import numpy as np

from marbles_agents.value.inputs import inputs_for
from marbles_agents.value.weights import Weights
from marbles_envs.engine.structs import Array
from marbles_envs.games import Games, take_structs

from ..selfplay.guests import Guests
from ..selfplay.league import LEARNER
from .games import choose_in_games, fill_targets


def play_with(
    guests: Guests, roles: Array, weights: Weights, td_lambda: float, seeds: Array, samples: Array
) -> tuple[int, int]:
    """What `play_games` does, with the players that int[games, seats] `roles` names."""
    games = Games.new(guests.rules, seeds)
    network = games.tables, inputs_for(games.rules, weights.groups), weights.rows, weights.head
    guests.reseed(np.random.default_rng(seeds[0]))
    guests.begin(games.everyone, games, roles)
    room = len(samples) // len(games)
    firsts = games.everyone * room
    counts = np.zeros(len(games), np.int64)
    judged = 0
    while len(going := np.flatnonzero(~games.over & (counts < room))):
        movers = roles[going, games.to_move[going]]
        actions = np.empty(len(going), np.int64)
        ours = going[movers == LEARNER]
        chosen = np.empty(len(ours), np.int64)
        choose_in_games(*network, games.state, games.lists, ours, firsts[ours] + counts[ours], samples, chosen)
        actions[movers == LEARNER] = chosen
        counts[ours] += 1
        judged += int(games.legal["count"][ours].sum())
        for role, seated in guests.by_role.items():
            if len(theirs := going[movers == role]):
                actions[movers == role] = seated.act(theirs, *games.observe(theirs))
        games.step(actions, going, skip_forced=True)
        guests.follow(going, actions)
    for index, (first, count) in enumerate(zip(firsts.tolist(), counts.tolist(), strict=True)):
        fill_targets(games.tables, games.state, index, td_lambda, samples[first : first + count])
    written = np.concatenate([first + np.arange(count) for first, count in zip(firsts, counts, strict=True)])
    samples[: len(written)] = take_structs(samples, written)
    return len(written), judged
