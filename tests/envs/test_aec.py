"""The PettingZoo environment."""

import copy
import json
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from generated import some_position, some_rules
from pettingzoo.test import api_test, seed_test

import marbles_envs
from marbles_envs import Action
from marbles_envs.rules import PRESETS


def step_at_random(rng, env):
    observation, _, terminated, truncated, _ = env.last()
    env.step(None if terminated or truncated else rng.choice(np.flatnonzero(observation["action_mask"])))


def everything_shown(env):
    views = [array.tolist() for agent in env.possible_agents for array in env.observe(agent).values()]
    return views, env.state().tolist(), env.unwrapped.position()


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")  # its advice against dictionaries, which masks need
@pytest.mark.parametrize("preset", PRESETS)
def test_pettingzoos_own_tests_pass(preset):
    api_test(marbles_envs.env(preset, max_turns=150), num_cycles=100)
    seed_test(lambda: marbles_envs.env(preset), num_cycles=100)


@pytest.mark.parametrize("game", ["tock", "jokers"])
def test_a_copy_a_pickle_and_a_position_taken_at_any_moment_play_on_alike(game):
    within_a_seven = 0
    for seed in range(16):
        rng = random.Random(seed)
        env = marbles_envs.env(rules := some_rules(rng, game))
        env.reset(seed, {"position": some_position(rng, rules, sevens=1)})
        restored = marbles_envs.env(rules)
        for moment in range(12):
            position = env.position()
            restored.reset(options={"position": json.loads(json.dumps(position))})
            assert everything_shown(restored) == everything_shown(env)
            within_a_seven += "seven" in position
            if "seven" in position or moment == 11:
                ends = [played_on(twin, seed) for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)))]
                assert env.position() == position
                assert ends[0] == ends[1]
                if moment == 11 or seed % 2:
                    assert played_on(env, seed) == ends[0]
                    break
            if env.agents:
                step_at_random(rng, env)
    assert within_a_seven >= 8


def played_on(env, seed):
    """Far enough for a shuffle, and into the next game."""
    rng = random.Random(seed)
    for _ in env.agent_iter(120):
        step_at_random(rng, env)
    shown = everything_shown(env)
    env.reset()
    return shown, env.position()


@pytest.mark.parametrize("action", ["illegal", -1, 10**6, 2**70, None, "3", 1.5, True, [1]])
def test_an_illegal_action_raises_and_changes_nothing(action):
    env = marbles_envs.env("jokers")
    env.reset(seed=1)
    before = pickle.dumps(env._game), everything_shown(env), env.agent_selection
    with pytest.raises(ValueError, match="The mask allows"):
        env.step(env.last()[0]["action_mask"].argmin() if action == "illegal" else action)
    assert (pickle.dumps(env._game), everything_shown(env), env.agent_selection) == before


def final_results(env):
    results = {}
    for agent in env.agent_iter():
        observation, *results[agent], _ = env.last()
        assert not observation["action_mask"].any()
        env.step(None)
    return [tuple(results[agent]) for agent in env.possible_agents]


@pytest.mark.parametrize(("players", "teams"), [(2, 2), (4, 2), (4, 4), (6, 3), (7, 7), (8, 2), (8, 4)])
def test_each_winner_gets_1_and_the_losers_share_the_opposite(players, teams):
    env = marbles_envs.env("jokers", players=players, teams=teams, marbles=1, max_turns=1)
    marbles = [[13] if seat == 1 else ["home1" if seat % teams == 1 else "base"] for seat in range(players)]
    hands = [["A"] if seat == 1 else None for seat in range(players)]
    env.reset(options={"position": {"to_move": 1, "marbles": marbles, "hands": hands}})
    env.step(env.layout.number(Action("move", "A", 0)))
    results = final_results(env)  # a win on the last turn allowed is a win
    assert results == [(1 if seat % teams == 1 else -1 / (teams - 1), True, False) for seat in range(players)]
    with pytest.raises(ValueError, match="reset"):
        env.step(None)


def test_a_game_is_cut_off_after_max_turns_whole_turns_with_no_reward():
    env, rng = marbles_envs.env("tock", max_turns=60), random.Random(0)
    env.reset(seed=0)
    while not any(env.truncations.values()):
        assert not any(env.rewards.values())
        step_at_random(rng, env)
    assert env.position()["turn"] == 60
    assert "seven" not in env.position()
    assert final_results(env) == [(0, False, True)] * 4


def test_a_reset_without_a_seed_deals_a_new_game_that_follows_from_the_last_seed():
    env, deals = marbles_envs.env("tock"), []
    for seed in (5, None, 5, None):
        env.reset(seed)
        deals.append(env.position())
    assert deals[0] == deals[2] != deals[1] == deals[3]


def test_a_refused_position_leaves_the_game_as_it_was():
    env, other = marbles_envs.env("tock"), marbles_envs.env("tock", knock_own=True)
    env.reset(seed=1)
    other.reset(seed=2)
    before = everything_shown(env)
    with pytest.raises(ValueError, match=r"position: rules: .*knock_own=true"):
        env.reset(options={"position": other.position()})
    assert everything_shown(env) == before


def test_the_environments_run_without_torch():
    code = "import sys, marbles_envs; marbles_envs.env('tock').reset(); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
