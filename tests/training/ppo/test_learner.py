"""PPO learns, under any rules and with any network."""

import numpy as np
import pytest
import torch
from tiny_runs import BRIEF, TINY, Linear, same_weights, stop_at

from marbles_training import load_recipe, match, train
from marbles_training.job.adam import Adam
from marbles_training.job.algorithm import Job
from marbles_training.job.ranks import Ranks
from marbles_training.ppo.learner import PPOLearner
from marbles_training.ppo.precision import Bfloat16
from marbles_training.ppo.rollout import Shard


def test_training_learns_to_beat_greedy(tmp_path):
    result = train(out=tmp_path, samples=100_000, games=256, steps=8, rating_games=2)
    assert match(result.agent, "greedy", "tock", 400, seed=1).low > 0.55


@pytest.mark.parametrize(
    "rules",
    [
        {"preset": "jokers-solo", "players": 3, "marbles": 1, "forget_draw": 0.1},
        {"preset": "jokers", "players": 8, "marbles": 1, "open_hands": True, "max_turns": 30},
    ],
)
def test_any_rules_train(tmp_path, rules):
    result = train(TINY, tmp_path, rules=rules, samples=500, reward="own", epochs=2, critic_sees_hands=False)
    assert result.finished
    assert result.match.games >= 40


def test_a_run_begins_with_games_at_all_stages():
    shard = Shard(load_recipe(), 0, 200, torch.device("cpu"))
    shard.begin()
    turns = [shard.position(game)["turn"] for game in range(200)]
    assert np.histogram(turns, [0, 40, 80, 120, 4000])[0].min() > 20


def test_bfloat16_gives_nearly_the_results_of_float32_and_trains(tmp_path):
    recipe = load_recipe(TINY)
    learner = PPOLearner(Job(recipe, Ranks(), []))
    learner.begin()
    learner.job.pool.append(learner.weights())
    batch = learner.collect(1)[0][0]
    inputs = batch.positions, batch.moves, batch.owners
    for exact, rough in zip(learner.actor(*inputs), Bfloat16(learner.actor)(*inputs), strict=True):
        assert (rough.dtype, rough.shape) == (torch.float32, exact.shape)
        assert 0 < (rough - exact).abs().max() < 0.1
    runs = [train(BRIEF, tmp_path / name, precision=name) for name in ("float32", "bfloat16")]
    assert not same_weights(runs[0].policy, runs[1].policy)


def test_threads_do_not_change_the_result_and_seeds_do(tmp_path):
    runs = [
        train(BRIEF, tmp_path / f"{threads}{seed}", games=130, shard_games=64, samples=900, threads=threads, seed=seed)
        for threads, seed in [(1, 0), (2, 0), (1, 1)]
    ]
    assert same_weights(runs[0].policy, runs[1].policy)
    assert not same_weights(runs[0].policy, runs[2].policy)


class Remembers(Linear):
    def forward(self, positions, moves, owners):
        self.latest = torch.nn.functional.dropout(self.score(moves)[:, 0], 0.5, self.training)
        return self.latest, self.win(positions)


def test_a_network_that_keeps_a_tensor_and_draws_random_numbers_trains_and_resumes_exactly(tmp_path, monkeypatch):
    whole = train(BRIEF, tmp_path / "whole", network=Remembers)
    stop_at(monkeypatch, 1)
    assert not train(BRIEF, tmp_path / "stopped", network=Remembers).finished
    assert same_weights(train(out=tmp_path / "stopped", resume=True, network=Remembers).policy, whole.policy)


def test_two_steps_of_adam_are_those_worked_out_on_paper():
    layer = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(layer.weight)
    adam = Adam(layer)
    for gradient in (2.0, -1.0):
        adam.step([torch.tensor([[gradient]])], 0.1)
    mean = (0.9 * 0.1 * 2 - 0.1) / (1 - 0.9**2)
    square = (0.99 * 0.01 * 4 + 0.01) / (1 - 0.99**2)
    assert layer.weight.item() == pytest.approx(-0.1 - 0.1 * mean / square**0.5, abs=1e-6)
