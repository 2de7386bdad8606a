import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from marbles_agents import load
from marbles_agents.advice import advise, rank_turns
from marbles_agents.agent import ValuedAgent
from marbles_agents.search import core
from marbles_envs import InputError, load_rules
from marbles_envs.games import Games
from marbles_envs.position import read_position, write_position
from marbles_envs.position.turns import whole_turns

BASE, HOME = ["base"] * 4, ["home1", "home2", "home3", "home4"]


def tock(marbles, hands, to_move=0, **more):
    return {"rules": "tock", "to_move": to_move, "marbles": marbles, "hands": hands} | more


def listed(position, agent="greedy", **options):
    return [advice.as_json() for advice in advise(position, agent, **{"budget": 64} | options)]


@pytest.mark.parametrize("spelling", ["tock", "jokers", "jokers-solo", {"preset": "jokers", "players": 8, "teams": 4}])
def test_every_whole_turn_is_ranked_once_even_in_the_middle_of_a_seven(spelling):
    rules = load_rules(spelling)
    games, agent, mid_seven = Games.new(rules, [5, 6]), load("random", rules), 0
    for step in range(160):
        mid_seven += (in_seven := bool(games.state["board"]["steps_left"][1]))
        if step % 40 == 0 or (in_seven and mid_seven < 3):
            ranked = advise(games, "greedy", budget=8, index=1)
            chances = [advice.win_chance for advice in ranked]
            assert sorted(a.turn.actions for a in ranked) == sorted(turn.actions for turn in whole_turns(games, 1))
            assert chances == sorted(chances, reverse=True)
            assert 0 < chances[-1] <= chances[0] <= 1
        games.step(agent.act_batch(*games.observe()))
    assert mid_seven


def test_a_turn_that_wins_comes_first_as_a_certainty():
    marbles = [BASE, HOME, BASE, [39, *HOME[1:]]]
    ranked = advise(tock(marbles, [1, ["4", "2", "A"], 1, 1], to_move=1), "expert", budget=64)
    assert (ranked[0].turn.card, ranked[0].win_chance) == ("2", 1)
    assert ranked[1].win_chance < 1


def test_playouts_see_the_one_move_that_stops_the_opponents():
    marbles = [[38, "base", *HOME[2:]], HOME, HOME, [40, *HOME[1:]]]
    ranked = advise(tock(marbles, [["2", "A", "4"], 3, 3, 3]), "expert", budget=2000)
    assert ranked[0].turn.card == "2"
    assert ranked[0].win_chance > ranked[1].win_chance + 0.08


def test_playouts_estimate_the_rate_at_which_the_agent_goes_on_to_win():
    marbles = [[30, "base", *HOME[2:]], [20, 45, *HOME[2:]], [10, *HOME[1:]], [3, "base", "base", "home4"]]
    position, expert = tock(marbles, [["5"], 1, 1, 1]), load("expert")
    games = Games.of(expert.rules, np.concatenate([read_position(position, seed=s).state for s in range(600)]))
    while not games.over.all():
        rows = np.flatnonzero(~games.over)
        games.step(expert.act_batch(*games.observe(rows)), rows, skip_forced=True)
    assert advise(position, expert)[0].win_chance == pytest.approx((games.winner == 0).mean(), abs=0.06)


def test_an_agent_with_a_value_is_believed_from_whichever_team_it_is_asked():
    class Sure(ValuedAgent):
        """The team with a marble home has 70%, and the others 10% each."""

        def choose(self, observations, masks):
            return masks.argmax(axis=1)

        def action_chances(self, observations):
            return np.ones((len(observations), games.layout.actions))

        def win_chances(self, observations):
            return np.where(games.layout.fields(observations)["at_home"] > 0, 0.7, 0.1)

    marbles = [[2, *BASE], [20, *BASE], [40, "home5", *BASE[1:]], [60, *BASE]]
    for mover, chance in [(2, 0.7), (1, 0.1)]:
        hands = [["2", "3"] if seat == mover else 5 for seat in range(4)]
        games = read_position({"rules": "jokers-solo", "to_move": mover, "marbles": marbles, "hands": hands})
        ranked = advise(games, Sure("sure", games.rules), budget=256)
        assert [advice.win_chance for advice in ranked] == pytest.approx([chance] * 2, abs=0.01)


def test_advice_is_the_same_whatever_a_typed_position_says_of_the_hidden_hands():
    marbles = [[3, 20, *BASE[2:]], [17, *BASE[1:]], [30, *BASE[1:]], [50, *BASE[1:]]]
    others = [[2, 2, 2], [["A", "A"], ["K", "K"], ["A", "A"]], [["2", "3"], ["5", "6"], ["J", "J"]]]
    first, *rest = (listed(tock(marbles, [["7", "K"], *hands])) for hands in others)
    assert rest == [first, first]
    assert listed(tock(marbles, [["7", "K"], 2, 2, 2]), seed=1) != first


@pytest.mark.parametrize("spelling", ["tock", "jokers"])
def test_advice_is_the_same_however_the_unseen_cards_lie(spelling):
    games, agent = Games.new(load_rules(spelling), [1]), load("greedy", spelling)
    for _ in range(10):
        games.step(agent.act_batch(*games.observe()), skip_forced=True)
    position, other = write_position(games), write_position(games)
    hand = max((hand for seat, hand in enumerate(other["hands"]) if seat != other["to_move"]), key=len)
    hand[:], other["stock"][: len(hand)] = other["stock"][: len(hand)], hand[:]
    assert other["hands"] != position["hands"]
    assert listed(position) == listed(other) == listed(games) == listed(read_position(other))


@pytest.mark.parametrize("agent", ["greedy", "master"])
def test_the_work_is_bounded_when_a_seven_has_thousands_of_outcomes(agent):
    marbles = [[1, 16, 30, "centre"], BASE, [9, 23, 37, 44], BASE]
    ranking = rank_turns(tock(marbles, [["7", "2"], 2, 2, 2]), agent, budget=400)
    assert len(ranking.turns) > 5000
    assert 380 < ranking.values["rollouts"].sum() <= 400
    assert ranking.values["rollouts"][ranking.order[0]] > 8


@pytest.mark.parametrize("in_doubt", [False, True])
def test_an_interval_holds_what_other_seeds_find_even_if_the_pile_is_made_up(in_doubt):
    marbles = [[3, 20, *BASE[2:]], [17, *BASE[1:]], [30, *BASE[1:]], [50, *BASE[1:]]]
    position = tock(marbles, [["5", "K"], 2, 2, 2], round=2)
    position = position if in_doubt else read_position(position)
    found = [sorted(advise(position, "master-1", seed, 200), key=lambda one: one.turn.actions) for seed in range(16)]
    chances, lows, highs = np.array([[(one.win_chance, one.low, one.high) for one in own] for own in found]).T
    mean = chances.mean(axis=1, keepdims=True)
    assert ((lows <= mean) & (mean <= highs)).mean() > 0.85
    assert (highs - lows).mean() < 12 * chances.std(axis=1).mean()
    assert ("played" in found[0][0].assumed) == in_doubt


def test_outcomes_that_happen_to_agree_still_leave_an_interval():
    (only,) = advise(tock([[38, *HOME[1:]], BASE, HOME, BASE], [["2"], 1, 1, 1]), "expert", budget=8)
    assert only.low < 0.9 < only.high


@pytest.mark.parametrize("agent", ["greedy", "master"])
def test_a_budget_of_time_ends_the_search_by_the_clock(agent, monkeypatch):
    position = tock([[3, 20, *BASE[2:]], BASE, BASE, BASE], [["5", "K"], 2, 2, 2])
    monkeypatch.setattr(core, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    short, long = (rank_turns(position, agent, seconds=seconds).values["rollouts"].sum() for seconds in (2, 8))
    assert 0 < short < long < 4096


def test_a_movers_hand_that_nobody_named_is_refused():
    with pytest.raises(InputError, match="its cards are not named"):
        advise(tock([BASE] * 4, [2, ["7", "K"], 2, 2]), "greedy")


def test_a_finished_game_has_no_advice_and_other_rules_are_refused():
    assert advise(tock([HOME, BASE, HOME, BASE], [1, 1, 1, 1]), "greedy") == []
    with pytest.raises(InputError, match="agent greedy plays jokers, and the position is for tock"):
        advise(tock([BASE] * 4, [["2"], 1, 1, 1]), load("greedy", "jokers"))
