import json
import os
import pickle
import shlex
import subprocess
import sys
import time
from pathlib import Path

import jsonschema
import numpy as np
import psutil
import pytest

from marbles_agents import load
from marbles_agents.agent import AgentError
from marbles_agents.bots import bot
from marbles_agents.bots.request import position_of
from marbles_envs import InputError, load_rules
from marbles_envs.games import Games
from marbles_envs.position import read_position, write_position
from marbles_envs.position.turns import whole_turns
from marbles_envs.rules import PRESETS
from marbles_training.arena import match
from marbles_training.arena.failures import AgentFailedError

ROOT = Path(__file__).parents[3]
QUICK = load_rules("tock", marbles=1)
PRELUDE = """import json, os, subprocess, sys, time
child = subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL)
open("pids", "a").write(f"{os.getpid()} {child.pid} ")
print("my last words", file=sys.stderr, flush=True)
"""
ANSWERS = """for line in sys.stdin:
    open("requests", "a").write(line)
    print('{"move": 0, "actions": "mine", "mood": 1}', flush=True)
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def spelling_of(source):
    Path("my bot.py").write_text(PRELUDE + source)
    return "cmd:" + shlex.join([sys.executable, "-S", "my bot.py"])


def all_are_gone():
    def lives(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(400):
        if not any(lives(int(pid)) for pid in Path("pids").read_text().split()):
            return True
        time.sleep(0.05)
    return False


def a_choice():
    games = read_position(json.loads((ROOT / "examples/position.json").read_text()))
    return games.observe()


@pytest.mark.parametrize("spelling", [*PRESETS, {"preset": "jokers", "open_hands": True}], ids=str)
def test_a_bots_position_is_the_true_one_without_what_the_mover_cannot_know(spelling):
    rules = load_rules(spelling)
    random = np.random.default_rng(0)
    games = Games.new(rules, [5])
    for _ in range(120):
        seat = int(games.to_move[0])
        observations = games.observe()[0]
        true = write_position(games)
        sent = position_of(rules, observations[0], seat, [{"turn": true["turn"] - 1}])
        assert (read_position(sent).observe()[0] == observations).all()
        shown = range(seat % rules.teams, rules.players, rules.teams) if rules.open_hands else [seat]
        true["hands"] = [hand if other in shown else len(hand) for other, hand in enumerate(true["hands"])]
        if "gave" in true:
            known = [seat] if true.get("giving") else [seat, (seat - rules.teams) % rules.players]
            true["gave"] = [card if other in known else card and True for other, card in enumerate(true["gave"])]
            true["gifts_held"] = [other for other in true["gifts_held"] if other == seat]
        if rules.deals:
            true["round"] = games.state["round"][0]
        del true["stock"]
        assert sent | {"played": sorted(sent["played"])} == true | {"played": sorted(true["played"])}
        games.step([random.choice(games.moves(0)["action"])])


def test_a_bot_is_sent_the_moves_and_the_history_that_the_schema_describes_and_is_stopped_after_the_match():
    match(spelling_of(ANSWERS), "expert", QUICK, games=2)
    requests = [json.loads(line) for line in Path("requests").read_text().splitlines()]
    schema = json.loads((ROOT / "docs/protocol.schema.json").read_text())
    jsonschema.validate(requests[len(requests) // 2], schema)
    for request in requests:
        assert request["moves"] == whole_turns(read_position(request["position"])).as_json()
        assert [event["turn"] for event in request["history"]] == list(range(request["position"].get("turn", 0)))
    assert {request["position"]["to_move"] for request in requests} == {0, 1, 2, 3}
    assert all_are_gone()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("sys.exit(3)", "exited with status 3"),
        ("subprocess.Popen(['sleep', '600']); input(); sys.exit(4)", "exited with status 4"),  # its child has the pipe
        ("input(); os.close(1); time.sleep(600)", "closed its output"),
        ("input(); print('hello', flush=True); input()", 'printed "hello"'),
        ("input(); print('{\"move\": 9999}', flush=True); input()", "N from 0 to"),
        ("input(); print('{\"move\": true}', flush=True); input()", "N from 0 to"),
        ('input(); print(\'{"error": "no idea"}\', flush=True); input()', "no idea"),
        ("while True: print('x' * 9999, end='')", "flooded its output with a line of more"),
        ("while True: print('{\"move\": 0}')", "flooded its output with a line that answers no"),
    ],
)
def test_a_bot_that_fails_is_named_with_the_position_and_its_last_words(source, cause):
    with pytest.raises(AgentFailedError, match=cause) as failure:
        match(spelling_of(source), "random", QUICK, games=2)
    assert all(part in str(failure.value) for part in ("my bot.py", '"marbles"', "my last words"))
    assert failure.value.path.exists()
    assert all_are_gone()


def test_a_slow_bot_is_timed_move_by_move_also_in_a_worker():
    source = "input(); print('{\"move\": 0}', flush=True); time.sleep(600)"
    with pytest.raises(AgentFailedError, match=r"(?s)took more than 0.5 s for a move.*my last words"):
        match(spelling_of(source), "random", QUICK, games=2, move_seconds=0.5)
    assert all_are_gone()


def test_a_bot_that_never_reads_cannot_block_a_large_request(monkeypatch):
    monkeypatch.setattr(bot, "START_SECONDS", 0)
    marbles = [[2, 16, 30, "base"], ["base"] * 4, [44, 10, 38, "base"], ["base"] * 4]
    games = read_position({"rules": "tock", "to_move": 0, "marbles": marbles, "hands": [["7", "A"], 2, 2, 2]})
    agent = load(spelling_of("time.sleep(600)"))
    agent.limit_moves(0.5)
    with pytest.raises(AgentError, match="took more"):
        agent.act_batch(*games.observe())


def test_a_copy_has_a_program_of_its_own_and_one_that_is_dropped_is_stopped():
    agent = load(spelling_of(ANSWERS))
    action = agent.act_batch(*a_choice())
    assert pickle.loads(pickle.dumps(agent)).act_batch(*a_choice()) == action
    del agent
    assert len(Path("pids").read_text().split()) == 4
    assert all_are_gone()


def test_a_bot_does_not_outlive_an_owner_that_is_killed():
    words = shlex.split(spelling_of("print(1, flush=True); time.sleep(600)")[4:])
    module = ROOT / "agents/marbles_agents/bots/program.py"
    source = f"import os, runpy; p = runpy.run_path({str(module)!r})['Program']({words}); p.ask(b'1', 60)"
    assert subprocess.run([sys.executable, "-c", f"{source}; os.kill(os.getpid(), 9)"]).returncode == -9
    assert all_are_gone()


def test_a_command_is_run_without_a_shell():
    agent = load(spelling_of("print(sys.argv[1:], file=sys.stderr)") + " '$HOME' ; touch made #1")
    with pytest.raises(AgentError, match=r"\['\$HOME', ';', 'touch', 'made', '#1'\]"):
        agent.act_batch(*a_choice())
    assert not os.path.exists("made")


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [("cmd:", "needs a command"), ("cmd:no-such-bot", "there is no program"), ("cmd:node 'x", "no closing quotation")],
)
def test_a_command_that_cannot_run_is_refused_as_it_is_loaded(spelling, cause):
    with pytest.raises(InputError, match=cause):
        load(spelling)


@pytest.mark.parametrize(
    ("first_line", "mode", "command", "cause"),
    [
        ("#!/bin/sh", 0o644, "./bot", "not executable.*chmod"),
        ("#!/bin/sh", 0o755, "bot", 'write "cmd:./bot"'),
        ("#!/bin/sh\r", 0o755, "./bot", "LF line ends"),
        ("#!/no/such/python", 0o755, "./bot", "/no/such/python.*names no program"),
        ("print(1)", 0o755, "./bot", "nor a script that begins with #!.*in front"),
    ],
)
def test_a_bot_that_cannot_start_gets_the_cause_and_the_way_out(first_line, mode, command, cause):
    Path("bot").write_bytes(f"{first_line}\n".encode())
    Path("bot").chmod(mode)
    with pytest.raises(InputError, match=cause):
        load(f"cmd:{command}").act_batch(*a_choice())


def test_the_program_that_was_found_on_loading_is_the_one_that_starts(monkeypatch):
    Path("bot").write_text("#!/bin/sh\nread line; echo '{\"move\": 0}'\n")
    Path("bot").chmod(0o755)
    agent = load("cmd:./bot")
    monkeypatch.chdir(ROOT)
    observations, masks = a_choice()
    assert masks[0, agent.act_batch(observations, masks)[0]]


def test_the_manuals_javascript_bot_beats_random():
    assert (ROOT / "examples/bot.js").read_text() in (ROOT / "docs/protocol.md").read_text()
    assert match(f"cmd:node {ROOT / 'examples/bot.js'}", "random", load_rules("tock", marbles=2), games=8).wins >= 6
