"""BatchEnv is the AEC game, many times over."""

import copy
import pickle

import numpy as np
import pytest

import marbles_envs
from marbles_envs import BatchEnv, InputError
from marbles_envs.rules import PRESETS

SHORT = {"marbles": 1, "section": 10, "max_turns": 60}  # some games are won, and some are cut off
FIELDS = ("observation", "action_mask", "to_move", "reward", "terminated", "truncated", "final_state")


def contents(step):
    return [getattr(step, name).tobytes() for name in FIELDS]


def run(batch, steps):
    return [batch.step(batch.random_actions()) for _ in range(steps)]


@pytest.mark.parametrize("preset", PRESETS)
def test_each_game_is_the_aec_game_of_its_seed_to_the_end(preset):
    seeds, endings = list(range(12)), set()
    batch = BatchEnv(
        preset, len(seeds), **SHORT | {"max_turns": {"jokers-3v3": 200, "french-tock": 100}.get(preset, 50)}
    )
    step, envs = batch.reset(seeds), {seed: marbles_envs.env(batch.rules) for seed in seeds}
    for seed, env in envs.items():
        env.reset(seed)
    while envs:
        states, actions = batch.state(), batch.random_actions()
        before, step = step, batch.step(actions)
        for game, env in list(envs.items()):
            seen = env.last()[0]
            assert env.agent_selection == f"player_{before.to_move[game]}"
            assert np.array_equal(seen["observation"], before.observation[game])
            assert np.array_equal(seen["action_mask"], before.action_mask[game])
            assert np.array_equal(env.state(), states[game])
            env.step(actions[game])
            assert np.array_equal(step.reward[game], np.float32(list(env.rewards.values())))
            ending = env.terminations["player_0"], env.truncations["player_0"]
            assert (step.terminated[game], step.truncated[game]) == ending
            if step.truncated[game]:
                assert np.array_equal(step.final_state[game], env.state())
                assert np.array_equal(step.final_observation[game], env.last()[0]["observation"])
                assert env.agent_selection == f"player_{step.final_to_move[game]}"
            if any(ending):
                endings.add(ending)
                assert batch.position(game)["turn"] == 0
                assert step.action_mask[game].any()
                del envs[game]
        assert not step.final_state[~step.truncated].any()
        assert (step.final_to_move[~step.truncated] == -1).all()
    assert endings == {(True, False), (False, True)}


@pytest.mark.parametrize("rules", [{"preset": "tock"}, {"preset": "jokers", "forget_draw": 0.1}])
def test_threads_and_the_size_of_the_batch_change_no_game(rules):
    one, three = (run(BatchEnv(rules, 400, seed=1, threads=threads, **SHORT), 100) for threads in (1, 3))
    assert list(map(contents, one)) == list(map(contents, three))
    for large, small in zip(one, run(BatchEnv(rules, 7, seed=1, **SHORT), 100), strict=True):
        assert np.array_equal(large.observation[:7], small.observation)


def test_a_copy_and_a_pickle_play_on_alike():
    batch = BatchEnv("tock", 64, **SHORT)
    run(batch, 30)
    twins = [copy.deepcopy(batch), pickle.loads(pickle.dumps(batch)), batch]
    first, *others = (list(map(contents, [*run(twin, 80), twin.reset()])) for twin in twins)
    assert others == [first, first]


def test_later_steps_never_write_to_an_earlier_ones_arrays():
    batch = BatchEnv("tock", 8, max_turns=1)
    (step,), (twin,) = run(batch, 1), run(BatchEnv("tock", 8, max_turns=1), 1)
    run(batch, 5)
    assert contents(step) == contents(twin)


def test_one_illegal_action_changes_no_game():
    batch = BatchEnv("jokers", 8)
    step, actions = batch.reset(), batch.random_actions()
    before = [batch.position(game) for game in range(8)]
    actions[7] = step.action_mask[7].argmin()
    for bad, cause in ((actions, "in game 7"), (actions[:7], "expected 8"), (actions + 0.5, "whole numbers")):
        with pytest.raises(ValueError, match=cause):
            batch.step(bad)
    assert [batch.position(game) for game in range(8)] == before


def test_random_actions_are_even_over_the_legal_ones():
    batch = BatchEnv("jokers", 1)
    legal = np.flatnonzero(batch.reset().action_mask)
    picks = np.bincount([batch.random_actions()[0] for _ in range(400 * len(legal))])
    assert len(legal) > 1
    assert np.array_equal(np.flatnonzero(picks), legal)
    assert np.abs(picks[legal] - 400).max() < 90


def test_reset_game_starts_one_game_as_the_aec_environment_would():
    batch, env = BatchEnv("tock", 3), marbles_envs.env("tock")
    run(batch, 9)
    others = [batch.position(0), batch.position(2)]
    typed = {"to_move": 2, "marbles": [[3 + seat, "base", "base", "home2"] for seat in range(4)], "hands": [None] * 4}
    for position in (None, typed):
        step = batch.reset_game(1, seed=42, position=position)
        env.reset(42, {"position": position})
        assert batch.position(1) == env.position()
        assert np.array_equal(step.action_mask[1], env.last()[0]["action_mask"])
        assert [batch.position(0), batch.position(2)] == others
    with pytest.raises(InputError, match="already over"):
        batch.reset_game(1, position=typed | {"turn": 4000})


def test_each_reset_deals_anew_until_a_seed_is_given_again():
    batch = BatchEnv("tock", 4, seed=3)
    first, second, again = batch.reset(), batch.reset(), batch.reset(3)
    assert contents(first) == contents(again) != contents(second)


@pytest.mark.parametrize("keywords", [{"num_envs": 0}, {"num_envs": 10**9}, {"threads": 0}, {"seed": -1}])
def test_a_size_past_its_limit_is_refused_by_name(keywords):
    with pytest.raises(InputError, match=f"{next(iter(keywords))} must be a whole number from"):
        BatchEnv("tock", **keywords)
