"""`balance`, on rules with known answers and against a count of the same games by hand."""

import numpy as np
import pytest

import marbles_agents
from marbles_envs import load_rules
from marbles_envs.record import read_records
from marbles_training import balance, match
from marbles_training.strategy.balancing import MEASURES


def test_one_marble_is_shorter_with_less_skill_and_the_preset_differs_in_nothing():
    result = balance([load_rules("tock", marbles=1), "tock"], games=200)
    quick, itself, preset = result.rules
    assert (quick["differences"]["turns"], quick["differences"]["skill"]) == ("less", "less")
    assert itself == preset
    assert preset["differences"] == {}
    assert all(words in str(result) for words in ("Games are shorter", "Skill counts for less"))
    assert "tock beside tock" not in str(result)


def test_rules_that_play_the_very_games_of_their_preset_differ_in_nothing():
    assert "No difference" in str(balance(load_rules("tock", max_turns=4001), games=4))


@pytest.mark.parametrize("rules", ["tock", "jokers-solo", "french-tock"])
def test_the_figures_are_those_of_the_same_match_counted_by_hand(rules, tmp_path):
    rules = load_rules(rules, marbles=2)
    match("master", "master", rules, 8, seed=5, records=tmp_path / "games.jsonl")
    master, teams = marbles_agents.load("master", rules), rules.teams
    turns, led, stuck, knocks, comebacks = [], [], 0, [], []
    for record in read_records(tmp_path / "games.jsonl"):
        events, lowest = record.events(0), 1
        turns.append(len(events))
        led.append(events[0].seat % teams == record.winner)
        stuck += sum(event.kind in ("fold", "discard") for event in events)
        knocks.append(sum(shift["to"] == "base" for event in events for shift in event.moved))
        for games, turn in record.replay():
            for action in turn.actions:
                observations, masks = games.observe()
                if masks.sum() > 1:
                    lowest = min(lowest, master.win_chances(observations)[0, (record.winner - turn.seat) % teams])
                games.step([action])
        comebacks.append(lowest < 1 / teams / 3)
    expected = {"turns": np.mean(turns), "long_game": max(turns), "leader_edge": np.mean(led) - 1 / teams}
    expected |= {"stuck": stuck / sum(turns), "knocks": np.mean(knocks), "comebacks": np.mean(comebacks)}
    expected["skill"] = match("master", "level:4", rules, 8, seed=5).win_rate
    row, preset = balance(rules, games=8, seed=5).rules
    assert {name: row[name] for name in MEASURES} == pytest.approx(expected)
    assert load_rules(preset["rules"], marbles=2) == rules


def test_a_few_games_that_are_cut_off_are_named_and_leave_no_interval_without_width():
    result = balance(load_rules("tock", max_turns=3), games=2)
    row = result.rules[0]
    assert (row["cut_off"], row["skill_cut_off"]) == (2, 2)
    assert "2 of the master's own games and 2 against level 4 were cut off" in str(result)
    for name in MEASURES:
        assert row[f"{name}_low"] <= row[name] <= row[f"{name}_high"]
        assert row[f"{name}_low"] < row[f"{name}_high"]
