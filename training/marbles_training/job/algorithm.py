"""What an algorithm gives a run, and what it gets. A user's own is a `Learner`, passed to `train`."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from marbles_agents import Agent
from marbles_agents.weights import write_weights

from .config import RunConfig
from .ranks import Ranks
from .tensors import Tensors

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Job:
    """What a learner works with."""

    recipe: Any  # the config of its algorithm, with the settings of every run
    ranks: Ranks
    pool: list[Tensors]  # past weights, which the run adds to: those that it began with, then each that was rated
    threads: ThreadPoolExecutor | None = None
    architecture: dict[str, Any] | None = None  # as the checkpoint has it, if the run is resumed
    cores: int = 1

    def each(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """`work` on every item, side by side if the run has threads."""
        return list((self.threads.map if self.threads else map)(work, items))

    def together(self, work: Callable[[int], None], shares: int) -> None:
        """`work` on each share from 0 up to at most `cores`. This thread takes one, which spares waking another."""
        others = [self.threads.submit(work, share) for share in range(1, shares)] if self.threads else []
        try:
            work(0)
        finally:
            wait(others)
        for other in others:
            other.result()


class Learner(ABC):
    """One rank's part of a run. All that it knows is in `tensors`, so that the run can go on exactly from there.

    Every rank makes the same calls in the same order, except that only the leader writes and rates policies.
    A dataclass `Config` inside it, which extends `RunConfig`, declares its settings. With none, it gets
    every setting of the built-in algorithms.
    """

    # What files say of the network: its `name`, and any widths by the recipe's names.
    architecture: dict[str, Any] = {"name": "learner"}  # noqa: RUF012
    trains_a_policy = False

    def __init__(self, job: Job) -> None:
        self.job = job
        self.seconds: dict[str, float] = defaultdict(float)  # by phase, averaged over threads
        self._members: dict[int, Agent] = {}

    def begin(self) -> None:  # noqa: B027
        """Prepare a new run. A resumed one gets `restore` instead."""

    @abstractmethod
    def iterate(self, iteration: int, progress: float) -> dict[str, float]:
        """Play and learn once. `iteration` counts from 1, and `progress` goes from 0 to 1.

        Returns its metrics by name, and `samples`: the decisions learned from in this iteration, on all ranks.
        """

    @abstractmethod
    def weights(self) -> Tensors:
        """A copy of the weights that play."""

    @abstractmethod
    def agent(self, name: str, weights: Tensors) -> Agent:
        """An agent, or any object with `act(observation)`, that plays by `weights`, whatever is learned later."""

    def write_policy(self, path: Path, weights: Tensors, about: dict[str, Any]) -> None:
        """Write a safetensors file. `about` has the architecture, recipe, samples and seconds.

        Only the learner can play this one. One that writes a policy or a master makes its run an agent by name.
        """
        stamp = {"format_version": 1, "kind": "learner of your own", "rules": self.job.recipe.rules.options()}
        write_weights(path, stamp | about, weights)

    @abstractmethod
    def tensors(self) -> Tensors:
        """What a checkpoint must hold, of every rank. Names that begin with "pool" are the run's own."""

    @abstractmethod
    def restore(self, tensors: Tensors) -> None:
        """Go on from what `tensors` returned."""

    def close(self) -> None:  # noqa: B027
        """The run is over, for whatever reason."""

    def member(self, number: int) -> Agent:
        """A member of the pool."""
        if number not in self._members:
            self._members[number] = self.agent(f"policy {number}", self.job.pool[number])
        return self._members[number]


class Algorithm(ABC):
    """What is known before a run begins. Keep its module quick to import: slow imports belong in `learner`."""

    config: type[RunConfig]
    columns: tuple[str, ...] = ()  # its own in metrics.csv. Any others are added as they come

    @abstractmethod
    def inherited(self, start_from: str, given: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that the agent `start_from` decides, with its `rules` unless they are among those `given`.

        Refuses one that cannot be learned from, or that does not fit the rules.
        """

    def check(self, recipe: Any) -> None:  # noqa: B027
        """Refuse a recipe that cannot run here, before any folder is made."""

    def kernels(self, recipe: Any) -> list[Callable[[], object]]:
        """Calls that need its slowest kernels, and do next to no work. Each must pickle, as a `partial` does.

        From an empty cache a second process makes them, while this one builds the learner and compiles the engine.
        """
        return []

    @abstractmethod
    def learner(self, job: Job) -> AbstractContextManager[Learner]:
        """The learner, for as long as the run lasts."""
