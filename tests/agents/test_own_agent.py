import pickle
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from marbles_agents import load
from marbles_agents.user import AgentError, UserAgent
from marbles_agents.view import View
from marbles_envs import InputError, load_rules
from marbles_envs.games import Games
from marbles_envs.position import read_position, write_position

TOCK = load_rules("tock")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    yield tmp_path
    sys.modules.pop("mine", None)


def seen_by(games, seat=-1):
    views, masks = games.observe(0, seat)
    return {"observation": views[0], "action_mask": masks[0]}


def from_seat(rules, marbles, seat):
    turned = marbles[seat:] + marbles[:seat]
    return [[(h - seat * rules.section) % rules.track if isinstance(h, int) else h for h in holes] for holes in turned]


@pytest.mark.parametrize("spelling", ["tock", "jokers-3v3", {"preset": "jokers", "open_hands": True}])
def test_a_view_shows_the_game_from_the_movers_seat(spelling):
    rules, random = load_rules(spelling), np.random.default_rng(0)
    games = Games.new(rules, [3])
    for _ in range(150):
        seat, position, observation = int(games.to_move[0]), write_position(games), seen_by(games)
        view = View(rules, observation)
        partners = {p: position["hands"][(seat + p) % rules.players] for p in view.team[1:] if rules.open_hands}
        hidden = Counter(sum(position["hands"], position["stock"])) - Counter(sum(partners.values(), view.hand))
        assert view.marbles == from_seat(rules, position["marbles"], seat)
        assert (view.hand, view.partner_hands, Counter(view.unseen)) == (position["hands"][seat], partners, hidden)
        assert [move.action for move in view.moves] == np.flatnonzero(observation["action_mask"]).tolist()
        assert View(rules, seen_by(games, (seat + 1) % rules.players)).moves == []
        move = view.moves[random.integers(len(view.moves))]
        games.step([move.action])
        assert move.marbles == from_seat(rules, write_position(games)["marbles"], seat)


def test_a_move_says_what_it_does():
    base = ["base"] * 3
    marbles = [[*base, 20], [*base, 18], [*base, "base"], [*base, "base"]]
    games = read_position({"rules": "tock", "to_move": 1, "marbles": marbles, "hands": [1, ["2"], 1, 1]})
    view = View("tock", seen_by(games))
    move = next(move for move in view.moves if move.knocked)
    assert (move.card, move.origin, move.target, move.knocked, move.steps_left) == ("2", 4, 6, [3], 0)
    assert move.text == "2: move the marble on 4 forward 2 to 6, sending seat 3's marble on 6 to base"
    assert move.turns_to_go[3] == move.turns_to_go[2] > view.turns_to_go[3]


def test_the_manuals_agent_is_found_in_the_current_folder_and_beats_random(folder):
    manual = (Path(__file__).parents[2] / "docs/own-agent.md").read_text(encoding="utf-8")
    source = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    assert len([line for line in source.splitlines() if line.strip()]) <= 10
    (folder / "mine.py").write_text(source)
    agents, games = [load("mine:Racer"), load("random")], Games.new(TOCK, range(8))
    while not games.over.all():
        for team, agent in enumerate(agents):
            rows = np.flatnonzero(~games.over & (games.to_move % 2 == team))
            games.step(agent.act_batch(*games.observe(rows)), rows, skip_forced=True)
    assert (games.winner == 0).sum() >= 7


@pytest.mark.parametrize(
    ("source", "spelling", "message"),
    [
        ("", "yours:make", "there is no module yours. Run from the folder that holds yours.py"),
        ("import no_such_library", "mine:make", r"importing mine raised ModuleNotFoundError.*mine.py, line 1"),
        ("def make(:", "mine:make", "importing mine raised SyntaxError"),
        ("def make(rules): pass", "mine:maek", 'Did you mean "make"'),
        ("make = 3", "mine:make", "must be a function or class"),
        ("def make(): pass", "mine:make", r"calling make\(rules\) raised TypeError"),
        ("def make(rules): pass", "mine:make", r"must be an object with a method act\(observation\), got None"),
        ("def make(rules): pass", "mine.py:make", "such as mine:make"),
    ],
)
def test_an_agent_that_cannot_be_loaded_says_why(folder, source, spelling, message):
    (folder / "mine.py").write_text(source)
    with pytest.raises(InputError, match=message):
        load(spelling)


def test_a_factory_that_asks_for_the_seed_gets_it(folder):
    (folder / "mine.py").write_text("class A:\n def __init__(self, rules, seed): self.got = rules, seed\n act = print")
    assert load("mine:A", "tock", seed=9).obj.got == (TOCK, 9)


class Single:
    """Plays the first legal action, except on the observation `sore`."""

    def __init__(self, sore, misbehave):
        self.sore, self.misbehave = sore, misbehave

    def act(self, observation):
        sore = np.array_equal(observation["observation"], self.sore)
        observation["observation"][:] = 0
        return self.misbehave() if sore else observation["action_mask"].argmax()


class Batched(Single):
    def act_batch(self, observations, masks):
        return [self.act({"observation": o, "action_mask": m}) for o, m in zip(observations, masks, strict=True)]


@pytest.mark.parametrize("kind", [Single, Batched])
@pytest.mark.parametrize(
    ("misbehave", "message"),
    [
        (lambda: 1 / 0, r"raised ZeroDivisionError: division by zero \(.*test_own_agent.py, line \d+\)"),
        (sys.exit, "raised SystemExit"),
        (lambda: 0, "picked the illegal action 0. The mask allows"),
        (lambda: -1, "picked the illegal action -1"),
        (lambda: 10**30, "picked the illegal action"),
        (lambda: None, "must return an action's number, got None"),
        (lambda: 2.0, "must return an action's number, got 2.0"),
    ],
)
def test_a_failing_agent_is_named_with_its_row(kind, misbehave, message):
    observations, masks = Games.new(TOCK, range(7)).observe()
    kept = observations.copy()
    with pytest.raises(AgentError, match=f"agent mine:make {message}") as caught:
        UserAgent(kind(kept[4], misbehave), "mine:make", TOCK).act_batch(observations, masks)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.row, str(copy)) == (4, str(caught.value))
    assert np.array_equal(observations, kept)


def test_a_batched_method_is_used_and_must_answer_every_row():
    observations, masks = Games.new(TOCK, range(3)).observe()
    obj = Single(None, None)
    obj.act_batch = lambda observations, masks: masks.argmax(axis=1)[:2]
    with pytest.raises(AgentError, match="one action for each of 3 observations"):
        UserAgent(obj, "mine", TOCK).act_batch(observations, masks)


DRAWS = """
import numpy as np

class Seeded:
    def __init__(self, rules, seed):
        self.random = np.random.default_rng(seed)

    def act(self, observation):
        return self.random.choice(np.flatnonzero(observation["action_mask"]))

class Reseeds(Seeded):
    def __init__(self, rules):
        self.reseed(0)

    def reseed(self, seed):
        self.random = np.random.default_rng(seed)
"""


@pytest.mark.parametrize("spelling", ["mine:Seeded", "mine:Reseeds", "search:mine:Reseeds@2", "search:random@2"])
def test_reseed_reaches_the_innermost_agent(folder, spelling):
    (folder / "mine.py").write_text(DRAWS)
    games = Games.new(load_rules("jokers"), range(24))

    def moves(loaded_with, seed):
        agent = load(spelling, games.rules, loaded_with)
        agent.act_batch(*games.observe(np.arange(loaded_with)))
        agent.reseed(seed)
        return agent.act_batch(*games.observe()).tolist()

    assert moves(1, 5) == moves(2, 5) != moves(1, 6)


def test_the_current_folder_is_searched_only_while_an_agents_code_runs(folder):
    (folder / "late_sibling.py").write_text("def first(mask): return mask.argmax()")
    source = "class A:\n def __init__(self, rules): pass\n def act(self, seen):\n  import late_sibling\n"
    (folder / "mine.py").write_text(source + "  return late_sibling.first(seen['action_mask'])")
    path, observation = list(sys.path), seen_by(Games.new(TOCK, [0]))
    assert load("mine:A").act(observation) == observation["action_mask"].argmax()
    assert sys.path == path
