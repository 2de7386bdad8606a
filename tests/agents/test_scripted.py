import hashlib
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from generated import moments

import marbles_agents
import marbles_envs
from marbles_agents.features import move_features
from marbles_envs import BatchEnv, InputError
from marbles_envs.position import read_position
from marbles_envs.position.turns import legal_parts
from marbles_training import match

BASE = ["base"] * 4


def choice(agent, marbles, hand):
    games = read_position({"rules": "tock", "to_move": 0, "marbles": marbles, "hands": [hand, None, None, None]})
    action = marbles_agents.load(agent, "tock").act_batch(*games.observe())[0]
    return next(part.text for part in legal_parts(games) if part.action == action)


@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_under_any_rules_agents_play_legally_and_features_list_the_legal_moves(game):
    for _, games in moments(game, range(8), 25):
        if games.over[0]:
            continue
        views, masks = games.observe()
        for name in ("random", "greedy", "expert"):
            assert masks[0, marbles_agents.load(name, games.rules).act_batch(views, masks)[0]]
        features = move_features(views, games.rules)
        assert sorted(features.actions) == np.flatnonzero(masks[0]).tolist()
        assert max(np.abs(features.positions).max(), np.abs(features.moves).max()) < 100


def test_features_of_a_batch_are_those_of_its_rows_however_many_moves_there_are():
    marbles = [[0, 8, 22, 36], [14, 20, 30, 44], [28, 34, 48, 52], [42, 46, 2, 16]]
    games = read_position({"rules": "tock", "to_move": 0, "marbles": marbles, "hands": [["7", "J"], 2, 2, 2]})
    one, many = (move_features(games.take([0] * count).observe()[0], "tock") for count in (1, 50))
    assert len(one.moves) > 100
    assert np.array_equal(many.moves, np.tile(one.moves, (50, 1)))
    assert np.array_equal(many.owners, np.repeat(np.arange(50), len(one.moves)))


def test_expert_counts_in_turns_where_greedy_counts_holes():
    marbles = [[23, 30, "base", "base"], [33, *BASE[1:]], BASE, BASE]
    assert choice("greedy", marbles, ["3", "6"]) == "move the marble on 23 forward 6 to 29"
    assert "sending seat 1's marble on 33 to base" in choice("expert", marbles, ["3", "6"])
    assert "back 4 to 52" in choice("expert", [[0, 20, "base", "base"], BASE, BASE, BASE], ["4", "5"])


def test_expert_spares_its_partner():
    marbles = [[10, 20, "base", "base"], BASE, [23, *BASE[1:]], BASE]
    assert choice("expert", marbles, ["3"]) == "move the marble on 10 forward 3 to 13"


@pytest.mark.parametrize("rules", ["tock", "jokers"])
def test_each_baseline_beats_the_one_below(rules):
    assert match("greedy", "random", rules, 200).low > 0.7
    assert match("expert", "greedy", rules, 200).low > 0.7


@pytest.mark.parametrize(
    ("rules", "digest"), [("tock", "48b0ab83a96f"), ("jokers", "22330196f36a"), ("jokers-solo", "26e1bff62324")]
)
def test_expert_never_changes(rules, digest):
    """Every published figure is against this very player. If this fails, give the new one another name."""
    batch, expert, played = BatchEnv(rules, 16), marbles_agents.load("expert", rules), hashlib.sha256()
    step = batch.reset(list(range(16)))
    for _ in range(200):
        actions = expert.act_batch(step.observation, step.action_mask)
        played.update(actions.astype("<i8").tobytes())
        step = batch.step(actions)
    assert played.hexdigest()[:12] == digest


def test_random_is_uniform_and_follows_its_seed():
    marbles = [[1, *BASE[1:]], BASE, BASE, BASE]
    games = read_position({"rules": "tock", "to_move": 0, "marbles": marbles, "hands": [["2", "3", "6"], 3, 3, 3]})
    views, mask = (np.repeat(array, 9000, axis=0) for array in games.observe())
    first, again, other = (marbles_agents.load("random", seed=seed).act_batch(views, mask) for seed in (1, 1, 2))
    assert np.unique(first, return_counts=True)[1] == pytest.approx([3000] * 3, abs=200)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("name", ["random", "greedy", "expert", "champion"])
def test_agents_refuse_what_they_cannot_act_on_and_honour_a_narrowed_mask(name):
    env, agent = marbles_envs.env("tock"), marbles_agents.load(name, "tock")
    hands = [["2", "3", "5"], None, None, None]
    env.reset(
        seed=0, options={"position": {"to_move": 0, "marbles": [[1, *BASE[1:]], BASE, BASE, BASE], "hands": hands}}
    )
    with pytest.raises(InputError, match="not to move"):
        agent.act(env.observe("player_1"))
    with pytest.raises(InputError, match="an observation has"):
        marbles_agents.load(name, "jokers").act(env.observe("player_0"))
    view = env.observe("player_0")
    for action in np.flatnonzero(view["action_mask"]):
        assert agent.act(view | {"action_mask": np.arange(len(view["action_mask"])) == action}) == action


@pytest.mark.parametrize("name", ["random", "greedy", "expert"])
def test_a_scripted_agent_pickles_and_plays_legally_for_many_threads_at_once(name):
    batch = BatchEnv("jokers", 256)
    for _ in range(30):
        step = batch.step(batch.random_actions())
    seen = step.observation, step.action_mask
    agent = marbles_agents.load(name, "jokers")
    assert np.array_equal(pickle.loads(pickle.dumps(agent)).act_batch(*seen), agent.act_batch(*seen))
    with ThreadPoolExecutor(4) as pool:
        for actions in pool.map(lambda _: agent.act_batch(*seen), range(40)):
            assert step.action_mask[np.arange(256), actions].all()


def test_scripted_matches_never_import_torch():
    code = "import sys, marbles_training as t; t.match('expert', 'random', games=2); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
