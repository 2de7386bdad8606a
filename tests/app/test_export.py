import json
import pickle
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import marbles_agents
from marbles_agents.features import FEATURE_SETS, feature_sizes, move_features
from marbles_agents.onnx_export import export_onnx
from marbles_agents.policy.network import Network
from marbles_agents.policy.storing import stamp, write_policy
from marbles_agents.policy.torch_agent import PolicyAgent, architecture, weights_of
from marbles_app.cli import main
from marbles_envs import BatchEnv, InputError, load_rules

WITHOUT_TORCH = """
import sys
sys.modules["torch"] = sys.modules["onnx"] = None  # importing either now raises
import numpy, marbles_agents
agent, seen = marbles_agents.load(sys.argv[1], "tock"), numpy.load(sys.argv[2])
print(agent.act_batch(seen["observations"], seen["masks"]).tolist())
"""


def real_observations(rules, count=1000):
    batch = BatchEnv(rules, count // 20, seed=11)
    steps = [batch.step(batch.random_actions()) for _ in range(600)][::30]
    return np.concatenate([step.observation for step in steps]), np.concatenate([step.action_mask for step in steps])


def untrained_policy(path, rules):
    rules = load_rules(rules)
    torch.manual_seed(0)
    network = Network(*feature_sizes(rules), rules.teams, 16, 16)
    write_policy(path, rules, {"architecture": architecture(network)}, weights_of(network), FEATURE_SETS["basic"])
    return str(path)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "champion.onnx"
    assert main(["export", "champion", str(path)]) == 0
    return path


def test_without_torch_the_export_picks_the_policys_moves_on_1000_real_observations(exported, tmp_path):
    observations, masks = real_observations("tock")
    assert len(masks) == 1000
    assert (masks.sum(axis=1) > 1).sum() > 500
    np.savez(tmp_path / "seen.npz", observations=observations, masks=masks)
    command = [sys.executable, "-c", WITHOUT_TORCH, exported, tmp_path / "seen.npz"]
    picked = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    assert picked == marbles_agents.load("champion", "tock").act_batch(observations, masks).tolist()


def test_a_policy_file_is_exported_under_its_own_rules_and_judges_alike(tmp_path, capsys):
    source, target = untrained_policy(tmp_path / "solo.safetensors", "jokers-solo"), str(tmp_path / "solo.ONNX")
    assert main(["export", source, target, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"file": target, "rules": "jokers-solo"}
    policy, copy = (marbles_agents.load(path, "jokers-solo") for path in (source, target))
    copy, (observations, _) = pickle.loads(pickle.dumps(copy)), real_observations("jokers-solo", 100)
    for rows in (observations, observations[:1]):
        np.testing.assert_allclose(copy.win_chances(rows), policy.win_chances(rows), atol=1e-5)
        np.testing.assert_allclose(copy.action_chances(rows), policy.action_chances(rows), atol=1e-5)


def test_the_file_is_valid_onnx_with_the_documented_names_and_metadata(exported):
    model = onnx.load(exported)
    onnx.checker.check_model(model, full_check=True)
    assert [value.name for value in model.graph.input] == ["positions", "moves", "owners"]
    assert [value.name for value in model.graph.output] == ["scores", "win_logits"]
    about = json.loads({entry.key: entry.value for entry in model.metadata_props}["marbles"])
    assert about.keys() == {
        "checksum",
        "format_version",
        "encoding_version",
        "features_version",
        "features",
        "foresight",
        "rules",
    }
    assert load_rules(about["rules"]) == load_rules("tock")


def test_an_exported_file_plays_a_match(exported, capsys):
    assert main(["match", str(exported), "champion", "--games", "4", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["win_rate"] == 0.5  # the same player, on the same deals


def test_other_rules_are_refused_and_house_rules_get_a_notice(exported, tmp_path):
    with pytest.raises(InputError, match="trained for tock, and cannot play jokers"):
        marbles_agents.load(exported, "jokers")
    house, again = load_rules("tock", knock_own=True), tmp_path / "again.onnx"
    with pytest.warns(UserWarning, match="trained for tock"):
        export_onnx("champion", again, house)
    with pytest.warns(UserWarning, match="trained for tock"):
        marbles_agents.load(again, house)


def test_a_truncated_file_says_so_wherever_it_is_cut(exported, tmp_path, capfd):
    content, cut = exported.read_bytes(), tmp_path / "cut.onnx"
    size = len(content)
    for end in (0, 1, 2, *range(17, size, size // 20), *range(size - 500, size, 7)):
        cut.write_bytes(content[:end])
        with pytest.raises(InputError, match=r"cut.onnx: it is truncated.*Copy it again"):
            marbles_agents.load(cut)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("change", "rules", "message"),
    [
        (None, "tock", "not a marbles policy"),
        ({"format_version": 99}, "tock", "Upgrade"),
        ({"features_version": 99}, "tock", "features version 99"),
        ({"encoding_version": 99}, "tock", "encoding version 99"),
        ({}, "jokers", "its graph does not score"),
    ],
)
def test_wrong_metadata_is_refused(exported, tmp_path, change, rules, message):
    model = onnx.load(exported)
    about = {} if change is None else {"marbles": json.dumps(stamp(load_rules(rules), FEATURE_SETS["basic"]) | change)}
    onnx.helper.set_model_props(model, about)
    onnx.save(model, tmp_path / "changed.onnx")
    with pytest.raises(InputError, match=message):
        marbles_agents.load(tmp_path / "changed.onnx", rules)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["expert", "out.onnx"], '"expert" is not a trained policy'),
        (["search:champion", "out.onnx"], "is not a trained policy"),
        (["champoin", "out.onnx"], 'Did you mean "champion"'),
        (["mine.safetensors", "mine.safetensors"], "must end in .onnx"),
        (["mine.safetensors", "out.onnx", "--rules", "jokers"], "cannot play jokers"),
        (["mine.safetensors", "missing/out.onnx"], "out.onnx"),
        (["absent.onnx", "out.onnx"], "no such file"),
    ],
)
def test_a_bad_export_names_the_cause_and_writes_nothing(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    untrained_policy("mine.safetensors", "tock")
    assert main(["export", *words]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["mine.safetensors"]


def test_a_network_that_tracing_gets_wrong_is_not_written(tmp_path):
    class Counting(torch.nn.Module):
        def forward(self, positions, moves, owners):
            return moves[:, 0] + owners * len(positions), positions[:, :2]

    with pytest.raises(InputError, match="other results as ONNX"):
        export_onnx(PolicyAgent("mine", load_rules("tock"), Counting()), tmp_path / "mine.onnx")
    assert not list(tmp_path.iterdir())


class Ignoring(torch.nn.Module):
    def __init__(self, ignored):
        super().__init__()
        self.ignored = ignored

    def forward(self, positions, moves, owners):
        if self.ignored == "owners":
            return moves.sum(dim=1), positions[:, :2]
        return positions[owners].sum(dim=1), positions[:, :2]


@pytest.mark.parametrize("ignored", ["owners", "moves"])
def test_an_export_takes_all_three_inputs_though_its_network_ignores_one(ignored, tmp_path):
    agent = PolicyAgent("mine", load_rules("tock"), Ignoring(ignored))
    export_onnx(agent, tmp_path / "mine.onnx")
    features = move_features(BatchEnv("tock", 3).reset().observation, "tock")
    inputs = {"positions": features.positions, "moves": features.moves, "owners": features.owners}
    scores, _ = onnxruntime.InferenceSession(tmp_path / "mine.onnx").run(None, inputs)
    np.testing.assert_allclose(scores, agent.evaluate(features)[0], rtol=1e-4)


def test_an_export_with_a_flipped_bit_is_refused_wherever_it_is(tmp_path):
    path = tmp_path / "mine.onnx"
    export_onnx(untrained_policy(tmp_path / "mine.safetensors", "tock"), path)
    clean = path.read_bytes()
    metadata = clean.index(b"checksum") - 20
    for place in (*range(0, metadata, 97), *range(metadata, len(clean))):
        damaged = bytearray(clean)
        damaged[place] ^= 1 << place % 8
        with open(path, "r+b") as file:
            file.write(damaged)
        with pytest.raises(InputError, match=r"damaged|not valid JSON"):
            marbles_agents.load(path)


def test_the_missing_extra_is_named(exported, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert main(["export", "champion", str(tmp_path / "out.onnx")]) == 2
    assert "pip install onnx onnxruntime" in capsys.readouterr().err
    with pytest.raises(InputError, match='"onnx" extra'):
        marbles_agents.load(exported)
