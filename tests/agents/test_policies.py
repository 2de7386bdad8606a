import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
import torch

import marbles_agents
from marbles_agents.policy.network import WhitenedLinear, frozen
from marbles_agents.policy.storing import read_policy
from marbles_agents.shipped.champions import champion_path
from marbles_envs import BatchEnv, InputError, load_rules
from marbles_envs.rules import PRESETS
from marbles_training import load_recipe, match

CHAMPION = champion_path(load_rules("tock"))


@pytest.mark.parametrize("preset", [name for name in PRESETS if load_rules(name).of_first_release])
def test_each_first_preset_has_a_small_champion_that_beats_expert_and_was_trained_from_its_recipe(preset, request):
    path = champion_path(load_rules(preset))
    assert path.stat().st_size < 3_000_000
    result = match("champion", "expert", preset, 60, seed=1)
    assert result.low > result.par
    recipe = load_recipe(request.config.rootpath / "configs" / "champions" / f"{preset}.toml")
    assert load_recipe(read_policy(path).about["recipe"], threads=None) == recipe


def test_a_policys_chances_sum_to_one_over_teams_and_over_legal_moves():
    batch, agent = BatchEnv("jokers-solo", 600), marbles_agents.load("champion", "jokers-solo")
    for _ in range(40):
        step = batch.step(batch.random_actions())
    chances = agent.action_chances(step.observation)
    assert np.allclose(chances.sum(axis=1), 1)
    assert not chances[step.action_mask == 0].any()
    actions = agent.act_batch(step.observation, step.action_mask)
    assert np.allclose(chances[np.arange(600), actions], chances.max(axis=1))
    assert np.allclose(agent.win_chances(step.observation).sum(axis=1), 1)


def test_house_rules_get_a_notice_and_other_layouts_the_command_that_trains():
    with pytest.warns(UserWarning, match="champion was trained for tock"):
        agent = marbles_agents.load("champion", {"preset": "tock", "section": 16, "open_hands": True})
    assert match(agent, "greedy", agent.rules, 40).low > 0.5
    with pytest.raises(InputError, match=r"(?s)marbles train --rules RULES\.toml .*players = 8"):
        marbles_agents.load("champion", {"preset": "jokers", "players": 8})
    with pytest.raises(InputError, match=r"trained for tock, and cannot play jokers.*marbles train --rules jokers"):
        marbles_agents.load(CHAMPION, "jokers")


def rewritten(**changes):
    file = read_policy(CHAMPION)
    return safetensors.numpy.save(changes.pop("weights", file.weights), {"marbles": json.dumps(file.about | changes)})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: CHAMPION.read_bytes()[:-100], "truncated"),
        (lambda: b"", "truncated"),
        (lambda: pickle.dumps({"weights": 1}), "not a policy file"),
        (lambda: safetensors.numpy.save({"x": np.zeros(1)}), "not a marbles policy"),
        (lambda: rewritten(format_version=2), "Upgrade"),
        (lambda: rewritten(features_version=2), "Upgrade"),
        (lambda: rewritten(architecture={"name": "scorer", "width": 10**9}), "width must be"),
        (lambda: rewritten(weights={"x": np.zeros(1)}), "do not fit"),
        (lambda: rewritten(weights={"x": np.array([np.nan])}), "not numbers"),
    ],
)
def test_a_bad_policy_file_says_what_is_wrong(tmp_path, content, cause):
    (tmp_path / "p.safetensors").write_bytes(content())
    with pytest.raises(InputError, match=f"p.safetensors: .*{cause}"):
        marbles_agents.load(tmp_path / "p.safetensors")


def test_a_policy_with_a_garbled_header_is_refused_or_loads(tmp_path):
    random, clean, refused = np.random.default_rng(0), CHAMPION.read_bytes(), 0
    for _ in range(60):
        data = bytearray(clean)
        data[random.integers(2500)] = random.integers(256)
        (tmp_path / "p.safetensors").write_bytes(data)
        try:
            marbles_agents.load(tmp_path / "p.safetensors")
        except InputError:
            refused += 1
    assert refused > 30


@pytest.mark.parametrize(("name", "cause"), [("champoin", 'Did you mean "champion"'), ("runs/none", "no such policy")])
def test_an_unknown_agent_gets_the_way_out(name, cause):
    with pytest.raises(InputError, match=cause):
        marbles_agents.load(name)


def test_whitening_decorrelates_ignores_unused_features_and_folds_away():
    torch.manual_seed(0)
    first, noise = 5 + 10 * torch.randn(4000), torch.randn(4000)
    sample = torch.stack([first, first + 10 * noise, torch.zeros(4000)], dim=1)
    network = torch.nn.Sequential(WhitenedLinear(3, 4))
    network[0].adapt(sample)
    whitened = ((sample - network[0].mean) @ network[0].whitening.T)[:, :2]
    assert torch.allclose(whitened.T.cov(), torch.eye(2), atol=0.2)
    assert torch.allclose(frozen(network)(sample + torch.tensor([0, 0, 9])), network(sample), atol=1e-5)
