import numpy as np
import pytest
from tables import position

from marbles_agents import load
from marbles_agents.levels import LEVEL_NAMES, LEVELS
from marbles_agents.levels.noisy import NoisyAgent
from marbles_envs import BatchEnv, InputError
from marbles_envs.position import read_position
from marbles_envs.rules import PRESETS
from marbles_training.arena import match

HOME = ["home1", "home2", "home3", "home4"]


def decisions(rules):
    batch = BatchEnv(rules, 64)
    step = batch.reset()
    for _ in range(60):
        step = batch.step(batch.random_actions())
    return step.observation, step.action_mask


def after_a_turn(start, agent):
    games = read_position(start)
    while games.state["turn"][0] == 0:
        games.step(agent.act_batch(*games.observe()))
    return games


def beginners(rules):
    beginner = load("level:1", rules)
    for seed in range(60):
        beginner.reseed(seed)
        yield beginner


@pytest.mark.parametrize("preset", PRESETS)
def test_a_lower_level_agrees_less_often_with_the_master(preset):
    observations, masks = decisions(preset)
    best = load("master", preset).act_batch(observations, masks)
    chosen = [load(f"level:{number}", preset).act_batch(observations, masks) for number in (1, 6, 7)]
    assert all(masks[np.arange(64), actions].all() for actions in chosen)
    beginner, strong, master = (np.mean(actions == best) for actions in chosen)
    assert beginner < strong <= master == 1


def test_the_top_level_is_the_masters_search_and_temperature_0_is_the_master():
    observations, masks = (rows[:4] for rows in decisions("tock"))
    master = load("master")
    for one, other in (load("level:8"), load("search:master")), (NoisyAgent("sure", master, 0), master):
        assert (one.act_batch(observations, masks) == other.act_batch(observations, masks)).all()
    assert [load(level).name for level in LEVELS] == list(LEVELS)
    assert len(set(LEVEL_NAMES)) == 8


@pytest.mark.parametrize(
    ("own", "hand"),
    [([52, "home2", "home3", "home4"], ["A", "4", "3"]), ([51, 53, "home3", "home4"], ["A", "2", "4", "7"])],
    ids=["one move", "a split seven"],
)
def test_a_beginner_never_throws_away_a_win(own, hand):
    start = position("tock", [own, [20], HOME], hand)
    assert all(after_a_turn(start, beginner).winner[0] == 0 for beginner in beginners("tock"))


def test_a_beginner_errs_but_never_knocks_its_partner_for_nothing():
    start = position("tock", [[8, 36], [], [10], []], ["2", "3", "7"])
    boards = [after_a_turn(start, beginner).state["board"][0] for beginner in beginners("tock")]
    assert all(board["spots"][2, 0] > 0 for board in boards)
    assert len({board["spots"].tobytes() for board in boards}) > 2


def test_errors_follow_from_the_seed_and_not_from_the_batch():
    observations, masks = decisions("jokers")
    actions = load("level:1", "jokers", 1).act_batch(observations, masks)
    assert (load("level:1", "jokers", 1).act_batch(observations[::-1], masks[::-1]) == actions[::-1]).all()
    assert (load("level:1", "jokers", 2).act_batch(observations, masks) != actions).any()


def test_a_level_keeps_to_a_narrowed_mask():
    observations, masks = decisions("tock")
    only = masks.argmax(axis=1)
    assert (load("level:2").act_batch(observations, np.eye(masks.shape[1])[only]) == only).all()


def test_levels_enter_matches_with_luck_taken_out():
    result = match("level:6+level:5", "level:1", games=40, luck="expert")
    assert result.low > 0.5


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [("level:0", "from 1 to 8"), ("level:9", "from 1 to 8"), ("level:", "from 1 to 8"), ("search:level:8", "a search")],
)
def test_a_level_that_does_not_exist_is_refused(spelling, cause):
    with pytest.raises(InputError, match=cause):
        load(spelling)
