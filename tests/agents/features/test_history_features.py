"""A policy that reads a history gets the same one, however it is asked."""

import numpy as np
import pytest
import torch

import marbles_envs
from marbles_agents.features import feature_names, feature_sizes, move_features
from marbles_agents.features.sets import read_features
from marbles_agents.policy.torch_agent import PolicyAgent, build_network
from marbles_agents.user import UserAgent
from marbles_envs import CARDS, BatchEnv, InputError, history_fields, load_rules
from marbles_envs.record import read_records
from marbles_training import match

RULES = load_rules("dog", max_turns=40)


@pytest.fixture(scope="module")
def policy():
    feature_set = read_features("raw", history=4)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = build_network(RULES, {"name": "actions", "width": 32, "move_width": 32}, feature_set)
    with torch.no_grad():
        network.position.weight *= 30  # so that what it is told outweighs its biases
    return PolicyAgent("reader", RULES, network, feature_set)


def test_each_turn_follows_the_positions_own_features_under_its_name():
    step = BatchEnv("dog", 16, history=3).stagger()
    positions = move_features(step.observation, "dog", history=step.history).positions
    names = feature_names("dog", history=3).position
    assert len(names) == positions.shape[1] == feature_sizes("dog", history=3)[0]
    assert np.array_equal(positions[:, : feature_sizes("dog")[0]], move_features(step.observation, "dog").positions)
    told = positions[:, [names.index(f"turn -1: card {card}") for card in CARDS]] @ np.arange(1, 15)
    assert told.tolist() == history_fields(step.history)["card"][:, -1].tolist()
    assert told.any()


def test_a_match_the_events_and_the_observation_tell_it_the_same_past(policy, tmp_path):
    match(policy, policy, RULES, 1, records=tmp_path / "engine.jsonl")
    told = UserAgent(policy, policy.name, RULES)  # which is given events, one seat at a time
    match(told, told, RULES, 1, records=tmp_path / "events.jsonl")
    assert (tmp_path / "engine.jsonl").read_text() == (tmp_path / "events.jsonl").read_text()

    record = next(read_records(tmp_path / "engine.jsonl"))
    env = marbles_envs.env(RULES, history=9)
    env.reset(seed=record.seed)
    forgetful = []
    for action in (action for turn in record.turns for action in turn.actions):
        observation = env.last()[0]
        assert policy.act(observation) == action
        forgetful.append(policy.act({key: observation[key] for key in ("observation", "action_mask")}) == action)
        env.step(action)
    assert not all(forgetful)


def test_a_scaled_history_is_refused(policy):
    step = BatchEnv(RULES, 1, history=4).stagger(stages=[9])
    with pytest.raises(InputError, match="no history"):
        policy.act(
            {"observation": step.observation[0], "action_mask": step.action_mask[0], "history": step.history[0] / 9}
        )
