"""Processes, agents that never return, and Ctrl-C."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from marbles_envs import InputError
from marbles_envs.position import read_position
from marbles_training.arena import AgentFailedError, match, tournament, workers

SHORT = {"preset": "tock", "marbles": 1}
AGENTS = """
import multiprocessing, os, pathlib, re

class First:
    def __init__(self, rules):
        pass

    def act(self, observation):
        return int(observation["action_mask"].argmax())

class Stuck(First):
    def act(self, observation):
        pathlib.Path("stuck").touch()
        re.fullmatch("(a*)*b", "a" * 99)  # no other thread of its process runs meanwhile

class Exits(First):
    def act(self, observation):
        os._exit(7)

class Homebound(First):
    def __init__(self, rules):
        if multiprocessing.parent_process():
            raise OSError("the licence is taken")
"""


@pytest.fixture(autouse=True)
def in_a_folder_with_agents(tmp_path, monkeypatch):
    (tmp_path / "worker_agents.py").write_text(AGENTS)
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("worker_agents", None)
    assert not multiprocessing.active_children()


def test_a_script_needs_no_main_guard_keeps_its_start_method_and_gets_the_same_games(tmp_path):
    (tmp_path / "script.py").write_text(f"""
import multiprocessing, sys
from marbles_training.arena import match, workers
from worker_agents import First as InMain
path = list(sys.path)
workers.WORTH_PROCESSES = 0
options = dict(rules={SHORT}, games=1000, seed=3, sequential=True, margin=0.03)
alone, shared = (match("random", "random", threads=threads, **options) for threads in (1, 2))
assert shared.games > 400 and "loky" in sys.modules and not multiprocessing.active_children()
assert (alone.by_game()["turns"] == shared.by_game()["turns"]).all()
print(match("__main__:InMain", "random", {SHORT}, 100, threads=2).games)
print(multiprocessing.get_start_method(allow_none=True), sys.path == path)
""")
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.stdout == "100\nNone True\n", done.stderr


def test_a_pools_worker_plays_by_itself(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    limited = match("worker_agents:First", "random", SHORT, 80, threads=2, move_seconds=60)
    assert limited == match("worker_agents:First", "random", SHORT, 80)


@pytest.mark.parametrize(
    ("agent", "cause"),
    [("Exits", r"died with EXIT\(7\) while waiting for agent worker_agents:Exits"), ("Homebound", "licence is taken")],
)
def test_a_worker_that_dies_or_cannot_load_an_agent_shows_the_cause(agent, cause):
    with pytest.raises(InputError, match=cause):
        match(f"worker_agents:{agent}", "random", SHORT, 4, move_seconds=60)


def test_an_agent_that_is_stuck_in_a_process_is_named_and_its_position_saved():
    with pytest.raises(AgentFailedError, match=r"agent worker_agents:Stuck took more than 0.5 s for a move") as caught:
        tournament(["worker_agents:Stuck", "random"], SHORT, 4, move_seconds=0.5)
    assert read_position(json.loads(caught.value.path.read_text())).legal["count"][0] > 1


class Sleeper:
    def act(self, observation):
        while True:
            time.sleep(0.01)


def test_an_object_that_never_returns_is_given_up_and_its_thread_ended():
    with pytest.raises(AgentFailedError, match=r"agent Sleeper took more than 0.3 s") as caught:
        match(Sleeper(), "random", SHORT, 4, move_seconds=0.3)
    assert caught.value.path.exists()
    assert "marbles-match" not in [thread.name for thread in threading.enumerate()]


def test_compiling_is_not_an_agents_time():
    from numba.core.compiler_lock import global_compiler_lock

    class Compiles:
        seconds = 1.2

        def act(self, observation):
            with global_compiler_lock:
                time.sleep(self.seconds)
            self.seconds = 0
            return observation["action_mask"].argmax()

    assert match(Compiles(), "random", SHORT, 2, move_seconds=1).games == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows has no Ctrl-Z")
def test_time_in_which_the_match_was_suspended_is_not_an_agents(tmp_path):
    (tmp_path / "script.py").write_text(f"""
import os, signal
from marbles_training.arena import match
class Suspends:
    done = False
    def act(self, observation):
        if not self.done:
            self.done = True
            os.kill(os.getpid(), signal.SIGSTOP)
        return observation["action_mask"].argmax()
match(Suspends(), "random", {SHORT}, 2, move_seconds=1)
""")
    with subprocess.Popen([sys.executable, "script.py"]) as script:
        os.waitpid(script.pid, os.WUNTRACED)
        time.sleep(1.5)
        script.send_signal(signal.SIGCONT)
    assert script.returncode == 0


def test_ctrl_c_names_the_agent_that_is_stuck_in_a_process(tmp_path, monkeypatch):
    def interrupted(futures, seconds, wait=workers.wait):
        if os.path.exists("stuck"):
            raise KeyboardInterrupt
        return wait(futures, seconds)

    monkeypatch.setattr(workers, "wait", interrupted)
    with pytest.raises(KeyboardInterrupt) as caught:
        match("worker_agents:Stuck", "random", SHORT, 4, move_seconds=600)
    assert "waiting for agent worker_agents:Stuck" in caught.value.__notes__[0]
