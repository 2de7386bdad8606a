"""Every kernel of every package, run on a sample: with its bounds checked, and in a thread with a small stack."""

import gc
import importlib
import os
import pkgutil
import runpy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from numba.core.dispatcher import Dispatcher

import marbles_agents
import marbles_envs
from marbles_agents.advice import advise
from marbles_agents.features import move_features
from marbles_agents.serving import Server
from marbles_envs import CARDS, BatchEnv, load_rules
from marbles_envs.engine.moves.listing import MOST_PLAIN_MOVES
from marbles_envs.engine.numbering import Numbering
from marbles_envs.position import read_position
from marbles_envs.position.turns import whole_turns
from marbles_envs.record import Record
from marbles_training import match, train

PACKAGES = ("marbles_envs", "marbles_agents", "marbles_training", "marbles_app")
EXAMPLES = Path(__file__).parents[2] / "examples"
STACK_BYTES = 512 * 1024
LARGEST = {"preset": "dog", "players": 8, "marbles": 5, "section": 24, "centre": True, "help_partner": "entered"}
TABLES = ("tock", "jokers-3v3", "keezen", "dog", "french-tock", LARGEST)


def play_each_table():
    for rules in map(load_rules, TABLES):
        batch = BatchEnv(rules, 32, history=2)
        batch.reset()
        step = batch.stagger(marbles_agents.load("expert", rules), list(range(0, 640, 20)))
        batch.state()
        for name in ("random", "greedy", "master", "level:1", "level:6", f"habit:{EXAMPLES}/habits/always-knock.toml"):
            marbles_agents.load(name, rules).act_batch(step.observation, step.action_mask)
        marbles_agents.load("master", rules).action_values(step.observation)
        for features in ("basic", "sparse"):
            move_features(step.observation, rules, features=features)
        advise(batch.position(9), "master", budget=16)
        moves = whole_turns(read_position(batch.position(9))).as_json()
        for name in ("master", "greedy"):
            Server(name).answer({"position": batch.position(9), "moves": moves[-2:]})
        short = load_rules(rules, max_turns=40)
        match("level:8", "search:expert@4", short, games=2, threads=1)
        batch.sample_worlds(step.observation[9], seed=1, reader=marbles_agents.HandReader(rules))
        batch.step(batch.random_actions(), skip_forced=True)
        table = marbles_envs.env(rules, "ansi")
        table.reset(options={"position": batch.position(9)})
        table.render()


def sample(folder):
    play_each_table()
    step = BatchEnv("tock", 32).stagger()
    move_features(step.observation, "tock", features="foresight")
    marbles_agents.load("master-1").act_batch(step.observation, step.action_mask)
    Record("jokers", 0, ["person"] * 4, draws_by_hand=[0, 1, 2, 3]).draw()
    tiny = {"rules": load_rules("dog", max_turns=100), "samples": 2000, "games": 16, "ratings": 1, "rating_games": 2}
    train(algorithm="td", out=Path(folder, "alone"), any_rules=True, threads=1, **tiny)
    train(algorithm="td", out=Path(folder, "against"), opponent="greedy", threads=1, **tiny)
    twin = runpy.run_path(str(EXAMPLES / "own_network.py"))["Twin"]
    train(algorithm="td", out=Path(folder, "own"), network=lambda *sizes: twin(*sizes, 4, ()), threads=1, **tiny)


def kernels_not_run():
    """Kernels are found in memory, so that one which a function has made counts too."""
    for package in map(importlib.import_module, PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
    functions = [one for one in gc.get_objects() if issubclass(type(one), Dispatcher)]
    kernels = [one for one in functions if one.__module__.startswith(PACKAGES) and one.targetoptions.get("nogil")]
    assert marbles_envs.engine.kernels.advance in kernels
    return [f"{one.__module__}.{one.__name__}" for one in kernels if not one.overloads]


@pytest.mark.parametrize("checks_bounds", ["0", "1"])
def test_a_sample_runs_every_kernel_within_its_bounds_and_in_512_kb_of_stack(checks_bounds, tmp_path):
    variables = {name: value for name, value in os.environ.items() if name != "NUMBA_BOUNDSCHECK"}
    variables |= {"NUMBA_BOUNDSCHECK": "1"} if checks_bounds == "1" else {}
    command = [sys.executable, "-X", "faulthandler", __file__, tmp_path]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    assert done.stdout.splitlines()[-1] == "Not run: []"


def test_the_short_list_of_moves_has_room_for_the_most_that_plain_cards_give():
    cards = dict.fromkeys(CARDS, (1, 2, "sweep 2", "sweep 3")) | {"A": ["out", 1]}
    assert Numbering(load_rules(LARGEST, deals=[7], cards=cards)).most_moves() <= MOST_PLAIN_MOVES


if __name__ == "__main__":
    threading.stack_size(STACK_BYTES)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(sample, sys.argv[1]).result()
    print("Not run:", kernels_not_run())
