"""Settings. One dataclass is at once the recipe file, the command line and its help.

`RunConfig` has those of every run, and each algorithm adds its own in a subclass.
"""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import Field, dataclass, field, fields
from functools import partial
from typing import Any, ClassVar, TypeAlias

from marbles_agents.spec import spell_path
from marbles_envs import InputError, Rules, load_rules
from marbles_envs.util import typed
from marbles_envs.util.errors import show
from marbles_envs.util.threads import MAX_THREADS

from .parts import built_in_or_own, names_code

DEFAULT_MINUTES = 3.0
BUDGETS = ("minutes", "samples", "cpu_minutes")

Reader: TypeAlias = Callable[[Any, str], Any]  # from a value as it was typed, and its name. Its own results pass again


def setting(default: Any, summary: str, read: Reader | None = None, **traits: Any) -> Any:
    """A field of a config, with its help. `read` checks a value; a bool, int, float or str needs none.

    Keyword Args:
        before: the value under which a run that was stored without this setting goes on as it did. If the default
            changes, it is also where the earlier one goes.
        free: true if it has no say in what is learned, so that it may change on resuming.
        stored: false if settings.json names it apart from the recipe.
        names: "code" or "agents", if it may name a user's code or program, which no file ever starts.
    """
    return field(default=default, metadata={"help": summary, "read": read, **traits})


def whole(low: int, high: int) -> Reader:
    """The reader of a `setting` that is a whole number from `low` to `high`."""
    return partial(typed.whole, low=low, high=high)


def number(low: float, high: float) -> Reader:
    """The reader of a `setting` that is a number from `low` to `high`."""
    return partial(typed.number, low=low, high=high)


def word(*choices: str) -> Reader:
    """The reader of a `setting` that is one of these words."""
    return partial(typed.word, choices=choices)


def text(value: object, name: str) -> str:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value).strip():
        raise InputError(f"{name} must be a name or a path, got {show(value)}")
    return str(os.fspath(value)).strip()


def agent(value: object, name: str) -> str:
    """A `Path` is a file, whatever it is called."""
    return spell_path(value) if isinstance(value, os.PathLike) else text(value, name)


def read_rules(value: Any, name: str) -> Rules:
    return load_rules(value)


def _algorithm(value: Any, name: str) -> str:
    return built_in_or_own(name)(value, name) if names_code(value) else text(value, name)


_READERS: dict[type, Reader] = {bool: typed.flag, int: whole(-(2**53), 2**53), float: number(-1e300, 1e300), str: text}


def reader_of(field: Field[Any]) -> Reader | None:
    return field.metadata.get("read") or _READERS.get(type(field.default))


def read_setting(field: Field[Any], value: Any) -> Any:
    """None stands for the default."""
    read = reader_of(field)
    value = field.default if value is None else value
    return read(value, field.name) if read and value is not None else value


def help_of(field: Field[Any]) -> str:
    """With its limits and its default."""
    limits = getattr(field.metadata.get("read"), "keywords", {})
    words = [field.metadata.get("help"), ", ".join(limits.get("choices", ()))]
    if limits.get("high", math.inf) < 10**6:
        words.append(f"{limits['low']:,} to {limits['high']:,}")
    if field.default not in (None, ()):
        words.append(f"default: {str(field.default).lower() if isinstance(field.default, bool) else field.default}")
    return "; ".join(filter(None, words))


def earlier_default(field: Field[Any]) -> Any:
    return field.metadata.get("before", field.default)


def is_default(field: Field[Any], value: Any) -> bool:
    """Such a value asks for nothing, since a stored recipe or a `Recipe` names every setting, wanted or not."""
    return read_setting(field, value) in (field.default, earlier_default(field))


@dataclass(frozen=True, kw_only=True)
class Config:
    """Settings that are read as people type them. One of None is not in use, or is chosen for you."""

    def __post_init__(self) -> None:
        for name, declared in self.settings().items():
            object.__setattr__(self, name, read_setting(declared, getattr(self, name)))

    @classmethod
    def settings(cls) -> dict[str, Field[Any]]:
        return {declared.name: declared for declared in fields(cls)}


@dataclass(frozen=True, kw_only=True)
class RunConfig(Config):
    """The settings of every run, whatever its algorithm. A learner's `Config` is a dataclass that extends this."""

    passed_on: ClassVar[tuple[str, ...]] = ()  # the settings that `start_from` decides
    widths: ClassVar[tuple[str, ...]] = ()  # those of them that size the built-in network

    rules: Rules = setting(load_rules("tock"), "a preset or a TOML file", read_rules)
    algorithm: str = setting(
        None, "ppo trains a policy, and is the default; td, a master; or your module:name", _algorithm, names="code"
    )
    minutes: float | None = setting(None, "train this long; 3 if no budget is given", number(0.001, 100_000))
    samples: int | None = setting(None, "train on this many decisions, which repeats exactly", whole(1, 10**13))
    cpu_minutes: float | None = setting(
        None,
        "train for this much CPU time, of all threads. The first budget to run out ends the run",
        number(0.001, 10**7),
    )
    seed: int = setting(0, "decides the first weights and every game", whole(0, typed.MAX_SEED))
    threads: int | None = setting(None, "the most cores to use; all by default", whole(1, MAX_THREADS), free=True)
    start_from: str | None = setting(
        None,
        "begin with champion, master, a run or a file. It passes on its algorithm, its network's inputs and size, and "
        "its rules unless you give others",
        agent,
    )
    opponent: str | None = setting(
        None, "play only against this frozen agent, and be rated against it", agent, names="agents"
    )
    callback: Any = setting(
        None,
        "module:name of a function that gets each update's metrics",
        built_in_or_own("callback"),
        names="code",
        free=True,
        stored=False,
    )
    ratings: int | None = setting(
        None, "how often the policy is rated and joins the pool; by default up to 10 times", whole(1, 100)
    )
    rating_games: int | None = setting(None, "games in each rating match; by default, to suit", whole(2, 100_000))
    checkpoint_seconds: float = setting(15, "time between checkpoints", number(0, 20), free=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if all(getattr(self, name) is None for name in BUDGETS):
            object.__setattr__(self, "minutes", DEFAULT_MINUTES)

    def idle(self) -> Iterator[tuple[str, str]]:
        """Each setting that can have no effect here, with the one whose value is the cause. A new run refuses them."""
        yield from ()

    def as_json(self, own_network: bool = False) -> dict[str, Any]:
        """A part of the user's is only its name here, and a network of theirs has no widths that we know of."""
        stored = [name for name, declared in self.settings().items() if declared.metadata.get("stored", True)]
        return {name: _plain(getattr(self, name)) for name in stored if not (own_network and name in self.widths)}

    def progress(self, samples: float, seconds: float, cpu_seconds: float = 0) -> float:
        """How much of the budget is spent, from 0 to 1."""
        by_samples = samples / self.samples if self.samples else 0
        by_time = seconds / (60 * self.minutes) if self.minutes else 0
        by_cpu_time = cpu_seconds / (60 * self.cpu_minutes) if self.cpu_minutes else 0
        return min(1, max(by_samples, by_time, by_cpu_time))

    def rating_plan(self) -> tuple[int, int]:
        """How many ratings, and the games in each match. Unless set, they take about 5% of the run's effort."""
        minutes = min(self.minutes or 10**6, (self.cpu_minutes or 10**7) / 2)
        samples = min(self.samples or 10**13, minutes * 2_000_000)
        ratings = self.ratings or int(min(10, max(1, samples / 200_000)))
        games = self.rating_games or int(min(4000, max(16, samples / 5000 / ratings)))
        return ratings, games


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_plain, value))
    if isinstance(value, Rules):
        return value.options()
    return str(value) if isinstance(value, str) else value
