"""TD(λ) from top to bottom: play whole games, then descend on each choice's return. All the work is in kernels."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from marbles_agents import Agent
from marbles_agents.shipped.masters import is_master_name, needed_master_path
from marbles_agents.value.agent import Master
from marbles_agents.value.files import MasterFile, read_master, write_master
from marbles_agents.value.inputs import GROUPS
from marbles_agents.value.mixture import Mixture
from marbles_agents.value.weights import Weights
from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array

from ..job.algorithm import Job, Learner
from ..job.stopwatch import Stopwatch
from ..job.tensors import Tensors
from .model import Model
from .rounds import SelfPlay

COLUMNS = ("value_error", "learning_rate", "moves_judged")
WARM_UP_STEPS = 300  # while the optimiser's running means are young
FIRST_LAMBDA, YOUNG_STEPS = 0.95, 1500
LAST_RATE = 0.01  # of the first
_WEIGHTS_STREAM = 6
_REVIVING_SAMPLES = 4096


def starting_master(start_from: str, rules: Rules) -> MasterFile:
    if start_from.lower() == "champion":
        raise InputError("champion is a policy, which only ppo can go on from. Start from master, or from nothing")
    shipped = is_master_name(start_from) and not os.path.exists(start_from)
    return read_master(needed_master_path(rules) if shipped else start_from)


class TDLearner(Learner):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.recipe = recipe = job.recipe
        self.mixture = Mixture(recipe.rules, recipe.vary or {})
        self.architecture = {"name": "master", "width": recipe.width}
        self.model = Model(recipe.width, recipe.minibatch, job, tuple(g for g in GROUPS if g not in recipe.without))
        self.self_play = SelfPlay(job, self.mixture, self.model.playing.groups)
        self.self_play.compile(self.model.playing)  # now, so that the run's clock never counts it
        self.model.compile(self.self_play.samples)

    def begin(self) -> None:
        recipe = self.recipe
        start = starting_master(recipe.start_from, recipe.rules).weights if recipe.start_from else None
        random = np.random.default_rng([recipe.seed, _WEIGHTS_STREAM])
        self.model.begin(random, start)
        if start and recipe.revive:
            choices = self.self_play.round(self.model.playing, 0.0, random)[0]
            self.model.revive(random, self.self_play.samples[random.permutation(choices)[:_REVIVING_SAMPLES]])

    def iterate(self, iteration: int, progress: float) -> dict[str, float]:
        """`recipe.games` games, in `recipe.steps` rounds. Each round's choices are learned from in random order."""
        recipe, model, watch = self.recipe, self.model, Stopwatch()
        random = np.random.default_rng([recipe.seed, iteration])
        rate = recipe.learning_rate * max(1 - progress, LAST_RATE)
        samples = judged = 0
        squared_errors = 0.0
        for _ in range(recipe.steps):
            choices, moves = self.self_play.round(model.playing, self._lambda(), random)
            watch.lap("play")
            for batch in self._minibatches(choices, random):
                squared_errors += model.descend(self.self_play.samples, batch, rate * self._warm_up())
            watch.lap("update")
            samples += len(choices)
            judged += moves
        model.average()
        watch.lap("update")
        for phase, seconds in watch.seconds.items():
            self.seconds[phase] += seconds
        value_error = math.sqrt(squared_errors / max(samples * recipe.epochs, 1))
        # A run under rules that leave nothing to learn from must still come to its end.
        return {"value_error": value_error, "learning_rate": rate, "moves_judged": judged, "samples": max(samples, 1)}

    def _minibatches(self, choices: Array, random: np.random.Generator) -> list[Array]:
        order = np.concatenate([random.permutation(choices) for _ in range(self.recipe.epochs)])
        return np.array_split(order, math.ceil(len(order) / self.recipe.minibatch)) if len(order) else []

    def _lambda(self) -> float:
        """A new network's estimates are worth nothing, so at first the targets rest on who really won."""
        young = 0 if self.recipe.start_from else max(0, 1 - self.model.steps / YOUNG_STEPS)
        return self.recipe.td_lambda + young * max(FIRST_LAMBDA - self.recipe.td_lambda, 0)

    def _warm_up(self) -> float:
        return min(1, (self.model.steps + 1) / WARM_UP_STEPS)

    def weights(self) -> Tensors:
        return self.model.averaged().tensors()

    def agent(self, name: str, weights: Tensors) -> Agent:
        return Master(name, self.recipe.rules, Weights.from_tensors(weights), self.mixture)

    def write_policy(self, path: Path, weights: Tensors, about: dict[str, Any]) -> None:
        write_master(path, self.mixture, Weights.from_tensors(weights), about)

    def tensors(self) -> Tensors:
        """Games are played whole within an iteration, and every rank holds the same model, so this is all."""
        return self.model.tensors()

    def restore(self, tensors: Tensors) -> None:
        self.model.restore(tensors)

    def close(self) -> None:
        self.self_play.close()
