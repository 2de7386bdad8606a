"""Who sits where."""

import numpy as np
import pytest
from tiny_runs import TINY

from marbles_agents import Agent
from marbles_training import load_recipe
from marbles_training.job.algorithm import Job
from marbles_training.job.ranks import Ranks
from marbles_training.ppo.learner import PPOLearner
from marbles_training.selfplay.league import EXPERT, GREEDY, LEARNER, PAST, draw_roles, named_players


def test_the_league_seats_others_in_the_recipes_shares():
    shares = {"past_opponents": 0.1, "past_partners": 0.2, "scripted_opponents": 0.3, "scripted_partners": 0.15}
    roles = draw_roles(load_recipe(rules="jokers-3v3", **shares), 40_000, np.random.default_rng(0))
    past, scripted = (roles == PAST).sum(axis=1), np.isin(roles, (EXPERT, GREEDY)).sum(axis=1)
    assert [(past == 3).mean(), (past == 2).mean(), (scripted == 3).mean(), (scripted == 2).mean()] == pytest.approx(
        list(shares.values()), abs=0.01
    )
    assert set((roles == LEARNER).sum(axis=1)) == {3, 4, 6}


def test_listed_agents_stand_in_for_the_scripted_ones_each_as_often():
    lists = {"opponents": ["greedy", "random"], "partners": ["expert"], "scripted_opponents": 0.4}
    recipe = load_recipe(scripted_partners=0.1, **lists)
    roles = draw_roles(recipe, 40_000, np.random.default_rng(0))
    seats = {name: (roles == role).sum(axis=1) for role, name in named_players(recipe).items()}
    shares = [(seats["greedy"] == 2).mean(), (seats["random"] == 2).mean(), (seats["expert"] == 1).mean()]
    assert shares == pytest.approx([0.2, 0.2, 0.1], abs=0.01)
    assert not np.isin(roles, (EXPERT, GREEDY)).any()


def test_a_past_policy_plays_a_game_from_its_deal_to_its_end():
    recipe = load_recipe(TINY, past_opponents=0.8, steps=8)
    learner = PPOLearner(Job(recipe, Ranks(), pool=[]))
    (shard,) = learner.shards
    players = {}

    class Watched(Agent):
        def __init__(self, member):
            super().__init__(str(member), recipe.rules)

        def act_on_features(self, feature_set, features, rows):
            for seed in shard._games.state["seed"][rows].tolist():
                players.setdefault(seed, set()).add(self.name)

        def choose(self, observations, masks):
            return masks.argmax(axis=1)

    learner.member = Watched
    for iteration in range(1, 25):
        learner.job.pool.append({})
        learner.collect(iteration)
    assert {len(members) for members in players.values()} == {1}
    assert len(set.union(*players.values())) > 3
