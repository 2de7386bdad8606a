"""TD(λ) from top to bottom: play whole games, then learn from each choice's return. All the work is in kernels."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from marbles_agents import Agent
from marbles_agents.policy import master_files
from marbles_agents.policy.master_files import TorchMasterFile, read_torch_master
from marbles_agents.shipped.masters import master_path
from marbles_agents.spec import parse_agent
from marbles_agents.value.agent import Master
from marbles_agents.value.features import BY_POWERS, FIRST_GROUPS, GROUPS
from marbles_agents.value.mixture import Mixture
from marbles_agents.value.storing import MasterFile, read_master, write_master
from marbles_agents.value.weights import FIRST, SECOND, Weights
from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array

from ..job.algorithm import Job, Learner
from ..job.parts import starting_file
from ..job.stopwatch import Stopwatch
from ..job.tensors import Tensors
from .config import TDConfig
from .model import Model
from .rounds import SelfPlay

COLUMNS = ("value_error", "learning_rate", "moves_judged")
WARM_UP_STEPS = {FIRST: 300, SECOND: 100}  # while the optimizer's running means are young
YOUNG_STEPS = {FIRST: 1500, SECOND: 300}  # in which λ comes down
FIRST_LAMBDA = 0.95
LAST_RATE = 0.01  # of the first
_WEIGHTS_STREAM = 6
_REVIVING_SAMPLES = 4096


def starting_master(start_from: str, rules: Rules) -> MasterFile:
    spec = parse_agent(start_from)
    if spec.kind and spec.kind.name == master_files.KIND:
        raise InputError(f"{spec} holds a network of your own. Give its factory as network")
    return read_master(starting_file(start_from, "td") or master_path(str(spec), rules))


def starting_torch_master(start_from: str) -> TorchMasterFile:
    if (path := starting_file(start_from, "td")) is None:
        raise InputError(f"{start_from} has the built-in network. Leave out start_from, or else network")
    return read_torch_master(path)


def new_groups(names_cards: bool) -> list[str]:
    """Of each two twins, the one that tells cards by their names, or else the one that tells them by their powers."""
    return [
        group for group in GROUPS if not (group.endswith(BY_POWERS) if names_cards else group + BY_POWERS in GROUPS)
    ]


def kept_groups(groups: Sequence[str], recipe: TDConfig) -> tuple[str, ...]:
    return tuple(group for group in groups if group.removesuffix(BY_POWERS) not in recipe.without)


class TDLearner(Learner):
    """With the built-in network. `torch_learner` puts any other in its place."""

    model: Any
    self_play: SelfPlay

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        recipe: TDConfig = job.recipe
        self.recipe = recipe
        self.mixture = Mixture(recipe.rules, recipe.vary or {}, recipe.any_rules, recipe.house_rules)
        self._build()

    def _build(self) -> None:
        job, recipe = self.job, self.recipe
        self._start = None
        if recipe.start_from and not job.architecture:
            self._start = starting_master(recipe.start_from, recipe.rules).weights
        # A network goes on reading cards as it has learned to, but names would mislead it under other rules.
        named = bool(self._start and "held" in self._start.groups and not recipe.any_rules)
        new: dict[str, Any] = {"name": "master", "width": recipe.width, "version": SECOND.number, "names_cards": named}
        self.architecture = job.architecture or new
        self._version = version = SECOND if "version" in self.architecture else FIRST
        groups = FIRST_GROUPS if version == FIRST else new_groups(self.architecture["names_cards"])
        self.model = Model(version, kept_groups(groups, recipe), recipe.width, recipe.minibatch, job)
        self.self_play = SelfPlay(job, self.mixture, self.model.playing.groups)
        self.self_play.compile(self.model.playing)  # now, so that the run's clock never counts it
        self.model.compile(self.self_play.samples)

    def begin(self) -> None:
        recipe = self.recipe
        start, playing = self._start, self.model.playing
        random = np.random.default_rng([recipe.seed, _WEIGHTS_STREAM])
        self.model.begin(random, start)
        if start and recipe.revive:
            choices = self.self_play.round(playing, playing, 0.0, random)[0]
            self.model.revive(random, self.self_play.samples[random.permutation(choices)[:_REVIVING_SAMPLES]])

    def iterate(self, iteration: int, progress: float) -> dict[str, float]:
        """`recipe.games` games, in `recipe.steps` rounds. Each round's choices are learned from in random order."""
        recipe, model, watch = self.recipe, self.model, Stopwatch(self.seconds)
        random = np.random.default_rng([recipe.seed, iteration])
        rate = recipe.learning_rate * max(1 - progress, LAST_RATE)
        past = self._past_self(random) if recipe.past_games else model.playing
        samples = judged = 0
        squared_errors = 0.0
        for _ in range(recipe.steps):
            choices, moves = self.self_play.round(model.playing, past, self._lambda(), random)
            watch.lap("play")
            for batch in self._minibatches(choices, random):
                squared_errors += model.step(self.self_play.samples, batch, rate * self._warm_up())
            watch.lap("update")
            samples += len(choices)
            judged += moves
        model.average()
        watch.lap("update")
        value_error = math.sqrt(squared_errors / max(samples * recipe.epochs, 1))
        # A run under rules that leave nothing to learn from must still come to its end.
        return {"value_error": value_error, "learning_rate": rate, "moves_judged": judged, "samples": max(samples, 1)}

    def _past_self(self, random: np.random.Generator) -> Any:
        """A member of the pool. The first is untrained, unless the run began from a master."""
        members = self.job.pool[0 if self.recipe.start_from else 1 :]
        return self._earlier(members[random.integers(len(members))]) if members else self.model.playing

    def _earlier(self, weights: Tensors) -> Any:
        return Weights.from_tensors(weights)

    def _minibatches(self, choices: Array, random: np.random.Generator) -> list[Array]:
        order = np.concatenate([random.permutation(choices) for _ in range(self.recipe.epochs)])
        return np.array_split(order, math.ceil(len(order) / self.recipe.minibatch)) if len(order) else []

    def _lambda(self) -> float:
        """A new network's estimates are worth nothing, so at first the targets rest on who really won."""
        young = 0 if self.recipe.start_from else max(0, 1 - self.model.steps / YOUNG_STEPS[self._version])
        return self.recipe.td_lambda + young * max(FIRST_LAMBDA - self.recipe.td_lambda, 0)

    def _warm_up(self) -> float:
        return min(1, (self.model.steps + 1) / WARM_UP_STEPS[self._version])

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
