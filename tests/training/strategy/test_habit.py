"""What `habit` says a rule of thumb costs, against a count of the same games by hand."""

import dataclasses
import functools
import json
from pathlib import Path

import numpy as np
import pytest

import marbles_agents
from marbles_envs import InputError
from marbles_envs.position import read_position
from marbles_envs.position.turns import legal_parts, whole_turns
from marbles_envs.record import read_records
from marbles_training import habit, match
from marbles_training.arena import workers

EXAMPLES = Path(__file__).parents[3] / "examples" / "habits"
COME_OUT, BUMP = EXAMPLES / "come-out.toml", EXAMPLES / "bump-your-partner.toml"
GAMES = 12


@functools.cache
def result():
    return habit([COME_OUT, BUMP], games=GAMES, seed=3)


def comes_out(part):
    return part.text.startswith("bring")


def test_the_figures_are_those_of_the_same_match_counted_by_hand(tmp_path):
    played = match(f"habit:{COME_OUT}", "master", games=GAMES, seed=3, records=tmp_path / "games.jsonl")
    master = marbles_agents.load("master")
    choices, agreed, costs = 0, [], []
    for record in read_records(tmp_path / "games.jsonl"):
        for games, turn in record.replay():
            for action in turn.actions if record.agents[turn.seat] != "master" else ():
                parts = legal_parts(games)
                keeping = [part.action for part in parts if comes_out(part)]
                choices += len(parts) > 1
                if 0 < len(keeping) < len(parts):
                    values = master.action_values(games.observe()[0])[0]
                    costs.append(np.nanmax(values) - values[keeping].max())
                    agreed.append(costs[-1] == 0)
                games.step([action])
    row = result().habits[0]
    assert [row["win_rate"], row["low"], row["high"]] == pytest.approx([played.win_rate, played.low, played.high])
    assert [row["applies"], row["times"]] == pytest.approx([len(agreed) / choices, len(agreed) / GAMES])
    assert [row["agrees"], row["cost"]] == pytest.approx([np.mean(agreed), np.mean(costs)])
    for when in ("cards_held", "in_base", "at_home", "standing"):
        situations = [one for one in row["situations"] if one["when"] == when]
        assert sum(one["choices"] * one["agrees"] for one in situations) == pytest.approx(sum(agreed))


def test_a_position_shows_the_habit_as_the_better_turn_only_where_it_is_right():
    positions = result().habits[0]["positions"]
    assert positions
    for shown in positions:
        keeping, breaking = ("better", "worse") if shown["title"] == "Right here" else ("worse", "better")
        assert "bring" in shown[keeping]["text"]
        assert "bring" not in shown[breaking]["text"]
        assert shown["better"] in whole_turns(read_position(shown["position"])).as_json()
        assert shown["cost_low"] > 0


def test_a_habit_that_never_applies_says_so():
    row = result().habits[1]
    assert (row["applies"], row["agrees"], row["win_rate"], row["positions"]) == (0, None, 0.5, [])
    assert row["applies_high"] > 0
    assert str(result()).count("It never applies") == 1
    json.dumps(row, allow_nan=False)


def test_worker_processes_give_the_same_result(monkeypatch):
    monkeypatch.setattr(workers, "_here", lambda *_, **__: iter(()))
    assert habit([COME_OUT, BUMP], games=GAMES, seed=3, threads=1).habits == result().habits


@pytest.mark.parametrize(("files", "cause"), [([], "is empty"), ([COME_OUT] * 21, "at most 20"), (4, "by its file")])
def test_a_bad_list_of_habits_is_refused(files, cause):
    with pytest.raises(InputError, match=cause):
        habit(files)


def test_only_situations_of_one_sort_are_set_against_each_other():
    def words(*situations):
        like = result().habits[0]["situations"][0]
        made = [
            like | {"when": when, "is": value, "agrees": share, "agrees_low": share - 0.05, "agrees_high": share + 0.05}
            for when, value, share in situations
        ]
        return str(dataclasses.replace(result(), habits=[row | {"situations": made} for row in result().habits]))

    apart = ("in_base", 1, 0.9), ("at_home", 0, 0.1)
    assert "more often" not in words(*apart)
    assert 'more often at "in base: 1" than at "in base: 2"' in words(*apart, ("in_base", 2, 0.6))
