import numpy as np
import pytest

from marbles_agents import load
from marbles_envs import BatchEnv, InputError
from marbles_envs.games import Games
from marbles_envs.position import read_position

SPELLINGS = ["champion", "master", "level:2", "level:8", "search:champion"]


@pytest.fixture(scope="module")
def step():
    return BatchEnv("tock", 24, seed=1).stagger()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_legal_action_has_a_chance_that_follows_from_its_observation_alone(spelling, step):
    agent = load(spelling)
    values = agent.action_values(step.observation)
    legal = step.action_mask != 0
    assert values.dtype == np.float32
    assert (np.isnan(values) == ~legal).all()
    assert 0 <= values[legal].min() < values[legal].max() <= 1
    again = load(spelling, seed=5).action_values(step.observation[[7, 3]])
    np.testing.assert_allclose(again, values[[7, 3]], atol=1e-5)
    assert agent.win_chances(step.observation).sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert np.isnan(agent.action_values(Games.new(agent.rules, [0]).observe(seats=1)[0])).all()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_action_that_wins_is_worth_all(spelling):
    home, base = ["home4", "home3", "home2"], ["base"] * 4
    marbles = [[*home, 50], base, [*home, "home1"], base]
    for hole in range(44, 56):
        marbles[0][3] = hole
        games = read_position({"rules": "tock", "to_move": 0, "marbles": marbles, "hands": [["3", "2"], 2, 2, 2]})
        for action in games.moves(0)["action"].tolist():
            after = games.take(0)
            after.step([action])
            if after.over[0]:
                assert load(spelling).action_values(games.observe()[0])[0, action] == pytest.approx(1, abs=1e-4)
                return
    pytest.fail("no position had a win")


def test_a_policys_values_agree_with_its_own_chances_and_with_the_masters_order():
    step = BatchEnv("tock", 200, seed=2).stagger()
    champion, master = load("champion"), load("master-1")
    values, truer = champion.action_values(step.observation), master.action_values(step.observation)
    own = values[np.arange(200), champion.act_batch(step.observation, step.action_mask)]
    assert np.abs(own - champion.win_chances(step.observation)[:, 0]).mean() < 0.05
    gaps = [(both - np.nanmean(both, axis=1, keepdims=True))[step.action_mask != 0] for both in (values, truer)]
    assert np.corrcoef(gaps)[0, 1] > 0.5


def test_an_agent_without_a_network_says_so(step):
    assert load("search:expert").evaluator is None
    with pytest.raises(InputError, match="expert has no network"):
        load("expert").action_values(step.observation)


def test_players_with_one_seed_play_alike_and_leave_their_agent_as_it_was(step):
    agent, untouched = load("random"), load("random")
    views = step.observation, step.action_mask
    each = [{"observation": view, "action_mask": mask} for view, mask in zip(*views, strict=True)]
    players = [agent.player(0, seed) for seed in (1, 1, 2)]
    first, again, other = ([player.act(one) for one in each] for player in players)
    assert first == again != other
    assert (agent.act_batch(*views) == untouched.act_batch(*views)).all()
