"""Every built-in agent refuses an observation or a mask that no game under its rules can give."""

import json

import numpy as np
import pytest
from generated import moments

import marbles_agents
from marbles_agents.features import move_features
from marbles_envs import BatchEnv, InputError, Layout

AGENTS = ["random", "greedy", "expert", "champion"]


def in_mid_game(rules, games=32):
    batch = BatchEnv(rules, games, seed=3)
    for _ in range(80):
        step = batch.step(batch.random_actions())
    return step.observation, step.action_mask


def ways_to_ask(agent):
    ways = [agent.act_batch, lambda views, masks: agent.act({"observation": views[-1], "action_mask": masks[-1]})]
    if agent.name == "champion":
        ways += [lambda views, _: agent.win_chances(views), lambda views, _: agent.action_chances(views)]
    return ways


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, -1, 8, 1e30, 0.3])
def test_a_value_that_is_out_of_range_or_off_the_grid_is_refused_in_every_place(name, value):
    views, masks = in_mid_game("tock", 2)
    ways = ways_to_ask(marbles_agents.load(name))
    for place in range(views.shape[1]):
        spoilt = views.copy()
        spoilt[-1, place] = value
        for ask in ways:
            with pytest.raises(InputError, match="does not come from a game of tock"):
                ask(spoilt, masks)


def test_search_refuses_a_bad_observation_even_where_it_has_no_choice():
    views, masks = in_mid_game("tock")
    forced = masks.sum(axis=1) == 1
    with pytest.raises(InputError, match="does not come from"):
        marbles_agents.load("search:greedy").act_batch(views[forced] * np.nan, masks[forced])


@pytest.mark.parametrize("field", ["in_base", "at_home", "to_move", "dealer", "hand"])
def test_a_field_that_contradicts_the_rest_is_refused(field):
    step = BatchEnv("tock", 1).reset()
    Layout("tock").fields(step.observation)[field][:] = field == "at_home"
    with pytest.raises(InputError, match="does not come from"):
        marbles_agents.load("expert").act_batch(step.observation, step.action_mask)


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("option", [{"section": 16}, {"open_hands": True}, {"deals": [7, 7]}])
def test_observations_of_the_same_size_from_other_rules_are_refused(name, option):
    views, masks = in_mid_game({"preset": "tock"} | option)
    assert views.shape[1] == Layout("tock").observation_size
    with pytest.raises(InputError, match="does not come from"):
        marbles_agents.load(name).act_batch(views, masks)


@pytest.mark.parametrize("name", AGENTS)
def test_a_mask_that_offers_an_illegal_action_is_refused_by_its_row(name):
    views, masks = (np.repeat(array, 20, axis=0) for array in in_mid_game("tock"))
    agent = marbles_agents.load(name)
    masks[600, masks[600].argmin()] = 1
    with pytest.raises(InputError, match=r"observation 600 .* mask offers an action that is illegal"):
        agent.act_batch(views, masks)
    views[599, 0] = np.nan
    with pytest.raises(InputError, match="observation 599 "):
        agent.act_batch(views, masks)
    with pytest.raises(InputError, match="NaN"):
        agent.act_batch(views[:1], masks[:1] * np.nan)


@pytest.mark.parametrize("name", ["expert", "champion"])
def test_observations_that_were_rounded_on_the_way_give_the_same_moves(name):
    views, masks = in_mid_game("jokers")
    agent = marbles_agents.load(name, "jokers")
    expected = agent.act_batch(views, masks)
    for rounded in (json.loads(json.dumps(views.tolist())), views.astype(float).round(4), views.astype(np.float16)):
        assert np.array_equal(agent.act_batch(rounded, masks.tolist()), expected)


@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_under_any_rules_every_seats_own_observation_is_accepted_even_after_the_end(game):
    for _, games in moments(game, range(8), 25):
        players = games.rules.players
        views, masks = games.take([0] * players).observe(seats=np.arange(players))
        assert len(move_features(views, games.rules, with_moves=False).positions) == players
        chosen = marbles_agents.load("random", games.rules).choose(views, masks)
        assert np.array_equal(chosen >= 0, masks.any(axis=1))


@pytest.mark.parametrize("rules", ["tock", "jokers-3v3"])
def test_an_observation_mixed_from_two_games_is_refused_or_played_but_never_crashes(rules):
    """Its values are on the grid, so it gets past the first check."""
    random = np.random.default_rng(0)
    batch = BatchEnv(rules, 8)
    expert = marbles_agents.load("expert", rules)
    refused = 0
    for _ in range(150):
        step = batch.step(batch.random_actions())
        for view, other in zip(step.observation.copy(), step.observation[::-1], strict=True):
            places = random.integers(len(view), size=3)
            view[places] = other[places]
            try:
                features = move_features(view[None], rules, features="foresight" if rules == "tock" else "basic")
            except InputError:
                refused += 1
                continue
            mask = np.isin(np.arange(step.action_mask.shape[1]), features.actions)
            assert not mask.any() or mask[expert.act({"observation": view, "action_mask": mask})]
    assert 100 < refused < 1100
