"""Compile every kernel once, on two cores. Left to the tests, each pytest worker would compile them all."""

import multiprocessing
from pathlib import Path

import numpy as np

import marbles_agents
import marbles_envs
from marbles_agents.features import move_features
from marbles_envs.games import Games
from marbles_envs.position.turns import whole_turns
from marbles_training import load_recipe
from marbles_training.job.algorithm import Job
from marbles_training.job.ranks import Ranks
from marbles_training.td.learner import TDLearner

HABIT = Path(__file__).parents[1] / "examples" / "habits" / "always-knock.toml"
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
    marbles_agents.load(f"habit:{HABIT}").warm_up()
    move_features(NO_OBSERVATIONS, "tock", features="sparse")  # and with it the master's `move_inputs`


def first_half() -> None:
    compile_engine()
    move_features(NO_OBSERVATIONS, "tock", features="foresight")  # late: it needs a kernel of the other half
    TDLearner(Job(load_recipe(algorithm="td"), Ranks(), []))


def second_half() -> None:
    compile_baselines()
    move_features(NO_OBSERVATIONS, "tock", features="basic")
    compile_master()


if __name__ == "__main__":
    other = multiprocessing.Process(target=second_half)
    other.start()
    first_half()
    other.join()
