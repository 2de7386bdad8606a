import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import marbles_agents
import marbles_envs
from marbles_envs import CARDS, BatchEnv, InputError, history_fields, load_rules
from marbles_envs.history import history_of
from marbles_envs.rules import PRESETS

GYM = "marbles_envs:Marbles-v0"


def act_at_random(env, random):
    env.step(random.choice(np.flatnonzero(env.last()[0]["action_mask"])))


def everything_seen(env, agent):
    return [rows.tolist() for rows in env.observe(agent).values()], env.events(agent)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_history_is_the_latest_events_as_numbers(preset):
    env = marbles_envs.env(preset, history=5)
    env.reset(seed=1)
    random = np.random.default_rng(0)
    for step in range(200):
        seat = step % env.rules.players
        agent = env.possible_agents[seat]
        observation = env.observe(agent)
        assert observation in env.observation_space(agent)
        assert (observation["history"] == history_of(env.rules, env.events(agent), seat, 5)).all()
        act_at_random(env, random)


def test_a_deal_is_told_even_after_a_fold_of_more_cards_than_it_deals():
    position = {"to_move": 0, "marbles": [["base"] * 4] * 2, "hands": [["2", "3", "5"], 0], "round": 0}
    env = marbles_envs.env("tock", players=2, deals=[7, 1], history=1)
    env.reset(options={"position": position})
    act_at_random(env, np.random.default_rng(0))
    (event,) = env.events("player_1")
    assert (event.kind, event.face_up, event.dealt) == ("fold", ["2", "3", "5"], True)
    assert history_fields(env.observe("player_1")["history"])["dealt"].all()


def test_the_fields_of_a_turn_worked_out_by_hand():
    marbles = [["base"] * 4, [20, "base", "base", "base"], [25, "base", "base", "base"], ["base"] * 4]
    position = {"rules": "tock", "to_move": 1, "marbles": marbles, "hands": [2, ["5", "5"], 2, 2]}
    env = marbles_envs.env("tock", history=2)
    env.reset(options={"position": position})
    act_at_random(env, np.random.default_rng(0))
    history = env.observe("player_2")["history"]
    fields = {name: values.tolist() for name, values in history_fields(history[1]).items()}
    assert not history[0].any()
    assert fields.pop("face_up") == [int(card == "5") for card in CARDS]
    moved = {"colour": 3, "origin": 8, "target": 13, "knocked_team": 0, "knocked_others": 1}
    assert fields == {"kind": 1, "seat": 3, "card": 5, "held": 2, "received": 0, "dealt": 0} | moved


def test_a_gift_is_known_to_its_giver_and_to_its_receiver_only_after_the_last_pick():
    one = marbles_envs.env("dog", history=4)
    one.reset(seed=3)
    giver = one.agent_selection
    receiver = one.possible_agents[(one.possible_agents.index(giver) + 2) % 4]
    other = copy.deepcopy(one)
    picks = np.flatnonzero(one.last()[0]["action_mask"])
    one.step(picks[0])
    other.step(picks[-1])
    for turn in range(1, 5):
        differ = {name for name in one.agents if everything_seen(one, name) != everything_seen(other, name)}
        assert differ == ({giver} if turn < 4 else {giver, receiver})
        action = one.last()[0]["action_mask"].argmax()
        if turn < 4:
            one.step(action)
            other.step(action)
    card = one.layout.action(picks[0]).card
    assert (one.events(giver)[0].card, one.events(receiver)[0].card, one.events(receiver)[3].received) == (
        card,
        None,
        card,
    )


@pytest.mark.parametrize("threads", [1, 2])
def test_a_batch_shows_the_movers_history_with_skipped_turns_and_forgets_a_finished_game(threads):
    rules = load_rules("dog", max_turns=30)
    batch = BatchEnv(rules, 3, threads=threads, history=6)
    step = batch.reset(seed=[7, 8, 9])
    env = marbles_envs.env(rules, history=6)
    env.reset(seed=9)
    while not step.truncated[2]:
        assert (step.history[2] == env.last()[0]["history"]).all()
        batch = pickle.loads(pickle.dumps(batch))
        actions = batch.random_actions()
        step = batch.step(actions, skip_forced=True)
        env.step(actions[2])
        while env.last()[0]["action_mask"].sum() == 1:
            env.step(env.last()[0]["action_mask"].argmax())
    assert not step.history[2].any()
    assert batch.step(batch.random_actions()).history[2].any()
    assert not batch.reset_game(2).history[2].any()
    assert not batch.reset().history.any()


def test_history_is_off_by_default_and_has_a_limit():
    assert BatchEnv("tock", 1).reset().history is None
    assert "history" not in marbles_envs.env().observation_space("player_0").spaces
    with pytest.raises(InputError, match="history must be a whole number from 0 to 256"):
        BatchEnv("tock", 1, history=257)


@pytest.mark.filterwarnings("ignore:An illegal action")  # the checker takes no notice of masks
def test_gymnasium_shows_the_learners_history_as_a_key_or_in_one_flat_row():
    options = {"rules": load_rules("dog", max_turns=12), "history": 3, "partner": "greedy", "opponents": "greedy"}
    plain = gymnasium.make(GYM, **options)
    check_env(gymnasium.make(GYM, flat=True, **options).unwrapped, skip_render_check=True)
    native = gymnasium.make_vec(GYM, 1, flat=True, **options)
    same_step = {"autoreset_mode": "SameStep"}
    looped = gymnasium.make_vec(GYM, 1, "sync", vector_kwargs=same_step, flat=True, **options)
    seen = plain.reset(seed=4)[0]
    (row, info), _ = native.reset(seed=4), looped.reset(seed=4)
    assert (row[0, : len(seen["observation"])] == seen["observation"]).all()
    assert np.allclose(
        row[0, len(seen["observation"]) :] * plain.observation_space["history"].high.ravel(), seen["history"].ravel()
    )
    for _ in range(8):
        actions = info["action_mask"].argmax(axis=1)
        row, *_, info = native.step(actions)
        same_row, *_, same_info = looped.step(actions)
        assert row in native.observation_space
        assert (row == same_row).all()
        assert info.keys() == same_info.keys()


def test_staggered_games_are_those_that_so_many_steps_would_give():
    expert = marbles_agents.load("expert", load_rules("tock", marbles=1))
    stages = [0, 5, 90]
    staggered, stepped = (BatchEnv(expert.rules, 3, history=4) for _ in range(2))
    staggered.reset()
    shown = staggered.stagger(expert, stages)
    step = stepped.reset()
    for stage in range(91):
        if stage in stages:
            game = stages.index(stage)
            assert staggered.position(game) == stepped.position(game)
            assert (shown.history[game] == step.history[game]).all()
        step = stepped.step(expert.act_batch(step.observation, step.action_mask))
    batch = BatchEnv("tock", 16)
    batch.stagger()
    assert len({batch.position(game)["turn"] for game in range(16)}) > 8
    with pytest.raises(InputError, match="expected 16 stages"):
        batch.stagger(stages=[1])


@pytest.mark.parametrize("preset", ["jokers", "dog"])
def test_sampled_worlds_fit_the_view_and_differ_in_the_hidden_cards(preset):
    env = marbles_envs.env(preset)
    env.reset(seed=2)
    for _ in range(6):
        act_at_random(env, np.random.default_rng(0))
    observation = env.last()[0]
    worlds = BatchEnv(preset, 8)
    step = worlds.sample_worlds(observation, seed=1)
    assert (step.observation == observation["observation"]).all()
    assert (step.action_mask == observation["action_mask"]).all()
    states = worlds.state()
    assert len(np.unique(states, axis=0)) == 8
    worlds.sample_worlds(step.observation, seed=1)
    assert (worlds.state() == states).all()
    with pytest.raises(InputError, match="one observation or 8"):
        worlds.sample_worlds(step.observation[:3])
