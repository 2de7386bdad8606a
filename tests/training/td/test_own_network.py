"""td with a user's torch network: the built-in one's samples, and a run and an agent like any other."""

import copy
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from tiny_runs import recipe_file, torchrun
from torch import nn
from twin import mid_game

import marbles_agents
from marbles_agents.advice import advise
from marbles_agents.levels.noisy import NoisyAgent
from marbles_agents.policy import load_policy
from marbles_agents.policy.master_files import MET, read_torch_master
from marbles_agents.policy.torch_master import TorchMaster
from marbles_agents.search.searcher import SearchAgent
from marbles_agents.value.agent import Master
from marbles_agents.value.features import ROWS
from marbles_agents.value.network import HEAD_SCALE
from marbles_app.cli import main
from marbles_envs import BatchEnv, InputError, load_rules
from marbles_envs.games import Games
from marbles_training import compare, load_recipe, match, train
from marbles_training.job.algorithm import Job
from marbles_training.job.ranks import Ranks
from marbles_training.td.learner import TDLearner
from marbles_training.td.torch_games import TorchSelfPlay

EXAMPLE = str(Path(__file__).parents[3] / "examples" / "own_network.py")
Twin = runpy.run_path(EXAMPLE)["Twin"]
SHORT = {"preset": "tock", "marbles": 1, "max_turns": 100}
TINY = {"algorithm": "td", "rules": SHORT, "samples": 10_000, "games": 160, "steps": 2, "ratings": 2}
TINY |= {"rating_games": 2, "threads": 1, "checkpoint_seconds": 0, "styled_games": 0.3, "past_games": 0.3}
BRIEF = TINY | {"samples": 1, "games": 8, "ratings": 1}
MINE = """
from torch import nn

class Small(nn.Module):
    def __init__(self, inputs, teams):
        super().__init__()
        self.rows = nn.EmbeddingBag(inputs + 1, 4, mode="sum", padding_idx=0, sparse=True)
        self.head = nn.Sequential(nn.BatchNorm1d(4), nn.Dropout(0.1), nn.Linear(4, teams))
        self.unused = nn.Linear(1, 1)

    def forward(self, active):
        return self.head(self.rows(active + 1))
"""


def narrow(inputs, teams):
    return Twin(inputs, teams, 8, ())


def same(first, second):
    first, second = read_torch_master(first).tensors, read_torch_master(second).tensors
    return all(np.array_equal(first[name], second[name]) for name in first)


class Exact(nn.Module):
    """Some weights of the built-in network, in torch."""

    def __init__(self, weights):
        super().__init__()
        self.rows = torch.from_numpy(np.pad(weights.embedding, ((0, 1), (0, 0))) / weights.version.scale)
        self.layers = {name: torch.from_numpy(layer.astype(float)) for name, layer in weights.layers().items()}

    def forward(self, active):
        hidden, bias, out, out_bias = self.layers.values()
        first = nn.functional.embedding_bag(active % len(self.rows), self.rows, mode="sum").relu()
        return ((first @ hidden.flatten(1).T / HEAD_SCALE + bias).relu() @ out[:8].T + out_bias[:8]).float()


def built_in(seed=0, **settings):
    learner = TDLearner(Job(load_recipe(TINY | {"width": 64, "games": 16, "seed": seed} | settings), Ranks(), []))
    learner.begin()
    return learner


@pytest.mark.parametrize(
    "settings",
    [
        {"rules": {"preset": "dog", "marbles": 1}, "styled_games": 0.5, "past_games": 0.5},
        {"rules": {"preset": "jokers", "marbles": 1}, "vary": {"players": [3, 6], "teams": [2, 3]}},
        {"opponents": ["greedy"], "scripted_opponents": 0.5},
    ],
    ids=["styles", "tables", "opponents"],
)
def test_with_the_same_weights_it_gets_the_samples_and_targets_of_the_built_in_network(settings):
    learner, past = built_in(**settings), built_in(1).model.playing
    weights, kernels = learner.model.playing, learner.self_play
    batched = TorchSelfPlay(learner.job, learner.mixture, weights.groups)
    twins = [lambda inputs, own=own: own(torch.from_numpy(inputs)).numpy() for own in map(Exact, (weights, past))]
    places, moves = kernels.round(weights, past, 0.6, np.random.default_rng(0))
    own_places, own_moves = batched.round(*twins, 0.6, np.random.default_rng(0))
    assert len(places) > 100
    assert (len(own_places), own_moves) == (len(places), moves)
    for ours, theirs in zip(batched.samples[own_places], kernels.samples[places], strict=True):
        assert ours["active"][: ours["count"]].tolist() == theirs["active"][: theirs["count"]].tolist()
        assert np.allclose(ours["target"][: ours["teams"]], theirs["target"][: theirs["teams"]], atol=1e-4)


@pytest.mark.parametrize("rules", [SHORT, {"preset": "jokers-solo", "marbles": 1}])
def test_with_the_same_weights_it_states_the_chances_of_a_master_and_makes_the_same_level(rules):
    rules, weights = load_rules(rules), built_in().model.playing
    master = Master("built in", rules, weights)
    twin = TorchMaster("twin", rules, Exact(weights), weights.groups, {MET: np.ones(ROWS, bool)})
    games = Games.new(rules, range(100))
    while games.over.sum() < 10:
        rows = np.flatnonzero(~games.over)
        games.step(marbles_agents.load("expert", rules).act_batch(*games.observe(rows)), rows)
    observations = games.observe(seats=1)[0]
    for question in ("win_chances", "action_values", "action_chances"):
        ours, theirs = (getattr(agent, question)(observations) for agent in (twin, master))
        assert ours.dtype == np.float32
        assert np.allclose(ours, theirs, atol=1e-3, equal_nan=True), question
    seen = games.observe(np.flatnonzero(~games.over))
    assert np.array_equal(*(NoisyAgent("level", agent, 2, seed=1).act_batch(*seen) for agent in (twin, master)))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return train(TINY, tmp_path_factory.mktemp("own"), network=narrow)


def test_one_layer_learns_to_beat_greedy(tmp_path):
    rules = {"preset": "tock", "marbles": 2}
    settings = {"algorithm": "td", "rules": rules, "samples": 120_000, "games": 128, "steps": 2, "minibatch": 256}
    run = train(settings, tmp_path, network=lambda *sizes: Twin(*sizes, 16, ()), rating_games=2, threads=1)
    assert match(run.agent, "greedy", rules, 600, seed=1).low > 0.5


def test_threads_change_no_result(tmp_path, whole):
    assert same(train(TINY, tmp_path, network=narrow, threads=2).policy, whole.policy)


def test_it_resumes_exactly_and_two_processes_come_to_the_weights_of_one(tmp_path, monkeypatch, capsys):
    (tmp_path / "mine_for_td.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    command = ["train", recipe_file(tmp_path, TINY), "--network", "mine_for_td:Small", "--device", "cpu:0", "--out"]
    assert main([*command, "whole"]) == 0
    stopped = train(TINY, "stopped", network="mine_for_td:Small", callback=lambda metrics: False)
    assert not same(stopped.policy, "whole/last.safetensors")
    assert main(["train", "--resume", "--out", "stopped"]) == 2
    assert "network of your own" in capsys.readouterr().err
    assert main([*command, "stopped", "--resume"]) == 0
    torchrun(tmp_path, "-m", "marbles_app", *command, "two")
    assert all(same(f"{run}/last.safetensors", "whole/last.safetensors") for run in ("stopped", "two"))


def test_its_file_plays_only_with_the_factory_and_then_everywhere(whole):
    with pytest.raises(InputError, match="Pass its factory as `network`"):
        marbles_agents.load(whole.folder, SHORT)
    with pytest.raises(InputError, match="do not fit"):
        load_policy(whole.folder, SHORT, network=Twin)
    agent, (observations, masks) = load_policy(whole.folder, SHORT, network=narrow), mid_game(load_rules(SHORT), 20, 9)
    for other in (whole.agent, copy.copy(agent), copy.deepcopy(agent)):
        assert np.array_equal(other.action_values(observations), agent.action_values(observations), equal_nan=True)
    assert match(SearchAgent(agent, 2), agent, SHORT, 2, luck=agent).games == 2
    assert advise(BatchEnv(SHORT, 1).position(0), agent, budget=8)
    assert compare([whole.folder], games=2, network=narrow).runs[0]["games"] == 2
    with pytest.raises(InputError, match="offers an action that is illegal"):
        agent.act_batch(observations, np.ones_like(masks))


def test_an_input_that_training_never_met_changes_nothing(whole):
    file, rules = read_torch_master(whole.folder), load_rules(SHORT, section=12)
    rows = np.where(file.tensors[MET][:, None], file.tensors["rows.weight"], 9).astype(np.float32)
    values = [
        TorchMaster("", rules, whole.agent.network, file.sizes.groups, file.tensors | changed).win_chances(
            mid_game(rules, 20, 9)[0]
        )
        for changed in ({}, {"rows.weight": rows}, {"rows.weight": rows, MET: np.ones(ROWS, bool)})
    ]
    assert [np.array_equal(values[0], other) for other in values[1:]] == [True, False]


def test_a_run_starts_from_another_with_the_same_network_only(tmp_path, whole):
    unchanged = {"samples": 1, "games": 8, "learning_rate": 0, "ratings": 1, "rating_games": 2}
    begun = train(unchanged, tmp_path / "a", start_from=whole.folder, network=narrow)
    assert (begun.recipe.algorithm, begun.recipe.rules) == ("td", whole.recipe.rules)
    weights = [read_torch_master(path).tensors["rows.weight"] for path in (begun.policy, whole.best)]
    assert np.array_equal(*weights)
    with pytest.raises(InputError, match="Give its factory as network"):
        train(unchanged, tmp_path / "b", start_from=whole.folder)
    with pytest.raises(InputError, match="master has the built-in network"):
        train(unchanged, tmp_path / "b", start_from="master", network=narrow)
    with pytest.raises(InputError, match=f'Did you mean "{whole.folder}"'):
        train(unchanged, tmp_path / "b", start_from=f"{whole.folder}x")


def test_the_example_trains_both_networks_and_loads_its_own_again(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    folders = iter(["runs/twin", "runs/built-in"])
    monkeypatch.setattr("marbles_training.train", lambda **given: train(BRIEF, next(folders), **given, rules="tock"))
    monkeypatch.setattr("sys.argv", [EXAMPLE, "--samples", "1", "--games", "2"])
    example = runpy.run_path(EXAMPLE, run_name="__main__")
    assert capsys.readouterr().out.count("against expert") == 2
    assert example["trained"]("tock").kind == "torch master"
    with pytest.raises(InputError, match="not trained by td with a network of your own"):
        train(start_from="runs/built-in", network=Twin)
    with pytest.raises(InputError, match='it is a "master"'):
        load_policy("runs/built-in", "tock", network=Twin)


class Unpadded(nn.Embedding):
    def forward(self, active):
        return nn.functional.embedding(active.flatten(), self.weight)


class Diverging(Twin):
    def forward(self, active):
        return super().forward(active) / (not self.training)


class Confused(nn.Linear):
    def forward(self, active):
        return active.nothing


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"network": lambda inputs, teams: None}, "must return a torch.nn.Module"),
        ({"network": lambda inputs, teams: narrow(inputs, 1)}, r"logits of shape \(11, 2\), got shape \(11, 1\)"),
        ({"network": Confused}, r"raised AttributeError.*test_own_network.py, line \d+"),
        ({"network": Unpadded}, "raised IndexError"),
        ({"network": narrow, "device": "cuda:99"}, 'device "cuda:99" cannot be used'),
        ({"network": Diverging}, "became NaN"),
    ],
)
def test_a_network_that_goes_wrong_is_named(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        train(BRIEF | settings, tmp_path)
