import json

import platformdirs
import pytest

from marbles_app.cli import main
from marbles_training.arena import match

AGENTS = """
import multiprocessing

class Chatty:
    def __init__(self, rules):
        print("thinking")

    def act(self, observation):
        return int(observation["action_mask"].argmax())

class FailsInWorker(Chatty):
    def act(self, observation):
        return -1 if multiprocessing.parent_process() else super().act(observation)

class Interrupted(Chatty):
    def act(self, observation):
        raise KeyboardInterrupt
"""


@pytest.fixture(autouse=True)
def in_a_folder_with_agents(tmp_path, monkeypatch):
    (tmp_path / "arena_agents.py").write_text(AGENTS)
    (tmp_path / "short.toml").write_text('preset = "tock"\nmarbles = 1\n')
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")


def test_match_prints_one_json_object_whatever_an_agent_prints(capsys):
    assert main(["match", "arena_agents:Chatty+expert", "greedy", "--games", "7", "--seed", "2", "--json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out) == match("arena_agents:Chatty+expert", "greedy", games=8, seed=2).as_json()
    assert {"games", "win_rate", "low", "high", "cut_off"} <= json.loads(out).keys()
    assert "Rounded up to 8 games" in err


@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        (["--games", "20", "--luck", "expert"], "With luck taken out"),
        (["--sequential", "--margin", "0.1"], "): better"),
    ],
)
def test_match_describes_its_result(capsys, flags, shown):
    assert main(["match", "expert", "random", *flags]) == 0
    out = capsys.readouterr().out
    assert all(text in out for text in ("95% interval", "cut off 0", shown))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("match expert greedy --games many", "games must be"),
        ("match expert greedy --margin 0.1", "Add --sequential"),
        ("match expert greedy --records nowhere/games.jsonl", "games.jsonl: No such file"),
        ("tournament expert", "at least two"),
        ("tournament expert greedy --report short.toml", "is a file"),
    ],
)
def test_bad_input_gets_status_2_and_the_cause(capsys, words, cause):
    assert main(words.split()) == 2
    assert cause in capsys.readouterr().err


def test_a_failure_in_a_worker_is_reported(tmp_path, capsys):
    assert main(["match", "arena_agents:FailsInWorker", "random", "--rules", "short.toml", "--move-seconds", "60"]) == 2
    assert "arena_agents:FailsInWorker picked the illegal" in capsys.readouterr().err
    assert len(list(tmp_path.glob("failed-position-*.json"))) == 1


@pytest.mark.parametrize("command", ["match", "tournament"])
def test_ctrl_c_names_the_agent_that_was_to_move(capsys, command):
    assert main([command, "arena_agents:Interrupted", "random", "--games", "2"]) == 130
    assert "waiting for agent arena_agents:Interrupted" in capsys.readouterr().err


def test_a_one_sided_interval_says_so(tmp_path, capsys):
    assert main(["tournament", "expert", "random", "--games", "10", "--no-cross-play", "--report", "report"]) == 0
    for text in (capsys.readouterr().out, (tmp_path / "report/report.html").read_text("utf-8")):
        assert all(words in text for words in (" or more", " or less", "one-sided"))


def test_tournament_gives_ratings_by_agent_and_leaves_nothing_behind(tmp_path, capsys):
    words = ["tournament", "expert", "random", "--games", "20"]
    assert main([*words, "--json"]) == 0
    ratings = json.loads(capsys.readouterr().out)["ratings"]
    assert ratings["random"]["low"] < ratings["random"]["elo"] < ratings["expert"]["elo"] < ratings["expert"]["high"]
    assert list((tmp_path / "cache" / "tournaments").iterdir()) == []
    assert main(words) == 0
    assert f"| expert | {round(ratings['expert']['elo']):+} |" in capsys.readouterr().out
