"""`marbles play --terminal`, the flags of `marbles play`, and `marbles replay`."""

import io
import json
import re
import shlex
import subprocess
import sys
from types import SimpleNamespace

import pytest
from tables import begin, let_agents_play, position

from marbles_app.cli import main
from marbles_app.table.saves import Saves
from marbles_app.web.server import listen
from marbles_envs import load_rules
from marbles_envs.record import read_record, write_records

SHORT = {"preset": "jokers", "players": 2, "marbles": 1}
SEATS = ["--seats", "person:Ann", "greedy", "greedy", "greedy"]


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def marbles(monkeypatch, capsys):
    def run(*words, keys="", status=0, typed=False):
        monkeypatch.setattr("sys.stdin", None if keys is None else (Keyboard if typed else io.StringIO)(keys))
        assert main([str(word) for word in words]) == status
        return capsys.readouterr()[1 if status else 0]

    return run


@pytest.fixture
def play(marbles, tmp_path):
    def run(*flags, start=None, **how):
        if start:
            (tmp_path / "start.position").write_text(json.dumps(start))
            flags = (*flags, "--position", tmp_path / "start.position")
        return marbles("play", "--terminal", "--saves", tmp_path, "--adviser", "greedy", *flags, **how)

    return run


@pytest.fixture
def finished(tmp_path):
    table = begin(tmp_path, SHORT, ["random"])
    let_agents_play(table)
    return table


def test_a_whole_game_is_played_in_the_terminal(play, tmp_path):
    (tmp_path / "short.toml").write_text('preset = "jokers"\nplayers = 2\nmarbles = 1')
    tries = "".join(f"{card}\nm1\n" for card in ["Joker", *"AJQK2345678", "9", "10"]) * 150
    out = play("--rules", tmp_path / "short.toml", "--seats", "person:Ann", "greedy", "--seed", 1, keys=tries)
    assert re.search(r"Won by (Ann|Blue) after \d+ turns", out)
    assert "Blue holds" not in out
    assert read_record(next(tmp_path.glob("*.json"))).over


def test_the_terminal_explains_hints_takes_back_and_goes_on_later(play):
    start = position("tock", [[1, 10]], ["7", "J"])
    out = play(*SEATS, start=start, keys="j\nnonsense\nhint\n7\nm2\nback\nm3\nquit\n")
    assert "The J cannot be played: there is no marble of another colour" in out
    assert '"nonsense" is no card' in out
    assert re.search(r"\d+%  7: move", out)
    assert re.findall(r"with (\d) of a 7 left", out) == ["5", "4"]
    assert "Ann to move, with 4 of a 7 left" in play(keys=None)
    assert "of a 7 left" not in play(*SEATS, "--new")
    assert "Going on" not in play(*SEATS, "--strict")


def test_a_position_shows_no_last_card_until_somebody_plays_one(play):
    before, _, after = play(*SEATS, start=position("tock", [[1]], ["2", "3"]), keys="2\n\nquit\n").partition(
        "Ann plays"
    )
    assert ("Last card" in before, "Last card" in after) == (False, True)


def test_the_terminal_gives_the_rules_takes_a_turn_back_and_reaches_any_game(play, tmp_path):
    out = play("--level", 4, start=position("tock", [[1]], ["2", "3"]), keys="rules\n2\n\nback\nquit\n")
    assert "The rules of tock" in out
    assert out.count("Red holds: 2 3") == 2
    [first] = Saves(tmp_path).names()
    assert read_record(tmp_path / f"{first}.json").taken_back == [1]
    assert read_record(tmp_path / f"{first}.json").agents[1:] == ["level:4"] * 3
    assert "deals 5 cards each" in play("--new", "--seed", 1)
    assert read_record(tmp_path / f"{Saves(tmp_path).names()[0]}.json").agents[1:] == ["level:4"] * 3
    assert re.search(rf"{first} .* 0 turns, unfinished", play("--list"))
    assert "Red holds: 2 3" in play("--game", first)
    assert "Red holds: 2 3" in play()


def test_a_new_game_keeps_the_rules_and_the_names_unless_a_flag_says_otherwise(play, tmp_path):
    def new(*flags):
        play("--new", *flags)
        record = read_record(tmp_path / f"{Saves(tmp_path).names()[0]}.json")
        return str(record.rules), record.agents

    assert new() == ("tock", ["Red", *["level:2"] * 3])
    (tmp_path / "house.toml").write_text('preset = "dog"\nmarbles = 3')
    house = new("--rules", tmp_path / "house.toml", "--seats", "person:Ann", "greedy", "person:Cy", "greedy")
    assert new() == house == ("dog (marbles=3)", ["Ann", "greedy", "Cy", "greedy"])
    assert new("--level", 3) == (house[0], ["Ann", "level:3", "Cy", "level:3"])
    (tmp_path / "six.toml").write_text('preset = "jokers"\nplayers = 6')
    six, agents = new("--rules", tmp_path / "six.toml")
    assert agents == ["Ann", "level:3", "Cy", *["level:3"] * 3]
    assert new("--seats", "person:Di", *["greedy"] * 5) == (six, ["Di", *["greedy"] * 5])


def test_the_reviews_command_plays_the_same_game_at_another_level(marbles, play, tmp_path):
    start = position(SHORT, [[30], [12]], ["2"] * 5)
    play("--seats", "person:Ann", "level:2", "--strict", start=start, keys="2\nm2\n")
    [name] = Saves(tmp_path).names()
    play("--rules", "tock", *SEATS[:1], "person:Bob", *SEATS[2:])
    review = marbles("replay", tmp_path / f"{name}.json", "--review", "--adviser", "greedy")
    marbles(*shlex.split(review.partition("To do so: marbles ")[2]), "--terminal", "--adviser", "greedy")
    again = Saves(tmp_path).last()
    assert (again.rules, again.agents, again.sitting.strict) == (load_rules(SHORT), ["Ann", "level:3"], True)


def test_every_spelling_takes_a_seat(play, tmp_path):
    play("--seats", " Person: Ann", "level:3", "Level: 1", "Search:Greedy@4", "--seed", 1)
    assert read_record(next(tmp_path.glob("*.json"))).agents == ["Ann", "level:3", "level:1", "search:greedy@4"]


@pytest.mark.parametrize("change", [{"hands": [["2", "Q"], None, None, None]}, {"dealer": 1}, {"played": ["3"]}])
def test_a_game_goes_on_only_for_the_whole_position_that_it_began_from(play, change):
    start = position("tock", [[3]], ["5", "K"])
    play(*SEATS, start=start)
    assert "Going on" in play(start=start)
    assert "Going on" not in play(*SEATS, start=start | change)


def test_without_torch_a_champion_gets_the_command_and_its_game_is_kept(play, tmp_path, monkeypatch):
    name = begin(tmp_path, "tock").name
    sitting = tmp_path / f"{name}.table"
    sitting.write_text(sitting.read_text().replace("greedy", "champion"))
    saved = {path: path.read_bytes() for path in tmp_path.glob(f"{name}.*")}
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setenv("MARBLES_INSTALL", "run.py install")
    for flags in ([], ["--seats", "person", *["champion"] * 3]):
        assert "run.py install torch" in play(*flags, status=2)
    assert {path: path.read_bytes() for path in tmp_path.glob("tock*")} == saved


def test_playing_hints_and_reviews_need_no_large_library_and_no_command_imports_one_at_once(finished, tmp_path):
    script = """
import importlib, sys
sys.modules.update(dict.fromkeys(["torch", "matplotlib", "scipy", "tensorboard"]))
from marbles_app.cli import COMMANDS, main
for name in [*(f"commands.{command}" for command in COMMANDS), "web.api", "web.protocol"]:
    importlib.import_module(f"marbles_app.{name}")
assert main(["play", "--terminal", "--level", "8", "--seed", "1", "--saves", "saves"]) == 0
assert main(["replay", sys.argv[1], "--review"]) == 0
"""
    command = [sys.executable, "-c", script, finished.saves.path(finished.name)]
    done = subprocess.run(command, input="hint\nquit\n", cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Chances of winning, as master sees them" in done.stdout


def test_the_terminal_runs_the_exchange_and_asks_for_a_wild_cards_power(play):
    start = position("dog", [[3, 20]], ["2", "Joker"], ["Q", "Q"], ["9", "9"], ["8", "8"], giving=True)
    out = play(*SEATS, start=start, keys="2\n\njoker\np1\nm1\nquit\n")
    exchange, rest = out.split("The picked cards change hands.")[:2]
    assert "m1) give the 2 to Yellow" in exchange
    assert "Blue picks a card for Green, face down" in exchange
    assert not re.search(r"\bQ\b", exchange)
    assert "You gave Yellow the 2. Yellow gave you the 9." in rest
    assert re.search(r"p\d+\) back 4", rest)
    assert "Ann plays Joker: " in rest


def test_at_a_keyboard_a_second_enter_uncovers_no_hand(play, monkeypatch):
    """The clock stands still, so every Enter comes before its prompt could be read."""
    monkeypatch.setattr("marbles_app.terminal.screen.time", SimpleNamespace(monotonic=lambda: 0))
    start = position("tock", [], ["5"], ["K", "Q"])
    out = play("--seats", "person", "person", "greedy", "greedy", start=start, keys="ok\nm1\n\n", typed=True)
    assert "Red folds" in out
    assert "Blue holds" not in out


def test_in_the_terminal_a_hand_waits_for_its_owner(play):
    start = position("tock", [[1], [20]], ["2"], ["K", "Q"])
    out = play("--seats", "person:Ann", "person:Ben", "greedy", "greedy", start=start, keys="\n2\n\n")
    assert "Ann holds: 2" in out
    assert out.strip().endswith("Pass the keyboard to Ben, then press Enter.")
    assert "Ben holds" not in out


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--seats", "person"], "--seats: tock has 4 seats, and 1 were given"),
        (["--seats", "Ann", "Bob", "expert", "expert"], "person:Ann"),
        (["--seats", "person", "expret", "expert", "expert"], 'Did you mean "expert"'),
        (["--agent", "expret"], 'Did you mean "expert"'),
        (["--rules", "tok"], 'Did you mean "tock"'),
        (["--level", "9"], "--level must be a whole number from 1 to 8"),
        (["--game", "lost"], 'there is no saved game "lost"'),
        (["--again", "lost"], 'there is no saved game "lost"'),
        (["--seed", "x"], "seed must be"),
        (["--position", "missing.json"], "missing.json: cannot read it"),
    ],
)
def test_bad_flags_get_their_cause(play, flags, cause):
    assert cause in play(*flags, status=2)


def test_a_port_in_use_names_the_flag(marbles, tmp_path):
    with listen(0) as taken:
        error = marbles("play", "--no-browser", "--saves", tmp_path, "--port", taken.getsockname()[1], status=2)
    assert "is in use. Choose another with --port" in error
    assert "--port must be" in marbles("play", "--saves", tmp_path, "--port", 70000, status=2)


def test_two_tables_never_save_to_one_folder(play, tmp_path):
    with Saves(tmp_path).held():
        assert "--saves" in play(status=2)


@pytest.mark.parametrize("keys", ["", None])
def test_with_no_input_a_replay_prints_the_whole_game(marbles, finished, keys):
    out = marbles("replay", finished.saves.path(finished.name), keys=keys)
    assert re.findall(r"(?m)^ *\d+\. .*", out) == [entry.line(finished.moment.names) for entry in finished.moment.log]
    assert "Won by" in out


def test_a_replay_steps_back_and_jumps_in_any_game_of_a_match(marbles, finished, tmp_path):
    write_records(tmp_path / "match.jsonl", [finished.moment.record.until(1), finished.moment.record])
    out = marbles("replay", tmp_path / "match.jsonl", "--game", 2, keys="\n\nb\n5\n9999\nq\n")
    assert re.findall(r"Turn (\d+):", out) == ["1", "2", "3", "2", "6"]
    assert "a turn must be a whole number" in out
    assert "Blue holds" in out
    assert "holds" not in marbles("replay", tmp_path / "match.jsonl", "--all")
    assert "no game 3" in marbles("replay", tmp_path / "match.jsonl", "--game", 3, status=2)
    assert "until the game is over" in marbles(
        "replay", tmp_path / "match.jsonl", "--review", "--adviser", "greedy", status=2
    )


def test_a_replay_gives_its_log_and_its_review_as_json(marbles, finished):
    path = finished.saves.path(finished.name)
    assert [turn["text"] for turn in json.loads(marbles("replay", path, "--json"))["log"]] == [
        e.text for e in finished.moment.log
    ]
    flags = ["--review", "--adviser", "greedy", "--seat", finished.moment.record.winner]
    [review] = json.loads(marbles("replay", path, *flags, "--json"))["reviews"]
    assert (review["turns"][-1]["turn"], review["turns"][-1]["chance"]) == (len(finished.moment.log), 1)
    assert "chance of winning, as greedy sees it" in marbles("replay", path, *flags)
