"""The PettingZoo environment."""

import copy
import json
import pickle
import random

import numpy as np
import pettingzoo
import pytest
from generated import some_position, some_rules
from pettingzoo.test import api_test, render_test, seed_test

import marbles_envs
from marbles_envs import Action, InputError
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


def test_pettingzoos_render_test_passes(monkeypatch):
    pytest.importorskip("pygame")
    monkeypatch.setitem(marbles_envs.aec.MarblesEnv.metadata, "render_fps", 1000)
    made = []
    render_test(lambda render_mode: made.append(marbles_envs.env(render_mode=render_mode)) or made[-1])
    assert {env.render_mode for env in made} == {"ansi", "rgb_array", "human"}


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="PettingZoo has had a registry since 1.27")
def test_pettingzoos_registry_passes_on_rules_and_max_cycles():
    env = pettingzoo.make("aec", "marbles-v0", rules="jokers", players=6, max_cycles=3)
    assert env.rules == marbles_envs.load_rules("jokers-3v3")
    assert env.max_cycles == 3


@pytest.mark.parametrize("first_turn", [0, 25])
def test_max_cycles_gives_an_episode_that_many_turns_for_each_player(first_turn):
    env, rng = marbles_envs.env("jokers-3v3", max_cycles=3), random.Random(0)
    env.reset(seed=0)
    env.reset(options={"position": env.position() | {"turn": first_turn}})
    while not any(env.truncations.values()):
        step_at_random(rng, env)
    assert env.position()["turn"] == first_turn + 18
    assert final_results(env) == [(0, False, True)] * 6


@pytest.mark.parametrize("make", [marbles_envs.env, marbles_envs.BatchEnv, marbles_envs.load_rules])
def test_an_unknown_keyword_is_pythons_type_error_and_an_input_error(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        make("tock", frameskip=4)
    assert isinstance(caught.value, InputError)


@pytest.mark.parametrize(("preset", "teams"), [("tock", 2), ("jokers-solo", 4)])
def test_an_illegal_action_can_forfeit_the_game_for_the_movers_team(preset, teams):
    env = marbles_envs.env(preset, illegal_action="forfeit")
    env.reset(seed=1)
    before, mover = env.position(), env.agent_selection
    for no_action in (-1, 10**6, True, None):
        with pytest.raises(InputError, match="The mask allows"):
            env.step(no_action)
    with pytest.warns(UserWarning, match="forfeited"):
        env.step(env.last()[0]["action_mask"].argmin())
    assert env.position() == before
    assert env.infos == {agent: {"illegal_action": agent == mover} for agent in env.agents}
    rewards = [1 / (teams - 1) if (seat - before["to_move"]) % teams else -1 for seat in range(4)]
    assert final_results(env) == [(reward, True, False) for reward in rewards]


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


def test_the_state_that_a_copy_or_a_pickle_is_made_from_stays_as_it_was():
    env, rng = marbles_envs.env("tock"), random.Random(0)
    env.reset(seed=0)
    twin, before = copy.copy(env), everything_shown(env)
    for _ in range(5):
        step_at_random(rng, env)
    assert everything_shown(twin) == before != everything_shown(env)


def test_an_observation_is_the_callers_to_write_to():
    env = marbles_envs.env("tock", history=2)
    env.reset(seed=0)
    step_at_random(random.Random(0), env)
    first = env.last()[0]
    kept = {key: array.tolist() for key, array in first.items()}
    for array in first.values():
        array.fill(7)
    assert {key: array.tolist() for key, array in env.last()[0].items()} == kept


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
