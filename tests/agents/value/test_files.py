"""A master's files and exports, and the rules that they fit."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
from twin import random_weights

import marbles_agents
from marbles_agents.onnx_export import export_onnx
from marbles_agents.value.storing import read_master, stamp, write_master
from marbles_agents.value.inputs import GROUPS, rows_of
from marbles_agents.value.mixture import Mixture, read_vary
from marbles_agents.weights import write_weights
from marbles_envs import BatchEnv, InputError, load_rules

JOKERS = load_rules("jokers")
MIXTURE = Mixture(JOKERS, {"players": [2, 4, 6], "teams": [2, 3], "marbles": [3]})
WEIGHTS = random_weights(1)


@pytest.fixture
def path(tmp_path):
    write_master(tmp_path / "m.safetensors", MIXTURE, WEIGHTS, {"samples": 5})
    return tmp_path / "m.safetensors"


def test_a_file_gives_back_its_weights_and_plays_without_torch(path):
    file = read_master(path)
    assert (file.mixture, file.about["samples"]) == (MIXTURE, 5)
    assert np.array_equal(file.weights.rows, WEIGHTS.rows)
    assert file.weights.head.tobytes() == WEIGHTS.head.tobytes()
    code = f"import sys, marbles_training as t; t.match({str(path)!r}, 'master', 'jokers', 2)"
    code += "; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_file_from_before_a_group_was_added_never_reads_that_group(tmp_path):
    earlier = tuple(group for group in GROUPS if group != "threat")
    write_master(tmp_path / "m.safetensors", MIXTURE, random_weights(1, groups=earlier), {})
    weights = read_master(tmp_path / "m.safetensors").weights
    assert weights.groups == earlier
    assert not weights.rows[rows_of("threat")].any()


@pytest.mark.parametrize(
    ("about", "tensors", "cause"),
    [
        ({"format_version": 2}, {}, "Upgrade"),
        ({"inputs_version": 2}, {}, "Upgrade"),
        ({}, {"tides/rows": np.zeros((1, 64), np.int16)}, '"tides", which this release lacks'),
        ({"vary": {"marbles": [9]}}, {}, "marbles must be"),
        ({"rules": None}, {}, "not a master"),
        ({}, {"head/out": None}, "head/out is missing"),
        ({}, {"head/hidden": np.zeros((32, 1024), np.int16)}, "its width is 1024"),
        ({}, {"head/hidden": np.zeros((32, 65), np.int16)}, "its width is 65"),
        ({}, {"head/hidden": np.zeros((16, 64), np.int16)}, "head/hidden is"),
        ({}, {"head/bias": np.full(32, np.nan, np.float32)}, "not numbers"),
        ({}, {"bias/rows": np.zeros((1, 128), np.int16)}, "bias/rows is"),
        ({}, {"bias/rows": np.zeros((1, 64), np.float32)}, "bias/rows is float32"),
        ({}, {"bias/numbers": np.array([1], np.uint16)}, "row 1 of bias"),
    ],
)
def test_a_later_or_malformed_file_is_refused_with_its_cause(tmp_path, about, tensors, cause):
    kept = {name: array for name, array in (WEIGHTS.tensors() | tensors).items() if array is not None}
    write_weights(tmp_path / "m.safetensors", stamp(MIXTURE) | about, kept)
    with pytest.raises(InputError, match=cause):
        marbles_agents.load(tmp_path / "m.safetensors", JOKERS)


@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: data[:-1] + bytes([data[-1] ^ 1])])
def test_a_damaged_file_is_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        marbles_agents.load(path, JOKERS)


def test_it_plays_what_it_has_met_in_silence_gives_notice_of_house_rules_and_refuses_other_tables(path):
    with warnings.catch_warnings(action="error"):
        marbles_agents.load(path, load_rules("jokers", players=6, teams=3, marbles=3, max_turns=50))
    with pytest.warns(UserWarning, match="never played with this home_entry"):
        marbles_agents.load(path, load_rules("jokers", home_entry="forced"))
    for rules in ("tock", "jokers-solo", {"preset": "jokers", "players": 8}):
        with pytest.raises(InputError, match="marbles train --algorithm td --rules"):
            marbles_agents.load(path, rules)


def test_a_mixture_is_read_as_typed_and_draws_only_tables_that_can_be_played():
    assert read_vary(JOKERS, {"Players": ["6", 3], "teams": 3, "home entry": "FORCED"}) == {
        "players": [6, 3],
        "teams": [3],
        "home_entry": ["forced"],
    }
    drawn = MIXTURE.draw(60, np.random.default_rng(0))
    assert {(rules.players, rules.teams) for rules in drawn} == {(2, 2), (4, 2), (6, 2), (6, 3)}
    for vary, cause in [
        ({"teams": [3]}, "does not divide"),
        ({"marbels": [1]}, "Did you mean"),
        ({"decks": []}, "no values"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_vary(JOKERS, vary)


def test_an_export_judges_as_the_master_does_at_every_table_that_it_fits(path, tmp_path):
    assert export_onnx(path, tmp_path / "m.onnx") == JOKERS
    for rules in (JOKERS, load_rules("jokers", players=6, teams=3)):
        master, exported = (marbles_agents.load(file, rules) for file in (path, tmp_path / "m.onnx"))
        batch = BatchEnv(rules, 40, seed=1)
        for _ in range(60):
            step = batch.step(batch.random_actions())
        scores = master.log_odds(step.observation)
        assert exported.log_odds(step.observation) == pytest.approx(scores, abs=1e-4)
        assert exported.win_chances(step.observation) == pytest.approx(master.win_chances(step.observation), abs=1e-4)
        played = exported.act_batch(step.observation, step.action_mask)
        assert scores[np.arange(40), played] == pytest.approx(scores.max(axis=1), abs=1e-4)
    with pytest.raises(InputError, match="cannot play tock"):
        marbles_agents.load(tmp_path / "m.onnx", "tock")
