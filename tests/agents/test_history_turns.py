"""An agent with `history_turns` is shown what an environment would show it, wherever it plays."""

import gymnasium
import numpy as np
import pytest

import marbles_envs
from marbles_agents import Agent
from marbles_agents.advice import advise
from marbles_agents.seated import Seated
from marbles_agents.serving import Server
from marbles_agents.user import UserAgent
from marbles_envs import InputError, load_rules
from marbles_envs.games import Games
from marbles_envs.position import write_position
from marbles_envs.record import Record, read_records
from marbles_training import match, teamwork, tournament, train

RULES = load_rules("dog", max_turns=40)
TURNS = 6
SHOWN = []  # the histories of each call


def by_history(mask, history):
    """A legal action that depends on every byte of the history."""
    assert (history.shape, history.dtype) == ((TURNS, 25), np.uint8)
    legal = np.flatnonzero(mask)
    return legal[history.ravel().astype(int) @ np.arange(1, history.size + 1) % 1009 % len(legal)]


class Single:
    history_turns = TURNS

    def __init__(self, rules=None):
        pass

    def act(self, observation):
        SHOWN.append(observation["history"][None])
        return by_history(observation["action_mask"], observation["history"])


class Batched(Single):
    def act_batch(self, observations, masks, history):
        SHOWN.append(history)
        return list(map(by_history, masks, history))


class Listening(Single):
    def begin(self, seat):
        self.heard = 0

    def observe(self, event):
        self.heard += 1
        event.clear()

    def act(self, observation):
        assert np.count_nonzero(observation["history"][:, 0]) == min(self.heard, TURNS)
        return super().act(observation)


class Subclass(Agent):
    history_turns = TURNS

    def choose(self, observations, masks, history):
        return np.array(list(map(by_history, masks, history)))


@pytest.fixture(autouse=True)
def _nothing_has_been_shown():
    SHOWN.clear()


def played_in_an_environment(seed, turns=RULES.max_turns):
    env, record = marbles_envs.env(RULES, history=TURNS), Record(RULES, seed, ["someone"] * 4)
    env.reset(seed=seed)
    while len(record.turns) < turns:
        seen = env.last()[0]
        action = by_history(seen["action_mask"], seen["history"])
        env.step(action)
        record.step(action)
    return record


def actions_in(record):
    return [turn.actions for turn in record.turns]


@pytest.mark.parametrize("agent", [Single(), Batched(), Listening(), Subclass("subclass", RULES)], ids=type)
def test_in_a_match_it_plays_as_it_would_in_an_environment(agent, tmp_path):
    match(agent, agent, RULES, 4, records=tmp_path / "games.jsonl")
    records = list(read_records(tmp_path / "games.jsonl"))
    assert [actions_in(played_in_an_environment(one.seed)) for one in records] == list(map(actions_in, records))


def in_gymnasium():
    envs = gymnasium.make_vec("marbles_envs:Marbles-v0", 8, rules=RULES, opponents=Batched())
    seen, _ = envs.reset(seed=0)
    for _ in range(4):
        seen, *_ = envs.step(seen["action_mask"].argmax(axis=1))


def in_training(**settings):
    sizes = {"samples": 100, "games": 16, "ratings": 1, "rating_games": 2, "threads": 1}
    train(rules=RULES, opponents=[Batched()], scripted_opponents=1, **sizes, **settings)


PLACES = {
    "a match with luck": lambda: match(Batched(), "greedy", RULES, 8, luck="greedy"),
    "a tournament": lambda: tournament([Batched(), "greedy"], RULES, 8, threads=1),
    "teamwork": lambda: teamwork(Batched(), RULES, 8, threads=1),
    "Gymnasium": in_gymnasium,
    "td": lambda: in_training(algorithm="td", steps=2, width=64),
    "PPO": lambda: in_training(scripted_partners=0, past_opponents=0, past_partners=0),
    "a search": lambda: match(f"search:{__name__}:Batched@2", "greedy", load_rules(RULES, max_turns=8), 2, threads=1),
}


@pytest.mark.parametrize("place", PLACES)
def test_it_is_asked_in_batches_with_its_history(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PLACES[place]()
    assert any(len(history) > 1 and history.any() for history in SHOWN)


@pytest.mark.parametrize("kind", [Batched, Listening])
def test_at_the_table_it_forgets_a_turn_that_was_taken_back(kind):
    record, seated = played_in_an_environment(3), Seated(UserAgent(kind(), "mine", RULES), 1)
    for turns in (20, 30, 9):
        earlier = record.until(turns)
        seated.catch_up(earlier, range(4))
        assert seated.act(np.array([0]), *earlier.games.observe()).tolist() == record.turns[turns].actions[:1]


def test_a_served_agent_is_shown_the_history_of_the_request():
    record = played_in_an_environment(5, turns=3)
    seat = int(record.games.to_move[0])
    Server(f"{__name__}:Single").answer({"position": write_position(record.games), "history": record.events(seat)})
    assert np.array_equal(SHOWN[0], marbles_envs.history.history_of(RULES, record.events(seat), seat, TURNS)[None])


def test_advice_and_its_imagined_games_go_on_from_the_real_past():
    record = played_in_an_environment(5, turns=TURNS + 2)
    seat = int(record.games.to_move[0])
    advise(record.games, UserAgent(Batched(), "mine", RULES), budget=8, history=record.events(seat))
    assert np.array_equal(SHOWN[0][0], marbles_envs.history.history_of(RULES, record.events(seat), seat, TURNS))
    assert len(SHOWN) > 2
    assert all(marbles_envs.history_fields(history)["kind"].all() for history in SHOWN)


def test_an_imagined_game_goes_on_from_what_seat_0_saw():
    real = Games.new(RULES, [1])
    real.keep_history(TURNS)
    for _ in range(5):
        real.step(real.observe()[1].argmax(axis=1))
    seated = Seated(UserAgent(Batched(), "mine", RULES), 1)
    seated.begin(real.everyone, real.state, np.ones((1, 4), bool))
    seated.recall(real.everyone, real.history(seats=0))
    assert marbles_envs.history_fields(real.history(seats=0))["received"].any()
    while real.to_move[0] != 0:
        actions = real.observe()[1].argmax(axis=1)
        real.step(actions)
        seated.follow(real.everyone, actions)
    seated.act(real.everyone, *real.observe())
    assert np.array_equal(SHOWN[0], real.history())
    assert marbles_envs.history_fields(SHOWN[0])["received"].any()


def test_in_a_loop_of_your_own_a_longer_history_is_cut_and_none_is_an_empty_one():
    step = marbles_envs.BatchEnv(RULES, 3, history=9).stagger(stages=[12, 13, 14])
    agent = UserAgent(Batched(), "mine", RULES)
    agent.act_batch(step.observation, step.action_mask, history=step.history)
    agent.recalling(step.history).act_batch(step.observation, step.action_mask)
    agent.act_batch(step.observation, step.action_mask)
    assert np.array_equal(SHOWN, [step.history[:, -TURNS:]] * 2 + [np.zeros((3, TURNS, 25))])


@pytest.mark.parametrize("turns", [-1, 257, 2.5, "many"])
def test_an_impossible_length_is_refused_by_name(turns):
    agent = Single()
    agent.history_turns = turns
    with pytest.raises(InputError, match="agent Single: history_turns"):
        match(agent, "greedy", RULES, 2)
