"""The mathematics of td: returns worked out on paper, and gradients against torch."""

import numpy as np
import pytest
import torch
from twin import Twin, random_weights

from marbles_agents.value.inputs import GROUPS, ROWS, inputs_for
from marbles_agents.value.move_inputs import move_inputs
from marbles_envs import load_rules
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import Games
from marbles_envs.position import read_position
from marbles_training import load_recipe
from marbles_training.job.algorithm import Job
from marbles_training.job.ranks import Ranks
from marbles_training.td.games import MOST_INPUTS, SAMPLE, choose_in_games, fill_targets, play_games
from marbles_training.td.model import ROWS_RATE, Model
from marbles_training.td.update import CHUNK, backward, head_parts


def targets(seats, estimates, marbles):
    position = {"to_move": 0, "marbles": [[hole] for hole in marbles], "hands": [None] * 3}
    games = read_position(position, load_rules("jokers", players=3, teams=3, marbles=1))
    samples = np.zeros(len(seats), SAMPLE)
    samples["seat"] = seats
    samples["target"][:, :3] = estimates
    fill_targets(games.tables, games.state, 0, 0.25, samples)
    return samples["target"][:, :3]


@pytest.mark.parametrize("marbles", [[45, "home1", "base"], [3, 50, 40]], ids=["won", "cut off in front"])
def test_each_seat_has_its_own_chain_of_returns(marbles):
    estimates = [[0.2, 0.4, 0.4], [0.4, 0.4, 0.2], [0.1, 0.1, 0.8], [0.8, 0.0, 0.2]]
    # Seat 1's last choice wins. The one before gets 0.75 of the last's estimate and 0.25 of that win, and so on back.
    expected = [[0.5125, 0.3, 0.1875], [0.85, 0, 0.15], [0, 0, 1], [1, 0, 0]]
    assert targets([1, 1, 2, 1], estimates, marbles) == pytest.approx(np.array(expected))


def played(rules, weights):
    samples = np.zeros(400, SAMPLE)
    network = inputs_for(rules, weights.groups), weights.rows, weights.head
    count, _ = play_games(tables_for(rules), *network, 0.5, np.zeros(9, int), np.arange(9, dtype=np.uint64), samples)
    assert count == 400
    return samples, np.flatnonzero(samples["count"])


@pytest.mark.parametrize("rules", ["tock", "jokers-solo"])
def test_the_kernels_gradients_are_torchs(rules):
    rules, weights = load_rules(rules), random_weights(2, width=128)
    samples, batch = played(rules, weights)
    twin = Twin(weights)
    inputs = np.where(np.arange(MOST_INPUTS) < samples["count"][batch, None], samples["rows"][batch].astype(int), -1)
    target = torch.tensor(samples["target"][batch, : rules.teams], dtype=torch.float64)
    torch.nn.functional.cross_entropy(twin.logits(inputs)[:, : rules.teams], target, reduction="sum").backward()
    of_rows, *of_head = (parameter.grad.numpy() for parameter in twin.parameters)

    model = Model(128, 2 * CHUNK, Job(load_recipe(algorithm="td"), Ranks(), []))
    model.begin(np.random.default_rng(0), weights)
    units, head = np.zeros((len(batch), 128), np.float32), np.zeros((2, len(model.head)), np.float32)
    backward(weights.rows, weights.head, model.head, samples, batch, 0, 2, units, head, np.zeros(2))
    for found, expected in zip(head_parts(head.sum(axis=0)), of_head, strict=True):
        assert np.allclose(found, expected, rtol=1e-3, atol=1e-3)
        assert np.abs(expected).max() > 0.1

    # A row's first step is its gradient, brought to a root mean square of the rate.
    before = model.rows.copy()
    model.descend(samples, batch, 0.01)
    size = np.sqrt((of_rows**2).mean(axis=1, keepdims=True))
    assert np.allclose(model.rows - before, -0.01 * ROWS_RATE * of_rows / (size + 1e-3), atol=2e-4)
    assert 300 < (size > 0).sum() < ROWS
    assert np.abs(model.playing.rows / 1024 - model.rows).max() <= 0.5 / 1024


@pytest.mark.parametrize("rules", ["tock", {"preset": "jokers", "players": 6, "teams": 3, "open_hands": True}])
def test_a_sample_holds_what_its_mover_could_tell_from_the_observation_alone(rules):
    rules, weights = load_rules(rules), random_weights(3)
    games, samples, actions = Games.new(rules, np.arange(16)), np.zeros(16, SAMPLE), np.zeros(16, int)
    network = games.tables, inputs_for(rules, tuple(GROUPS)), weights.rows, weights.head
    for _ in range(60):
        choose_in_games(*network, games.state, games.lists, games.everyone, games.everyone, samples, actions)
        moves = move_inputs(games.observe()[0], rules)
        for sample, seen in zip(samples, moves.inputs[moves.actions == actions[moves.owners]], strict=True):
            assert sorted(sample["rows"][: sample["count"]]) == sorted(seen[seen >= 0])
        games.step(actions)
