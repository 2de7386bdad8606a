"""A user's own algorithm: a subclass of `Learner`, with all that it returns checked."""

import math
import numbers
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from marbles_agents import Agent
from marbles_agents.parts import OwnPart
from marbles_agents.spec import as_agent
from marbles_envs import InputError
from marbles_envs.util.errors import show

from .job.algorithm import Algorithm, Job, Learner
from .job.config import RunConfig, reader_of
from .job.metrics import RUNS_COLUMNS
from .job.tensors import Tensors, under, within
from .ppo import PPO, check_policy
from .ppo.config import PolicyConfig, PPOConfig
from .td.config import TDConfig

MAX_COLUMNS = 200
# The arguments of `train`, `sweep` and their command, and what a config can do.
_RESERVED = {"recipe", "out", "resume", "over", "seeds", "sweep", "json", "help"} | {*dir(RunConfig)} - {
    *RunConfig.settings()
}


@dataclass(frozen=True, kw_only=True)
class EverySetting(PPOConfig, TDConfig):
    """Every built-in setting, since this algorithm declares none of its own."""

    def idle(self) -> Iterator[tuple[str, str]]:
        yield from ()


class OwnAlgorithm(Algorithm):
    def __init__(self, part: OwnPart) -> None:
        if not (isinstance(part.code, type) and issubclass(part.code, Learner)):
            raise part.wrong("must be a subclass of marbles_training.Learner")
        self._part = part
        self._trains_a_policy = part.code.trains_a_policy
        declared: Any = getattr(part.code, "Config", None)
        self.config = declared if isinstance(declared, type) and issubclass(declared, RunConfig) else EverySetting
        if self._trains_a_policy and not issubclass(self.config, PolicyConfig):
            raise part.wrong("must have a Config that extends marbles_training.PolicyConfig")
        if "__dataclass_fields__" not in vars(self.config):
            raise part.wrong("must have @dataclass(frozen=True, kw_only=True) on its Config")
        for name, field in self.config.settings().items():
            if field.default is MISSING or not reader_of(field):
                raise part.wrong(f"must give {name} a default that is a bool, int, float or str, or else a reader")
            if name in _RESERVED:
                raise part.wrong(f"cannot call a setting {name}. Give it a name of its own")

    def inherited(self, start_from: str, given: Mapping[str, Any]) -> dict[str, Any]:
        return PPO().inherited(start_from, given) if self._trains_a_policy else {}

    def check(self, recipe: Any) -> None:
        if missing := sorted(self._part.code.__abstractmethods__):
            raise self._part.wrong(f"lacks {', '.join(missing)}")
        if self._trains_a_policy:
            check_policy(recipe)

    @contextmanager
    def learner(self, job: Job) -> Iterator[Learner]:
        with ExitStack() as stack:
            if self._trains_a_policy:
                from .job.torch_setup import own_torch_settings

                stack.enter_context(own_torch_settings(job.recipe.device))
            yield _Checked(job, self._part)


class _Checked(Learner):
    def __init__(self, job: Job, part: OwnPart) -> None:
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
        return as_agent(self._part.call(self._own.agent, name, weights), self.job.recipe.rules, name=name)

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
