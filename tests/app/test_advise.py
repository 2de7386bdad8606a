import json

import pytest

from marbles_app.cli import main
from marbles_envs.position.turns import WholeTurns

BASE = ["base"] * 4
SEVEN = {
    "rules": "tock",
    "to_move": 0,
    "marbles": [[1, 16, 30, "centre"], [3, *BASE[1:]], [9, *BASE[1:]], BASE],
    "hands": [["7", "3"], None, None, None],
}


@pytest.fixture
def run(tmp_path, capsys):
    def run(command, *flags, positions=(SEVEN,)):
        file = tmp_path / ("one.json" if len(positions) == 1 else "many.jsonl")
        file.write_text("\n".join(map(json.dumps, positions)))
        return main([command, str(file), *flags]), *capsys.readouterr()

    return run


def test_json_lists_the_same_moves_as_marbles_moves_best_first(run):
    answer = json.loads(run("advise", "--json", "--budget", "200")[1])
    moves = answer["moves"]
    assert {"hands", "played"} <= set(answer["assumed"])
    assert all(move.pop("low") < move["win_chance"] < move.pop("high") for move in moves)
    chances = [move.pop("win_chance") for move in moves]
    assert chances == sorted(chances, reverse=True)
    assert sorted(map(json.dumps, moves)) == sorted(map(json.dumps, json.loads(run("moves", "--json")[1])["moves"]))


def test_the_text_stays_short_and_shows_every_card(run):
    lines = (
        run("advise", "--agent", "greedy", "--budget", "100", "--top", "2")[1]
        .partition("holds: 3 7\n\n")[2]
        .splitlines()
    )
    assert len(lines) <= 7
    assert {line.split(")")[1].split()[0] for line in lines[1:] if "%" in line} == {"7:", "3:"}
    assert "more not shown" in lines[-2]
    assert lines[-1].startswith("Assumed")


def test_the_text_draws_the_board_that_was_read_and_says_what_was_assumed(run):
    out = run("advise", "--agent", "greedy", "--budget", "8")[1]
    board = out.partition("\n\n")[0]
    assert [board.count(f"[{colour}]") for colour in "RBYG"] == [4, 1, 1, 0]
    assert "Last card" not in out
    assert 'seat 3 dealt ("dealer")' in out.splitlines()[-1]
    assert '("dealer")' not in run("advise", "--agent", "greedy", "--budget", "8", positions=[SEVEN | {"dealer": 3}])[1]


def test_the_master_advises_even_where_no_champion_fits(run):
    position = {"rules": {"preset": "jokers", "players": 2}, "to_move": 0, "marbles": [[3, *BASE], [20, *BASE]]}
    position["hands"] = [["2", "3"], None]
    status, out, _ = run("advise", "--json", "--budget", "16", positions=[position, position])
    assert (status, [json.loads(line)["agent"] for line in out.splitlines()]) == (0, ["master", "master"])
    assert run("advise", "--agent", "champion", positions=[position])[0] == 2


def test_seconds_set_the_budget_and_must_be_a_time(run):
    assert json.loads(run("advise", "--json", "--seconds", "0.01")[1])["moves"]
    status, _, err = run("advise", "--seconds", "0")
    assert (status, "--seconds must be" in err) == (2, True)


def test_a_bad_line_is_named_after_the_good_ones_are_answered(run):
    positions = [SEVEN, SEVEN | {"to_move": 9}]
    status, out, err = run("advise", "--json", "--agent", "greedy", "--budget", "8", positions=positions)
    assert (status, len(out.splitlines())) == (2, 1)
    assert "many.jsonl: line 2: to_move must be" in err


def test_advice_makes_objects_only_for_the_turns_that_it_shows(tmp_path, monkeypatch, capsys):
    marbles = [[2, 16, 30, "centre"], [6, 20, 34, 48], [44, 10, 38, 52], [7, 21, 35, 49]]
    position = {"rules": "tock", "to_move": 0, "marbles": marbles, "hands": [["7", "A"], None, None, None]}
    (tmp_path / "wide.json").write_text(json.dumps(position))
    made, parts = [], WholeTurns.parts
    monkeypatch.setattr(WholeTurns, "parts", lambda turns, row: made.append(row) or parts(turns, row))
    assert main(["advise", str(tmp_path / "wide.json"), "--agent", "greedy", "--budget", "8", "--top", "3"]) == 0
    assert len(made) == capsys.readouterr().out.count("% (") <= 4
