"""Compile every kernel once, on two cores. Left to the tests, each pytest worker would compile them all."""

import json
import multiprocessing
from pathlib import Path

import numpy as np

import marbles_agents
import marbles_envs
from marbles_agents.features import move_features
from marbles_agents.serving import Server
from marbles_agents.web_engine import machine
from marbles_envs.compiler.webassembly import module_of
from marbles_envs.games import Games
from marbles_envs.position import read_position
from marbles_envs.position.turns import whole_turns
from marbles_training import load_recipe
from marbles_training.job.algorithm import Job
from marbles_training.job.ranks import Ranks
from marbles_training.td.learner import TDLearner

EXAMPLES = Path(__file__).parents[1] / "examples"
LAYOUT = marbles_envs.Layout("tock")
# An empty batch compiles an agent's kernels without waiting for the engine's.
NO_OBSERVATIONS = np.zeros((0, LAYOUT.observation_size), np.float32)
NO_MASKS = np.zeros((0, LAYOUT.actions), np.int8)


def compile_engine() -> None:
    batch = marbles_envs.BatchEnv(num_envs=1)
    batch.step(batch.random_actions())
    rules = marbles_envs.load_rules("jokers")
    games = Games.new(rules, [0], draws_by_hand=range(rules.players))
    games.draw(0)
    whole_turns(Games.guessed(rules, games.observe()[0], [0]))[0].words()


def compile_baselines() -> None:
    for name in ("expert", "random"):
        marbles_agents.load(name).act_batch(NO_OBSERVATIONS, NO_MASKS)


def compile_master() -> None:
    master = marbles_agents.load("master")
    master.act_batch(NO_OBSERVATIONS, NO_MASKS)
    marbles_agents.load("level:1").act_batch(NO_OBSERVATIONS, NO_MASKS)
    for name in ("search:master", "search:greedy"):
        marbles_agents.load(name).warm_up()


def compile_serving() -> None:
    """With the WebAssembly module, which shares the lowering of these kernels and the search's."""
    Server("master").prepare()
    position = json.loads((EXAMPLES / "position.json").read_text(encoding="utf-8"))
    Server("greedy").answer({"position": position, "moves": whole_turns(read_position(position)).as_json()})
    module_of(machine.call, machine.MACHINE)


def first_half() -> None:
    compile_engine()
    move_features(NO_OBSERVATIONS, "tock", features="foresight")  # late: it needs a kernel of the other half
    TDLearner(Job(load_recipe(algorithm="td"), Ranks(), []))
    marbles_agents.load(f"habit:{EXAMPLES / 'habits' / 'always-knock.toml'}").warm_up()
    move_features(NO_OBSERVATIONS, "tock", features="sparse")  # and with it the master's `move_inputs`


def second_half() -> None:
    compile_baselines()
    move_features(NO_OBSERVATIONS, "tock", features="basic")
    compile_master()
    compile_serving()


if __name__ == "__main__":
    other = multiprocessing.Process(target=second_half)
    other.start()
    first_half()
    other.join()
