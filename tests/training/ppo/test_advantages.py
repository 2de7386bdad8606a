"""Advantages against values worked out on paper."""

import numpy as np
import pytest
import torch

from marbles_agents.policy.network import log_probs
from marbles_training import load_recipe
from marbles_training.job.stopwatch import Stopwatch
from marbles_training.ppo.advantages import lambda_returns
from marbles_training.ppo.loss import ppo_loss
from marbles_training.ppo.rollout import Minibatch, Shard


def advantages(values, rewards, ended, movers, gae_lambda):
    values, rewards = np.array(values, np.float32)[:, None], np.array(rewards, np.float32)[:, None]
    returns = lambda_returns(values, rewards, np.array(ended)[:, None], gae_lambda)
    return [returns[step, 0, seat] - values[step, 0, seat] for step, seat in enumerate(movers)]


def test_a_repeated_turn_keeps_its_sign():
    # Seat 0 moves twice (a 7), then seat 1 wins. Seat 0's errors are 0.1, -0.5 and -0.8.
    values = [[0.2, -0.2], [0.3, -0.3], [-0.2, 0.2], [9, 9]]
    found = advantages(values, [[0, 0], [0, 0], [-1, 1]], [False, False, True], [0, 0, 1], 0.5)
    assert found == pytest.approx([0.1 - 0.25 - 0.2, -0.5 - 0.4, 0.8])


def test_with_three_teams_each_seat_follows_its_own_values():
    values = [[0.0, 0.1, -0.1], [0.2, -0.2, 0.0], [-0.3, -0.2, 0.5], [9, 9, 9]]
    found = advantages(values, [[0] * 3, [0] * 3, [-0.5, -0.5, 1]], [False, False, True], [0, 1, 2], 0.5)
    assert found == pytest.approx([0.2 - 0.25 - 0.05, 0 - 0.15, 0.5])


def test_nothing_leaks_from_the_next_game_and_an_unfinished_one_is_bootstrapped():
    values = [[0.5, -0.5], [0.1, -0.1], [0.4, -0.4]]
    assert advantages(values, [[1, -1], [0, 0]], [True, False], [0, 1], 1.0) == pytest.approx([0.5, -0.3])


class Even(torch.nn.Module):
    def forward(self, positions, moves, owners):
        return moves[:, 0] * 0, positions[:, :2] * 0


class MoverIsAhead(torch.nn.Module):
    def forward(self, inputs):
        return torch.tensor([0.6, -0.6, 0.6, -0.6]).expand(len(inputs), 2, 4)


def test_a_cut_off_game_is_worth_its_last_state_to_the_seat_that_moved():
    # Cut off after one turn. The critic gives whoever is to move 0.6, so the last state is worth -0.6 to the mover.
    recipe = load_recipe(rules={"preset": "jokers", "max_turns": 1}, games=8, steps=2)
    shard = Shard(recipe, 0, 8, torch.device("cpu"))
    for batch in shard.collect(Even(), MoverIsAhead(), {}, shard.random(1), Stopwatch()):
        assert batch.advantages.tolist() == pytest.approx([-1.2] * 8)


def test_chances_are_normalised_within_each_position():
    found = log_probs(torch.tensor([1000.0, 1000.0, -5.0, 0.0, np.log(3)]), torch.tensor([0, 0, 1, 2, 2]), 3).exp()
    assert found.tolist() == pytest.approx([0.5, 0.5, 1, 0.25, 0.75])


def test_the_loss_clips_and_ignores_moves_that_others_made():
    returns = torch.zeros(3, 2, 4)
    returns[:, 0, 0] = torch.tensor([1.0, -1.0, 50.0])
    batch = Minibatch(
        positions=torch.zeros(3, 2),
        moves=torch.zeros(6, 1),
        owners=torch.tensor([0, 0, 1, 1, 2, 2]),
        critic_inputs=torch.zeros(3, 1),
        chosen=torch.tensor([0, 2, 4]),
        log_prob=torch.tensor([0.25, 0.25, 0.25]).log(),  # so every ratio is 2
        learner=torch.tensor([1.0, 1.0, 0.0]),
        self_play=torch.ones(3),
        values=torch.zeros(3, 2, 4),
        returns=returns,
    )
    policy_loss, _, win_loss, entropy, kl, clipped = ppo_loss(Even(), MoverIsAhead(), batch, 1, 0.2, 0, False)[
        1
    ].tolist()
    assert policy_loss == pytest.approx(-(1.2 - 2) / 2)
    assert (win_loss, entropy, kl, clipped) == pytest.approx((np.log(2), np.log(2), 1 - np.log(2), 1))
