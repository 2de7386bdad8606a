"""What lets other libraries learn: the features of moves as an observation, and the reward for progress."""

import pickle

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence

from marbles_agents.features import PaddedFeatures, move_features
from marbles_agents.gym.scorer import MoveScorer
from marbles_agents.view import View
from marbles_envs import BatchEnv, InputError, load_rules

ENV = "marbles_envs:Marbles-v0"
SEATS = {"partner": "greedy", "opponents": "greedy", "illegal_action": "raise"}


def some_observations(rules):
    step = BatchEnv(rules, 64).stagger()
    return {"observation": step.observation, "action_mask": step.action_mask}


@pytest.mark.parametrize("rules", ["tock", "jokers", "dog"])
def test_by_default_every_legal_move_has_a_row_with_its_own_features(rules):
    plain = some_observations(rules)
    seen, features = PaddedFeatures(rules)(plain), move_features(plain["observation"], rules)
    used = seen["move_actions"] >= 0
    assert np.array_equal(used.sum(axis=1), plain["action_mask"].sum(axis=1))
    assert np.array_equal(seen["position"], features.positions)
    assert np.array_equal(seen["move_actions"][used], features.actions)
    assert np.array_equal(seen["moves"][used], features.moves)
    assert not seen["moves"][~used].any()


def test_with_too_little_room_the_rows_are_spread_over_the_moves():
    plain = some_observations("tock")
    full, few = PaddedFeatures("tock")(plain), PaddedFeatures("tock", max_moves=3)(plain)
    counts = plain["action_mask"].sum(axis=1)
    assert counts.min() < 3 < counts.max()
    for row, count in enumerate(counts.tolist()):
        places = [0, -(-count // 3), -(-2 * count // 3)] if count > 3 else [0, 1, 2]
        assert np.array_equal(few["move_actions"][row], full["move_actions"][row, places])
        assert np.array_equal(few["moves"][row], full["moves"][row, places])


def test_a_narrowed_mask_keeps_its_moves_in_the_first_rows():
    plain = some_observations("tock")
    highest = (plain["action_mask"] * np.arange(1, plain["action_mask"].shape[1] + 1)).argmax(axis=1)
    narrowed = plain | {"action_mask": np.eye(plain["action_mask"].shape[1], dtype=np.int8)[highest]}
    assert PaddedFeatures("tock", max_moves=2)(narrowed)["move_actions"].tolist() == [[one, -1] for one in highest]


def test_the_vector_version_equals_single_games_and_a_finished_game_has_no_moves():
    options = SEATS | {"marbles": 1, "section": 10, "features": "basic", "progress_reward": 0.1, "history": 2}
    native = gymnasium.make_vec(ENV, 4, **options)
    singles = gymnasium.make_vec(ENV, 4, "sync", {"autoreset_mode": "SameStep"}, **options)
    assert data_equivalence(native.reset(seed=0), singles.reset(seed=0))
    native, last = pickle.loads(pickle.dumps(native)), []
    for _ in range(30):
        actions = native.action_masks().argmax(axis=1)
        (seen, rewards, ended, _, info), theirs = native.step(actions), singles.step(actions)
        assert seen in native.observation_space
        assert data_equivalence((seen, rewards), theirs[:2])
        for game in np.flatnonzero(ended):
            assert data_equivalence(info["final_obs"][game], theirs[4]["final_obs"][game])
            last.append(info["final_obs"][game]["move_actions"].max())
    assert set(last) == {-1}


@pytest.mark.parametrize("rules", ["tock", "jokers-solo"])
def test_the_rewards_for_progress_add_up_to_the_lead_at_the_end(rules):
    rules = load_rules(rules, marbles=2)
    totals = []
    for weight in (0, 0.5):
        env = gymnasium.make(ENV, rules=rules, progress_reward=weight, **SEATS)
        (seen, _), ended, rewards = env.reset(seed=1), False, []

        def lead(seen):
            teams = np.reshape(View(rules, seen).turns_to_go, (-1, rules.teams)).sum(axis=0)
            return teams[1:].mean() - teams[0]

        first = lead(seen)
        while not ended:
            seen, reward, ended, _, _ = env.step(seen["action_mask"].argmax())
            rewards.append(reward)
        assert any(rewards[:-1]) == bool(weight)
        totals.append(sum(rewards))
    assert totals[1] - totals[0] == pytest.approx(0.5 * (lead(seen) - first), abs=1e-3)


def test_the_scorer_prefers_legal_moves_whatever_its_scores_and_ignores_padding():
    plain = some_observations("tock")
    scorer = MoveScorer(gymnasium.make(ENV, features="basic").observation_space)
    scorer.score[-1].bias.data -= 1000
    logits = []
    for max_moves in (None, 1000):
        seen = PaddedFeatures("tock", max_moves=max_moves)(plain)
        logits.append(scorer(*(torch.from_numpy(seen[key]) for key in ("position", "moves", "move_actions"))))
    assert torch.equal(*logits)
    assert logits[0].softmax(dim=1)[plain["action_mask"] == 0].max() < 1e-12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "basics"}, "Did you mean"),
        ({"features": "basic", "flat": True}, "cannot be flat"),
        ({"max_moves": 8}, "Pass features"),
        ({"features": "basic", "max_moves": 0}, "max_moves must be"),
        ({"features": "basic", "num_envs": 100_000}, "the limit is"),
        ({"progress_reward": float("nan")}, "progress_reward must be"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make_vec(ENV, **options)
