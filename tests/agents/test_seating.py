from contextlib import contextmanager

import numpy as np
import pytest

from marbles_agents import Agent, load
from marbles_agents.agent import AgentError
from marbles_agents.scripted.distance import distances_for
from marbles_agents.seating import Seating
from marbles_agents.user import UserAgent
from marbles_envs import load_rules
from marbles_envs.games import Games
from marbles_envs.record import Record

RULES = load_rules("tock", marbles=1)


class Listener:
    def __init__(self, log):
        self.log = log

    def __deepcopy__(self, memo):
        return Listener(self.log)

    def begin(self, seat):
        self.seat = seat

    def observe(self, event):
        self.log.append((self.seat, event))

    def act(self, observation):
        return observation["action_mask"].argmax()


def test_play_stops_at_the_callers_seats_and_asks_nobody_there():
    games = Games.new(RULES, range(8))
    seats = np.zeros((8, 4), int)
    seats[np.arange(8), np.arange(8) % 4] = 9
    seating = Seating(games, {0: load("expert", RULES)}, seats)
    seating.play(games.everyone, skip_forced=False)
    assert games.to_move.tolist() == [0, 1, 2, 3] * 2
    assert (seating.act(games.everyone) == -1).all()


def test_an_agent_with_a_state_is_told_what_a_record_of_the_game_tells():
    log, games = [], Games.new(RULES, [5])
    agents = {0: UserAgent(Listener(log), "listener", RULES), 1: load("expert", RULES)}
    seating = Seating(games, agents, np.array([[1, 1, 0, 1]]))
    seating.begin(games.everyone)
    record = Record(RULES, 5, ["any"] * 4)

    class Scribe:
        def before(self, games, rows, actions):
            record.step(actions[0])

        def after(self, games, rows):
            assert games.state.tobytes() == record.games.state.tobytes()

    seating.play(games.everyone, watchers=[Scribe()])
    assert record.over
    assert log == [(2, event) for event in record.events(2)]


@pytest.mark.parametrize("fault", ["raised ZeroDivisionError", "illegal action"])
def test_a_failure_names_the_game(fault):
    games = Games.new(RULES, range(6))
    marked = games.observe(4)[0]

    class Faulty(Agent):
        def choose(self, observations, masks):
            here = (observations == marked).all(axis=1)
            if here.any() and "raised" in fault:
                raise ZeroDivisionError
            return np.where(here, masks.argmin(axis=1), masks.argmax(axis=1))

    with pytest.raises(AgentError, match=f"agent faulty.* {fault}") as failure:
        Seating(games, {0: Faulty("faulty", RULES)}, np.zeros((6, 4), int)).act(np.array([3, 4, 5]))
    assert failure.value.row == 4


def test_no_table_is_built_and_no_game_is_stepped_on_an_agents_time(monkeypatch):
    rules = load_rules("dog", section=17, max_turns=12)  # whose tables nothing has built yet
    timed = []

    class Clock:
        limit = 100.0

        @contextmanager
        def asking(self, agent, games, rows, counts):
            built = distances_for.cache_info().misses
            with monkeypatch.context() as patch:
                patch.delattr(Games, "advance")
                patch.delattr(Games, "observe")
                yield
            timed.append((agent, distances_for.cache_info().misses - built))

    games = Games.new(rules, [0, 1])
    agents = {0: load("expert", rules), 1: UserAgent(Listener([]), "listener", rules)}
    seating = Seating(games, agents, np.tile([0, 1], (2, 2)), clock=Clock())
    seating.begin(games.everyone)
    seating.play(games.everyone)
    assert set(timed) == {("expert", 0), ("listener", 0)}
