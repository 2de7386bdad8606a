"""What every feature set promises, and what the raw, the sparse and a user's own hold."""

import pickle
from collections import Counter

import numpy as np
import pytest

from marbles_agents.features import FEATURE_SETS, feature_names, feature_sizes, move_features
from marbles_agents.value.features import FIRST_GROUPS
from marbles_agents.value.move_inputs import move_inputs
from marbles_envs import BatchEnv, InputError, load_rules
from marbles_envs.rules import PRESETS


def mid_game(rules, games=16):
    batch = BatchEnv(rules, games, seed=3)
    for _ in range(90):
        step = batch.step(batch.random_actions())
    return step


@pytest.mark.parametrize("name", ["basic", "raw", "sparse"])
@pytest.mark.parametrize("rules", PRESETS)
def test_a_set_describes_exactly_the_legal_moves(rules, name):
    step = mid_game(rules)
    positions, moves, owners, actions = move_features(step.observation, rules, features=name)
    assert (positions.shape[1], moves.shape[1]) == feature_sizes(rules, features=name)
    assert sorted(zip(owners, actions, strict=True)) == list(map(tuple, np.argwhere(step.action_mask)))
    without = move_features(step.observation, rules, with_moves=False, features=name)
    assert np.array_equal(without.positions, positions)
    assert not len(without.moves)


@pytest.mark.parametrize(
    ("rules", "name"), [("tock", "foresight"), *((rules, name) for rules in PRESETS for name in ("basic", "raw"))]
)
def test_every_feature_has_a_name_of_its_own(rules, name):
    names = feature_names(rules, features=name)
    assert tuple(map(len, names)) == tuple(len(set(some)) for some in names) == feature_sizes(rules, features=name)


def test_names_stand_over_their_columns():
    step = mid_game("tock")
    layout = BatchEnv("tock", 1).layout
    fields = layout.fields(step.observation)
    positions, moves, owners, actions = move_features(step.observation, "tock", features="foresight")
    names = feature_names("tock", features="foresight")
    for name, values in {
        "hand: K": fields["hand"][:, 12],
        "seat 2: in base": fields["in_base"][:, 2] * 4,
        "seat 3: deals": fields["dealer"][:, 3],
        "has steps left": fields["steps_left"][:, 0] > 0,
    }.items():
        assert np.array_equal(positions[:, names.position.index(name)], values)
    folds = [layout.action(action).kind == "fold" for action in actions]
    assert moves[:, names.move.index("passes")].tolist() == folds
    assert moves[:, names.move.index("own change: in base")] @ moves[:, names.move.index("comes out")] < 0
    assert len(owners) > sum(folds) > 0


def test_the_raw_features_are_the_observation_and_the_action():
    step = mid_game("jokers")
    positions, moves, _, actions = move_features(step.observation, "jokers", features="raw")
    assert np.array_equal(positions, step.observation)
    assert np.array_equal(moves, np.eye(step.action_mask.shape[1])[actions])


@pytest.mark.parametrize("rules", PRESETS)
def test_a_sparse_position_with_a_moves_changes_is_what_the_master_is_told(rules):
    step = mid_game(rules)
    positions, moves, owners, _ = move_features(step.observation, rules, features="sparse")
    masters = move_inputs(step.observation, rules, FIRST_GROUPS).inputs
    for owner, changes, inputs in zip(owners, moves, masters, strict=True):
        on = Counter([*positions[owner][positions[owner] > 0], *changes[changes > 0]])
        on.subtract(-changes[changes < 0])
        assert on == Counter(inputs[inputs >= 0] + 1)
    assert feature_names(rules, features="sparse").position[0] == "bias[0]"


@pytest.mark.parametrize("name", FEATURE_SETS)
def test_a_set_refuses_what_is_no_observation_and_pickles_by_name(name):
    observations = mid_game("tock").observation
    observations[5, 3] = np.nan
    with pytest.raises(InputError, match="observation 5"):
        FEATURE_SETS[name].describe(observations, load_rules("tock"))
    pickled = pickle.dumps(FEATURE_SETS[name])
    assert pickle.loads(pickled) == FEATURE_SETS[name]
    assert len(pickled) < 200


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda found: found[:3], r"must return \(positions, moves, owners, actions\)"),
        (lambda found: found._replace(positions=found.positions[1:]), "positions of shape"),
        (lambda found: found._replace(moves=found.moves[:, 0]), "moves of shape"),
        (lambda found: found._replace(moves=found.moves * np.nan), "a NaN or an infinity in moves"),
        (lambda found: found._replace(owners=found.owners[::-1]), "ascending"),
        (lambda found: found._replace(actions=found.actions * 0), "each legal action"),
        (lambda found: found._replace(positions=found.positions[:, :0]), "from 1 to 4,096"),
        (lambda found: found.position, "raised AttributeError"),
    ],
)
def test_a_users_wrong_features_are_named_with_their_line(spoil, problem):
    def mine(observations, rules):
        return spoil(move_features(observations, rules))

    with pytest.raises(InputError, match=problem) as caught:
        feature_sizes("tock", features=mine)
    assert caught.match(r"features .*\.mine .*test_sets\.py, line \d+")


def test_a_users_features_may_bring_their_names():
    def mine(observations, rules):
        found = move_features(observations, rules)
        return found._replace(positions=found.positions[:, :1], moves=found.moves[:, :2])

    assert feature_names("tock", features=mine) == (["position 0"], ["move 0", "move 1"])
    mine.names = ["turns"], ["ace", "two"]
    assert feature_names("tock", features=mine).move == ["ace", "two"]
