import copy
import json
import pickle
import threading
from collections import Counter

import gymnasium
import numpy as np
import pytest

from marbles_agents import Agent
from marbles_agents.advice import advise
from marbles_agents.agent import ValuedAgent
from marbles_agents.search.searcher import SearchAgent
from marbles_agents.seated import Seated
from marbles_agents.user import UserAgent
from marbles_agents.view import View
from marbles_envs import InputError, Layout, load_rules
from marbles_envs.games import Games
from marbles_envs.position import write_position
from marbles_envs.record import Record, read_records
from marbles_envs.rules import PRESETS
from marbles_training.arena import match
from marbles_training.arena.failures import AgentFailedError

QUICK = load_rules("tock", marbles=1)
FIRST = np.array([0])
BEGUN = []


class Diarist:
    def begin(self, seat):
        assert not hasattr(self, "seat")
        self.seat = seat
        self.events = []
        self.asked_after = []
        self.endings = []
        BEGUN.append(self)

    def observe(self, event):
        self.events.append(event)

    def act(self, observation):
        self.asked_after.append(len(self.events))
        return np.flatnonzero(observation["action_mask"])[-1]

    def end(self, won):
        self.endings.append(won)


@pytest.fixture(autouse=True)
def _nobody_has_begun():
    BEGUN.clear()


def diarist(rules):
    return UserAgent(Diarist(), "diarist", rules)


def random_record(rules, turns, seed=0, **options):
    random = np.random.default_rng(seed)
    record = Record(rules, seed, ["someone"] * rules.players, **options)
    while len(record.turns) < turns and not record.over:
        if record.games.state["undrawn"][0] and random.random() < 0.9:
            record.draw()
        record.step(random.choice(record.games.moves(0)["action"]))
    return record


def test_in_a_match_each_seat_of_each_game_has_an_object_that_is_told_every_turn(tmp_path):
    match(Diarist(), "random", QUICK, games=4, records=tmp_path / "games.jsonl")
    assert [one.seat for one in BEGUN] == [0, 2, 1, 3] * 2
    for number, record in enumerate(read_records(tmp_path / "games.jsonl")):
        for one in BEGUN[2 * number : 2 * number + 2]:
            turns = [(index, turn.seat, turn.kind) for index, turn in enumerate(record.turns)]
            assert [(event.turn, event["seat"], event.kind) for event in one.events] == turns
            assert {record.turns[told].seat for told in one.asked_after} == {one.seat}
            assert one.endings == [record.winner == one.seat % 2]


@pytest.mark.parametrize("preset", PRESETS)
def test_events_account_for_every_marble_and_card(preset):
    rules = load_rules(preset)
    record = random_record(rules, 160)
    Seated(diarist(rules), 1).catch_up(record, [1])
    events = BEGUN[0].events
    assert json.loads(json.dumps(events)) == events == pickle.loads(pickle.dumps(events))
    board = [Counter(base=rules.marbles) for _ in range(rules.players)]
    for event, (games, turn) in zip(events, record.replay(), strict=True):
        hands = write_position(games)["hands"]
        for marble in event.moved:
            board[marble["seat"]].update({marble["from"]: -1})
            board[marble["seat"]].update({marble["to"]: 1})
        assert board == [Counter(holes) for holes in turn.marbles]
        assert event.held == len(hands[turn.seat])
        assert event.face_up == {"fold": hands[turn.seat], "give": []}.get(turn.kind, [turn.card])
        assert event.dealt == (len(event.face_up) == sum(map(len, hands)))


def test_following_with_forced_moves_skipped_tells_what_a_resumed_run_is_told():
    games = Games.new(QUICK, [1, 2, 3])
    starts = games.state.copy()
    seats = np.array([[1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0]], bool)
    seated = Seated(diarist(QUICK), 3)
    seated.begin(games.everyone, starts, seats)
    for _ in range(8):
        rows = np.flatnonzero(~games.over)
        actions = games.observe(rows)[1].argmax(axis=1)
        games.step(actions, rows, skip_forced=True)
        seated.follow(rows, actions, skip_forced=True)
    Seated(diarist(QUICK), 3).begin(games.everyone, starts, seats, seated.past())
    assert [len(one.events) for one in BEGUN] == games.state["turn"][[0, 2, 0, 2]].tolist()
    assert [one.events for one in BEGUN[:2]] == [one.events for one in BEGUN[2:]]


def test_a_record_is_told_once_and_again_to_a_new_object_after_a_turn_is_taken_back():
    rules = load_rules("jokers")
    record = random_record(rules, 30, draws_by_hand=[0])
    seated = Seated(diarist(rules), 1)
    for turns in (10, 10, 30, 20):
        seated.catch_up(record.until(turns), [1])
    first, second = BEGUN
    assert len(first.events) == 30
    assert second.events == first.events[:20]


def test_gymnasium_tells_partner_and_opponents_the_learners_turns_and_a_forfeit():
    env = gymnasium.make("marbles_envs:Marbles-v0", rules=QUICK, partner=Diarist(), opponents=Diarist()).unwrapped
    observation, _ = env.reset(seed=3)
    for _ in range(3):
        observation, *_ = env.step(observation["action_mask"].argmax())
    copy.deepcopy(env).step(observation["action_mask"].argmax())
    assert [(one.seat, len(one.events)) for one in BEGUN] == [(seat, env.position()["turn"]) for seat in (2, 1, 3)]
    with pytest.warns(UserWarning, match="forfeit"):
        env.step(observation["action_mask"].argmin())
    assert [one.endings for one in BEGUN] == [[False], [True], [True]]


def test_search_and_advice_keep_imagined_turns_from_the_object_of_the_real_game():
    record = random_record(QUICK, 6)
    while record.games.legal["count"][0] < 2:
        record.step(record.games.moves(0)["action"][0])
    seated = Seated(SearchAgent(diarist(QUICK), budget=2), 1)
    seated.catch_up(record, [record.games.to_move[0]])
    seated.act(FIRST, *record.games.observe())
    advise(record.games, diarist(QUICK), budget=4)
    real, *imagined = BEGUN
    assert real.asked_after == [len(real.events)] == [len(record.turns)]
    assert any(one.asked_after for one in imagined)
    assert all(np.all(np.diff([event.turn for event in one.events]) == 1) for one in imagined)


def test_search_asks_only_objects_that_have_begun_for_their_judgement():
    class Judging(ValuedAgent):
        def begin(self, seat):
            self.chances = [0.5, 0.5]

        def choose(self, observations, masks):
            return masks.argmax(axis=1)

        def win_chances(self, observations):
            return np.tile(self.chances, (len(observations), 1))

        def action_chances(self, observations):
            return np.full((len(observations), Layout(self.rules).actions), self.chances[0])

    rules = load_rules(QUICK, max_turns=16)
    assert match(SearchAgent(Judging("judging", rules), budget=1), "random", rules, games=2).games == 2


def test_a_factory_makes_each_object_with_a_seed_of_its_own(tmp_path, monkeypatch):
    source = "SEEDS = []\nclass Mine:\n def __init__(self, rules, seed): self.seed = seed\n"
    source += " def begin(self, seat): SEEDS.append(self.seed)\n def act(self, o): return o['action_mask'].argmax()\n"
    (tmp_path / "seeded_mine.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    for _ in range(2):
        match("seeded_mine:Mine", "random", QUICK, games=4)
    seeds = __import__("seeded_mine").SEEDS
    assert seeds[:8] == seeds[8:]
    assert len(set(seeds)) == 8


def test_a_subclass_of_agent_may_have_a_state_too():
    class Counting(Agent):
        def begin(self, seat):
            BEGUN.append(self)

        def choose(self, observations, masks):
            assert View(self.rules, {"observation": observations[0]}).to_move == 0
            return masks.argmax(axis=1)

    match(Counting("counting", QUICK), "random", QUICK, games=2)
    assert len(set(map(id, BEGUN))) == 4


@pytest.mark.parametrize("method", ["begin", "observe", "act", "end"])
def test_a_method_that_raises_is_named_with_its_line(method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    broken = type("Broken", (Diarist,), {method: lambda self, _: 1 / 0})
    with pytest.raises(AgentFailedError, match=r"agent Broken.* raised ZeroDivisionError.*test_state.py, line"):
        match(broken(), "random", QUICK, games=2)


def test_an_object_that_cannot_be_copied_and_a_luck_baseline_with_a_state_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    locked = Diarist()
    locked.lock = threading.Lock()
    with pytest.raises(InputError, match="each seat needs a copy"):
        match(locked, "random", QUICK, games=2)
    with pytest.raises(InputError, match="must have no state"):
        match("random", "random", QUICK, games=2, luck=Diarist())
