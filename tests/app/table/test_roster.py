"""Agents at the table: who may sit, who is credited, and those with a state."""

import shlex
import shutil
import sys
from pathlib import Path

import psutil
import pytest
from tables import (
    begin,
    let_agents_play,
    offered,
    play,
    play_out,
    position,
    send,
)

from marbles_agents.shipped.masters import master_path
from marbles_app.table.commands import Play, TakeBack
from marbles_app.table.roster import AgentRoster, identity
from marbles_app.table.seating import read_seats
from marbles_app.table.table import Table
from marbles_envs import load_rules

DUEL = {"preset": "jokers", "players": 2, "marbles": 1, "section": 10}
LISTENER = """
made = []

class Listener:
    def begin(self, seat):
        self.seat, self.turns, self.won = seat, [], None
        made.append(self)

    def observe(self, event):
        self.turns.append((event.seat, event.card))

    def end(self, won):
        self.won = won

    def act(self, observation):
        return int(observation["action_mask"].argmax())

def make(rules):
    return Listener()
"""


def resumed(table, *agents):
    return Table.resume(table.saves, AgentRoster(agents, "greedy"), table.name)


@pytest.fixture
def against_a_run(tmp_path, monkeypatch):
    """A game in which a run has moved, and is to move again."""
    monkeypatch.chdir(tmp_path)
    Path("run").mkdir()
    shutil.copy(master_path("master", load_rules("jokers")), "run/best.safetensors")
    table = begin(tmp_path, position(DUEL, [[1]], ["2", "3"]), ["person", "run"], roster=AgentRoster(["run"]))
    play(table, "forward 2")
    table.advance()
    send(table, Play(offered(table)[0].action))
    return table


@pytest.mark.parametrize(("folder", "spelling"), [(".", "run/"), (".", " ./run"), ("run", "../run")])
def test_a_run_keeps_its_seat_however_its_path_is_spelled(against_a_run, monkeypatch, folder, spelling):
    monkeypatch.chdir(folder)
    table = resumed(against_a_run, spelling)
    table.advance()
    assert not any("sits in" in notice for notice in table.notices)
    assert table.moment.record.agents == ["Red", "run"]


def test_a_stand_in_is_credited_once_it_has_moved(against_a_run):
    table = resumed(against_a_run)
    assert (table.players[1], table.moment.record.agents[1]) == ("expert", "run")
    table.advance()
    assert table.saves.read(table.name)[0].agents[1] == "run, then expert"
    assert play_out(resumed(table)).moment.record.agents[1] == "run, then expert"


def test_other_spellings_of_one_agent_are_one_identity(tmp_path):
    assert identity(f"Search:{tmp_path}/@8") == identity(f"search:{tmp_path}@8") != identity(f"search:{tmp_path}")
    assert identity("cmd: node  'bot.js'") == identity("cmd:node bot.js")
    assert identity(" Level:3") == "level:3"


def test_a_seat_is_read_as_people_type_it():
    seats = read_seats(load_rules(DUEL), [{"player": " Person", "name": "Zoe\u0308"}, {"player": "greedy"}])
    assert (seats[0].is_person, seats[0].name) == (True, "Zo\u00eb")


@pytest.mark.parametrize(
    "rules", [{"preset": "tock", "players": 6}, {"preset": "dog", "marbles": 2, "passing": "none"}]
)
def test_a_level_plays_at_any_table_without_a_notice(tmp_path, rules):
    table = begin(tmp_path, rules, ["person", "level:1"])
    assert (table.players[1], table.notices) == ("Beginner (level 1)", [])


def test_an_agent_that_has_not_met_the_house_rules_says_so_in_a_players_words(tmp_path):
    rules = {"preset": "tock", "short_win": not load_rules("tock").short_win, "cards": {"Q": ["leap"]}}
    table = begin(tmp_path, rules, ["person", "master-1"], roster=AgentRoster(["master-1"]))
    assert table.notices == ["master-1 has never played under these house rules, and may play less well."]


def test_expert_sits_in_where_no_champion_fits(tmp_path):
    table = begin(tmp_path, {"preset": "jokers", "players": 3, "teams": 3}, ["person", "champion"])
    assert table.players[1] == table.moment.record.agents[1] == "expert"
    assert table.notices == ["No champion fits these rules, so expert sits in."]


@pytest.mark.parametrize("spelling", ["table_plugin:make", f"cmd:{sys.executable} table_plugin.py"])
def test_a_saved_game_cannot_run_code(tmp_path, monkeypatch, spelling):
    (tmp_path / "table_plugin.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    table = begin(tmp_path, position("tock", [[1]], ["2"]))
    sitting = table.saves.path(table.name, ".table")
    sitting.write_text(sitting.read_text().replace("greedy", spelling))
    again = resumed(table)
    play(again, "forward 2")
    again.advance()
    assert not (tmp_path / "ran").exists()
    assert "expert sits in" in again.notices[0]


def test_an_agent_with_a_state_has_an_object_for_each_seat_that_knows_the_game_as_it_stands(tmp_path, monkeypatch):
    (tmp_path / "table_listener.py").write_text(LISTENER)
    monkeypatch.syspath_prepend(tmp_path)
    agent = "table_listener:make"
    start = position({"preset": "tock", "marbles": 1}, [[50], [], ["home1"]], ["2", "3", "5"])
    table = begin(tmp_path, start, ["person", agent, agent], roster=AgentRoster([agent]))
    made = sys.modules["table_listener"].made

    def go(table, words):
        play(table, words)
        let_agents_play(table)
        played = [(turn.seat, turn.card) for turn in table.moment.record.turns]
        assert [(player.seat, player.turns) for player in made[-2:]] == [(1, played), (2, played)]

    go(table, "forward 3")
    assert len(made) == 2
    send(table, TakeBack())
    go(table, "forward 2")
    go(resumed(table, agent), "home1")
    assert [player.won for player in made] == [None] * 4 + [False, True]


def test_a_program_is_seated_from_the_command_line_and_leaves_no_process(tmp_path):
    bot = tmp_path / "bot.py"
    bot.write_text("import sys\nfor line in sys.stdin:\n    print('{\"move\": 0}', flush=True)")
    agent = f"cmd:{shlex.join([sys.executable, '-S', str(bot)])}"

    def running():
        return [child for child in psutil.Process().children(recursive=True) if str(bot) in child.cmdline()]

    start = position(DUEL, [[1], [8]], ["2", "3"], ["2", "3"])
    table = begin(tmp_path, start, ["person", agent], roster=AgentRoster([agent]))
    play(table, "forward 2")
    table.advance()
    assert running()
    table.close()
    assert not running()
    assert play_out(resumed(table, agent)).moment.record.agents[1] == agent
    assert not running()
