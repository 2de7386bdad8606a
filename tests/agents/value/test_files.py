"""A master's files and exports, and the rules that they fit."""

import random
import subprocess
import sys
import warnings

import numpy as np
import onnxruntime
import pytest
from generated import some_rules
from twin import VERSIONS, Twin, log_odds, mid_game, random_weights, same_weights

import marbles_agents
from marbles_agents.onnx_export import export_onnx
from marbles_agents.value.agent import Master
from marbles_agents.value.features import GROUPS, ROWS_OF
from marbles_agents.value.mixture import Mixture, read_vary
from marbles_agents.value.move_inputs import move_inputs
from marbles_agents.value.network import CEILING, LARGEST_FAN_IN, LARGEST_WEIGHT
from marbles_agents.value.onnx import master_as_onnx
from marbles_agents.value.storing import read_master, stamp, write_master
from marbles_agents.value.weights import FIRST
from marbles_agents.weights import write_weights
from marbles_envs import BatchEnv, InputError, load_rules

JOKERS = load_rules("jokers")
MIXTURE = Mixture(JOKERS, {"players": [2, 4, 6], "teams": [2, 3], "marbles": [3]})
WEIGHTS = random_weights(1)
TENSORS = WEIGHTS.tensors()
LARGE = TENSORS["way/large"]


@pytest.fixture
def path(tmp_path):
    write_master(tmp_path / "m.safetensors", MIXTURE, WEIGHTS, {"samples": 5})
    return tmp_path / "m.safetensors"


@pytest.mark.parametrize("version", VERSIONS)
def test_a_file_gives_back_its_weights(tmp_path, version):
    weights = random_weights(1, version=VERSIONS[version])
    weights.embedding[0, :6] = [-LARGEST_WEIGHT, -129, -128, 127, 128, LARGEST_WEIGHT]  # at the ends of a byte
    write_master(tmp_path / "m.safetensors", MIXTURE, weights, {"samples": 5})
    file = read_master(tmp_path / "m.safetensors")
    assert (file.mixture, file.about["samples"], file.about["format_version"]) == (MIXTURE, 5, weights.version.number)
    assert same_weights(file.weights, weights)


def test_a_file_plays_without_torch(path):
    code = f"import sys, marbles_training as t; t.match({str(path)!r}, 'master', 'jokers', 2)"
    code += "; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_file_from_before_a_group_was_added_never_reads_that_group(tmp_path):
    earlier = tuple(group for group in GROUPS if group != "threat")
    write_master(tmp_path / "m.safetensors", MIXTURE, random_weights(1, groups=earlier), {})
    weights = read_master(tmp_path / "m.safetensors").weights
    assert weights.groups == earlier
    assert not weights.embedding[ROWS_OF["threat"]].any()


def with_fan_in(total, sign):
    hidden = np.zeros((64, 64), np.int16)
    hidden[-1] = total // 64 * sign
    hidden[-1, 0] += total % 64 * sign
    return {"head/hidden": hidden}


@pytest.mark.parametrize(
    ("about", "tensors", "cause"),
    [
        ({"format_version": 3}, {}, "Upgrade"),
        ({"format_version": 1}, {}, "its head is not that of version 1"),
        ({}, dict.fromkeys(TENSORS) | random_weights(1, version=FIRST).tensors(), "its head is not that of version 2"),
        ({"inputs_version": 2}, {}, "Upgrade"),
        ({}, {"tides/rows": np.zeros((1, 64), np.int16)}, '"tides", which this release lacks'),
        ({"vary": {"marbles": [9]}}, {}, "marbles must be"),
        ({"any_rules": "some"}, {}, "any_rules must be"),
        ({"rules": None}, {}, "not a master"),
        ({}, {"head/out": None}, "head/out is missing"),
        ({}, {"head/out": np.zeros((8, 64), np.float32)}, "head/out is"),
        ({}, {"head/hidden": np.zeros((64, 1024), np.int16)}, "its width is 1024"),
        ({}, {"head/hidden": np.zeros((64, 65), np.int16)}, "its width is 65"),
        ({}, {"head/hidden": np.zeros((64, 0), np.int16)}, "its width is 0"),
        ({}, {"head/hidden": np.zeros((32, 64), np.int16)}, "head/hidden is"),
        ({}, {"head/bias": np.full(64, np.nan, np.float32)}, "not numbers"),
        ({}, {"bias/rows": np.zeros((1, 128), np.int8)}, "bias/rows is"),
        ({}, {"bias/rows": np.zeros((1, 64), np.float32)}, "bias/rows is float32"),
        ({}, {"bias/numbers": np.array([1], np.uint16)}, "row 1 of bias"),
        ({}, {"way/large": None}, "way/rows is int8"),
        ({}, {"way/values": None}, "way/values is missing"),
        ({}, {"way/large": LARGE.astype(np.int32)}, "way/large is int32"),
        ({}, {"way/large": np.full_like(LARGE, TENSORS["way/rows"].size)}, "names a weight that way/rows lacks"),
        ({}, {"way/values": np.zeros(len(LARGE) + 1, np.int16)}, "way/values is"),
        *(
            ({}, {"way/values": np.full(len(LARGE), value, np.int16)}, "could overflow")
            for value in (LARGEST_WEIGHT + 1, -LARGEST_WEIGHT - 1, -(2**15))
        ),
        *(({}, with_fan_in(LARGEST_FAN_IN + 1, sign), "could overflow") for sign in (1, -1)),
        ({}, {"head/hidden": np.full((64, 64), -(2**15), np.int16)}, "could overflow"),
    ],
)
def test_a_later_or_malformed_file_is_refused_with_its_cause(tmp_path, about, tensors, cause):
    kept = {name: array for name, array in (TENSORS | tensors).items() if array is not None}
    write_weights(tmp_path / "m.safetensors", stamp(MIXTURE, WEIGHTS) | about, kept)
    with pytest.raises(InputError, match=cause):
        marbles_agents.load(tmp_path / "m.safetensors", JOKERS)


@pytest.mark.parametrize("version", VERSIONS)
def test_any_tensor_that_is_missing_or_of_another_type_or_shape_is_refused(tmp_path, version):
    weights = random_weights(1, groups=("bias", "hand"), version=VERSIONS[version])
    tensors = weights.tensors()
    for name, array in tensors.items():
        for wrong in ({}, {name: array.astype(np.float64)}, {name: array[None]}, {name: np.zeros((), array.dtype)}):
            others = {other: kept for other, kept in tensors.items() if other != name}
            write_weights(tmp_path / "m.safetensors", stamp(MIXTURE, weights), others | wrong)
            with pytest.raises(InputError, match=f"damaged: {name.split('/')[0]}/"):
                read_master(tmp_path / "m.safetensors")


@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: data[:-1] + bytes([data[-1] ^ 1])])
def test_a_damaged_file_is_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        marbles_agents.load(path, JOKERS)


def test_it_plays_what_it_has_met_in_silence_gives_notice_of_house_rules_and_refuses_other_tables(path):
    with warnings.catch_warnings(action="error"):
        marbles_agents.load(path, load_rules("jokers", players=6, teams=3, marbles=3, max_turns=50))
    with pytest.warns(UserWarning, match="never played with these rules' home_entry"):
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


def test_a_master_for_any_rules_loads_under_all_in_silence(tmp_path):
    write_master(tmp_path / "m.safetensors", Mixture(JOKERS, any_rules=True), random_weights(1, groups=("bias",)), {})
    with warnings.catch_warnings(action="error"):
        for seed in range(20):
            rules = some_rules(random.Random(seed), "family")
            assert marbles_agents.load(tmp_path / "m.safetensors", rules).rules == rules


def test_a_master_for_house_rules_has_met_a_few_changes_at_the_tables_that_vary_allows(tmp_path):
    write_master(tmp_path / "m.safetensors", Mixture(JOKERS, house_rules=True), random_weights(1, groups=("bias",)), {})
    anywhere = read_master(tmp_path / "m.safetensors").mixture
    in_couples = Mixture(JOKERS, {"players": [4, 6], "teams": [2]}, house_rules=True)
    for players, teams, fits in [(6, 2, True), (6, 3, False), (8, 2, False)]:
        rules = load_rules("jokers", players=players, teams=teams, passing="all", cards={"J": "swap"})
        assert (anywhere.fits(rules), in_couples.fits(rules), anywhere.strange_options(rules)) == (True, fits, [])
    assert len(anywhere.strange_options(load_rules("jokers", cards=dict.fromkeys("2345679", "swap")))) == 7
    assert not anywhere.fits(load_rules("dog"))


@pytest.mark.parametrize("version", VERSIONS)
def test_an_export_is_the_same_master_at_every_table_that_it_fits(tmp_path, version):
    weights = random_weights(1, version=VERSIONS[version])
    write_master(tmp_path / "m.safetensors", MIXTURE, weights, {})
    assert export_onnx(tmp_path / "m.safetensors", tmp_path / "m.onnx") == JOKERS
    for rules in (JOKERS, load_rules("jokers", players=6, teams=3)):
        exported, master = marbles_agents.load(tmp_path / "m.onnx", rules), Master("", rules, weights)
        assert same_weights(exported.weights, weights)
        observations, masks = mid_game(rules, 40, 60)
        assert np.array_equal(exported.win_chances(observations), master.win_chances(observations))
        assert np.array_equal(exported.act_batch(observations, masks), master.act_batch(observations, masks))
    with pytest.raises(InputError, match="cannot play tock"):
        marbles_agents.load(tmp_path / "m.onnx", "tock")


def sums_after_checking_the_graph(master, observations):
    """Runs the export as a program in another language would. Returns the first layer's sums, in wide numbers."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = master_as_onnx(master.mixture, master.weights)
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    moves = move_inputs(observations, master.rules, master.weights.groups)
    parts = np.array_split(moves.inputs, len(moves.inputs) // 64)
    logits = np.concatenate([session.run(["logits"], {"inputs": part})[0] for part in parts])
    found = master.log_odds(observations)[moves.owners, moves.actions]
    asked = found < 25
    assert asked.mean() > 0.9
    np.testing.assert_allclose(log_odds(logits[:, : master.rules.teams])[asked], found[asked], atol=1e-3)
    twin = Twin(master.weights)
    twin.outputs(moves.inputs[asked])
    return twin.sums.detach().numpy() * master.weights.version.scale


def test_the_graph_of_master_1_wraps_round_in_real_games_as_its_kernels_do():
    master, batch = marbles_agents.load("master-1", "jokers-3v3"), BatchEnv("jokers-3v3", 16, seed=1)
    step, observations = batch.reset(), []
    for _ in range(240):
        step = batch.step(master.act_batch(step.observation, step.action_mask))
        observations.append(step.observation.copy())
    assert (np.abs(sums_after_checking_the_graph(master, np.concatenate(observations[60::20]))) > 2**15).any()


def test_the_graph_of_version_2_stops_at_the_ceiling_as_its_kernels_do():
    weights = random_weights(2)
    weights.embedding[:, :2] = LARGEST_WEIGHT, CEILING // 150
    rules = load_rules("jokers", players=6, teams=3)
    sums = sums_after_checking_the_graph(Master("", rules, weights), mid_game(rules, 24)[0])
    assert sums[:, 0].max() > 2**15
    assert sums[:, 1].min() < CEILING < sums[:, 1].max()
