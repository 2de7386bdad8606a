"""How fast the master decides and learns."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from marbles_agents import Agent, load
from marbles_envs import BatchEnv
from marbles_envs.engine.structs import Array
from marbles_training import load_recipe
from marbles_training.job.algorithm import Job
from marbles_training.job.ranks import Ranks
from marbles_training.td.learner import TDLearner

from .timing import Findings, Loop, Ratio, Sizes, rates


def _choices(master: Agent, sizes: Sizes) -> tuple[Array, Array]:
    """Positions with a choice, from all stages of the master's own games."""
    batch = BatchEnv(master.rules, sizes.games)
    step = batch.reset()
    for _ in range(sizes.warm_up // 2):
        step = batch.step(master.act_batch(step.observation, step.action_mask))
    several = step.action_mask.sum(axis=1) > 1
    return step.observation[several], step.action_mask[several]


def _deciding(agent: Agent, observations: Array, masks: Array) -> Loop:
    return lambda: len(agent.act_batch(observations, masks))


def _learning(threads: ThreadPoolExecutor | None, sizes: Sizes) -> Loop:
    recipe = load_recipe(algorithm="td", games=sizes.games)
    learner = TDLearner(Job(recipe, Ranks(), [], threads, cores=2 if threads else 1))
    learner.begin()
    return lambda: learner.iterate(learner.model.steps, 0)["samples"]


def master(sizes: Sizes, found: Findings) -> None:
    """The master's decisions against the champion's, and td on two threads."""
    for rules in ("tock", "jokers"):
        ours, champion = load("master", rules), load("champion", rules)
        observations, masks = _choices(ours, sizes)
        rate = rates({agent.name: _deciding(agent, observations, masks) for agent in (ours, champion)}, sizes)
        found.ratios.append(Ratio(f"`master`, {rules}", "`champion`", "decisions/s", rate["master"], rate["champion"]))
        evaluations = np.median(rate["master"]) * masks.sum() / len(masks)
        found.notes.append(f"In {rules}, `master` evaluates {evaluations:,.0f} afterstates a second.")
    with ThreadPoolExecutor(2) as threads:
        rate = rates({"two": _learning(threads, sizes), "one": _learning(None, sizes)}, sizes, time.perf_counter)
    found.ratios.append(Ratio("td, two threads", "one thread", "samples/s", rate["two"], rate["one"]))
