"""Games against a frozen agent, for a best response. That agent may be any at all, so Python steps the games."""

import numpy as np

from marbles_agents import Agent
from marbles_agents.value.inputs import inputs_for
from marbles_agents.value.weights import Weights
from marbles_envs.engine.structs import Array
from marbles_envs.games import Games, take_structs

from .games import choose_in_games, fill_targets


def play_against(opponent: Agent, weights: Weights, td_lambda: float, seeds: Array, samples: Array) -> tuple[int, int]:
    """What `play_games` does, with the learner in one team. The games take the teams by turns."""
    rules = opponent.rules
    games = Games.new(rules, seeds)
    network = games.tables, inputs_for(rules, weights.groups), weights.rows, weights.head
    opponent.reseed(int(seeds[0]))
    room = len(samples) // len(games)
    firsts = games.everyone * room
    counts = np.zeros(len(games), np.int64)
    judged = 0
    while len(going := np.flatnonzero(~games.over & (counts < room))):
        own = (games.to_move[going] - going) % rules.teams == 0
        ours, theirs = going[own], going[~own]
        actions = np.empty(len(ours), np.int64)
        choose_in_games(*network, games.state, games.lists, ours, firsts[ours] + counts[ours], samples, actions)
        counts[ours] += 1
        judged += int(games.legal["count"][ours].sum())
        games.step(actions, ours, skip_forced=True)
        if len(theirs):
            games.step(opponent.act_batch(*games.observe(theirs)), theirs, skip_forced=True)
    for index, (first, count) in enumerate(zip(firsts.tolist(), counts.tolist(), strict=True)):
        fill_targets(games.tables, games.state, index, td_lambda, samples[first : first + count])
    written = np.concatenate([first + np.arange(count) for first, count in zip(firsts, counts, strict=True)])
    samples[: len(written)] = take_structs(samples, written)
    return len(written), judged
