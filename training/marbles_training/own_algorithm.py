"""A user's own algorithm: a subclass of `Learner`, with all that it returns checked."""

import math
import numbers
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from marbles_agents import Agent
from marbles_agents.parts import Part
from marbles_agents.user import UserAgent
from marbles_envs import InputError, Rules
from marbles_envs.util.errors import show

from .job.algorithm import Algorithm, Job, Learner
from .job.metrics import RUNS_COLUMNS
from .job.recipe import Recipe
from .job.tensors import Tensors, under, within
from .ppo import PPO

MAX_COLUMNS = 200


class OwnAlgorithm(Algorithm):
    columns = ()

    def __init__(self, part: Part) -> None:
        if not (isinstance(part.code, type) and issubclass(part.code, Learner)):
            raise part.wrong("must be a subclass of marbles_training.Learner")
        self._part = part
        self._trains_a_policy = part.code.trains_a_policy

    def inherited(self, recipe: Recipe, rules: Rules | None) -> dict[str, Any]:
        return PPO().inherited(recipe, rules) if self._trains_a_policy else {"rules": recipe.rules}

    def check(self, recipe: Recipe) -> None:
        if missing := sorted(self._part.code.__abstractmethods__):
            raise self._part.wrong(f"lacks {', '.join(missing)}")
        if self._trains_a_policy:
            PPO().check(recipe)

    def kernels(self, recipe: Recipe) -> list[Callable[[], object]]:
        return []

    @contextmanager
    def learner(self, job: Job) -> Iterator[Learner]:
        with ExitStack() as stack:
            if self._trains_a_policy:
                from .ppo.torch_setup import find_device, own_torch_settings

                stack.enter_context(own_torch_settings(find_device(job.recipe.device)))
            yield _Checked(job, self._part)


class _Checked(Learner):
    def __init__(self, job: Job, part: Part) -> None:
        super().__init__(job)
        self._part = part
        self._own = part(job)
        self._columns: set[str] = set()
        self.architecture = self._own.architecture
        self.seconds = getattr(self._own, "seconds", self.seconds)

    def begin(self) -> None:
        self._part.call(self._own.begin)

    def iterate(self, iteration: int, progress: float) -> dict[str, float]:
        method = self._own.iterate
        row = self._part.call(method, iteration, progress)
        if not (isinstance(row, Mapping) and "samples" in row):
            raise self._part.wrong(f'must return from iterate a mapping with "samples", got {show(row)}', method)
        for name, value in row.items():
            if not (isinstance(name, str) and name.isprintable() and name) or name in RUNS_COLUMNS:
                raise self._part.wrong(f"cannot call a metric {show(name)}. Give it a name of its own", method)
            if not (isinstance(value, numbers.Real) and math.isfinite(value)):
                raise self._part.wrong(f"returned {show(value)} as {name}, which is no finite number", method)
        if row["samples"] < 1:
            raise self._part.wrong("must learn from at least one sample in each iteration", method)
        self._columns |= row.keys()
        if len(self._columns) > MAX_COLUMNS:
            raise self._part.wrong(f"has more than the limit of {MAX_COLUMNS} metrics", method)
        return {name: float(value) for name, value in row.items()}

    def _arrays(self, method: Callable[[], Any]) -> Tensors:
        given = self._part.call(method)
        if not isinstance(given, Mapping):
            raise self._part.wrong(f"must return numpy arrays by name, got {show(given)}", method)
        for name, array in given.items():
            if not (isinstance(array, np.ndarray | np.generic) and array.dtype.kind in "biuf"):
                raise self._part.wrong(f"must return numpy arrays of numbers, and {name} is {show(array)}", method)
            if np.isnan(array).any():
                raise self._part.wrong(f"has a NaN in {name}. What was saved before is intact", method)
        return {str(name): np.array(array, order="C") for name, array in given.items()}

    def weights(self) -> Tensors:
        return self._arrays(self._own.weights)

    def agent(self, name: str, weights: Tensors) -> Agent:
        agent = self._part.call(self._own.agent, name, weights)
        return agent if isinstance(agent, Agent) else UserAgent(agent, name, self.job.recipe.rules)

    def write_policy(self, path: Path, weights: Tensors, about: dict[str, Any]) -> None:
        try:
            self._part.call(self._own.write_policy, path, weights, about)
        except InputError as error:
            if isinstance(error.__cause__, OSError):  # a full disk or a locked file is the run's to deal with
                raise error.__cause__ from None
            raise

    def tensors(self) -> Tensors:
        """In a group, so that the user's names never meet the run's."""
        return under("own", self._arrays(self._own.tensors))

    def restore(self, tensors: Tensors) -> None:
        self._part.call(self._own.restore, {name: array.copy() for name, array in within("own", tensors).items()})

    def close(self) -> None:
        self._part.call(self._own.close)
