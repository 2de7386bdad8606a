"""settings.json: all that decides what a run learns. It is settled once, and a resumed run must agree with it."""

import functools
import json
import platform
import re
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from marbles_agents.parts import OwnPart
from marbles_agents.spec import spell_path
from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.parsing import read_json
from marbles_envs.util.progress import say
from marbles_envs.util.writing import write_atomically

from .job.algorithm import Algorithm
from .job.config import RunConfig, is_default, read_setting
from .job.digests import changed_contents, comparable, digests_of
from .job.folder import SETTINGS
from .job.migration import as_it_ran, first_master, upgraded_recipe, with_todays_names
from .job.parts import agent_of, agents_in, names_code
from .job.ranks import world_size
from .recipes import ALGORITHMS, BUILT_IN, algorithm_name, algorithm_named, given_settings, load_recipe, refuse_unnamed

FORMAT_VERSION = 3
_PACKAGES = ("marbles-rl", "numpy", "numba", "torch")


@dataclass(frozen=True)
class Settings:
    """The recipe stays plain JSON here: it may name a user's parts, and only `resumed_recipe` makes those safe."""

    recipe: dict[str, Any]
    processes: int
    network: dict[str, Any]  # the architecture; empty until the run has made it
    digests: dict[str, str]  # of the files and the user's code that the recipe names
    callback: str | None = None  # its name

    @functools.cached_property
    def run(self) -> RunConfig:
        """The settings that every algorithm has."""
        return RunConfig(**as_it_ran(self.recipe, RunConfig))

    @property
    def has_own_network(self) -> bool:
        return self.network.get("name") == "own"


def new_settings(given: dict[str, Any], flags: Collection[str]) -> tuple[Any, Settings]:
    """A new run's recipe and settings, with all that they name found, before any folder is made.

    `flags` are the names in `given` that were laid over the recipe.
    """
    name = algorithm_name(given)
    algorithm = algorithm_named(name)
    inherited = _inherited(algorithm, given)
    recipe = load_recipe(given | inherited | {"algorithm": name})
    overruled = [
        (setting, "start_from") for setting, value in inherited.items() if _asks(recipe, given, setting, value)
    ]
    for setting, cause in (*overruled, *recipe.idle()):
        replaced = cause in flags and setting not in flags  # a flag replaces what it leaves no room for in a recipe
        if _asks(recipe, given, setting) and not replaced:
            value = getattr(recipe, cause)
            why = f"without {cause}" if value is None else f"with {cause} = {in_words(value)}"
            passed = f", which passes on {inherited[setting]}" if setting in inherited else ""
            raise InputError(f"{setting} has no effect {why}{passed}. Leave it out")
    for setting, field in recipe.settings().items():
        for spelling in agents_in(getattr(recipe, setting)) if field.metadata.get("names") == "agents" else ():
            with blame(setting):
                agent = agent_of(spelling, recipe.rules)
            if not isinstance(spelling, OwnPart):
                agent.close()
    digests = digests_of(recipe)
    algorithm.check(recipe)
    factory = getattr(recipe, "network", None)
    network = {"name": "own", "factory": str(factory)} if isinstance(factory, OwnPart) else {}
    callback = recipe.callback and str(recipe.callback)
    return recipe, Settings(recipe.as_json(bool(network)), world_size(), network, digests, callback)


def _inherited(algorithm: Algorithm, given: dict[str, Any]) -> dict[str, Any]:
    if given.get("start_from") is None:
        return {}
    fields = algorithm.config.settings()
    read = {name: read_setting(fields[name], given[name]) for name in fields if given.get(name) is not None}
    with blame("start_from"):
        return algorithm.inherited(read["start_from"], read)


def _asks(recipe: RunConfig, given: Mapping[str, Any], name: str, granted: Any = None) -> bool:
    """Whether the caller gave it a value other than its default, nothing, and `granted`."""
    field = recipe.settings()[name]
    value = read_setting(field, given.get(name))
    return bool(value) and value != granted and not is_default(field, value)


def resumed_recipe(stored: Settings, given: dict[str, Any], folder: Path, begun: bool) -> Any:
    """The stored one, with those of `given` that may change. `begun` says that `start_from` has been read for good."""
    with blame(folder):
        refuse_unnamed(stored.recipe, given)
    if stored.has_own_network and not given.get("network"):
        raise InputError(f"{folder} trains a network of your own. Pass its factory as `network` to train")
    was = stored.recipe["algorithm"]
    algorithm = algorithm_name(given) if "algorithm" in given else was
    if not _same(was, algorithm):
        raise _not_its_own([f"algorithm was {was} and is now {algorithm}"], folder)
    config = algorithm_named(algorithm).config
    with blame(folder):
        old = load_recipe(as_it_ran(stored.recipe, config) | {"algorithm": algorithm})
    decided = set(config.widths if old.start_from or stored.has_own_network else ())
    for name, field in config.settings().items():  # so that the command which began a run still resumes it
        value, ran_with = read_setting(field, given.get(name)), getattr(old, name)
        passed_on = old.start_from and name in config.passed_on and not isinstance(ran_with, OwnPart)
        if (passed_on and is_default(field, value)) or value != first_master(value) == ran_with:
            decided.add(name)
    recipe = load_recipe(given_settings(old, {name: given[name] for name in given.keys() - decided}))
    changes = _differences(old, recipe)
    if stored.processes != world_size():
        changes.append(f"processes was {stored.processes} and is now {world_size()}")
    if changes := changes or changed_contents(stored.digests, recipe, begun):
        raise _not_its_own(changes, folder)
    return recipe


def renew_digests(folder: Path, stored: Settings, recipe: RunConfig) -> None:
    """From now on, a change is noticed also where the run had no digest that can be compared."""
    digests = digests_of(recipe) | comparable(stored.digests)
    if digests != stored.digests:
        for label in stored.digests.keys() - comparable(stored.digests).keys():
            say(f"Another release or Python began this run, so its {label} is taken to be unchanged.")
        write_settings(folder / SETTINGS, replace(stored, digests=digests))


def _not_its_own(changes: list[str], folder: Path) -> InputError:
    return InputError(
        f"--resume needs the run's own settings, but {'; '.join(changes)}. "
        f"Put those back, or begin a new run from this one with --start-from {spell_path(folder)}"
    )


def _differences(old: RunConfig, new: RunConfig) -> list[str]:
    pairs = {name: (getattr(old, name), getattr(new, name)) for name in old.as_json() if not is_free(name)}
    changed = {name: pair for name, pair in pairs.items() if not _same(*pair)}
    return [f"{name} was {in_words(before)} and is now {in_words(now)}" for name, (before, now) in changed.items()]


def is_free(name: str) -> bool:
    """Whether this setting has no say in what is learned."""
    return name in BUILT_IN and BUILT_IN[name].metadata.get("free", False)


def first_difference(one: Settings, other: Settings) -> str | None:
    """A setting, other than the seed, that makes them two recipes."""
    first, second = ({**each.recipe, "rules": each.run.rules, "seed": 0} for each in (one, other))
    differing = [name for name in first | second if first.get(name) != second.get(name) and not is_free(name)]
    old, new = comparable(one.digests), comparable(other.digests)
    differing += [label.partition(" ")[0] for label in old if new.get(label, old[label]) != old[label]]
    return next(iter(differing), "network" if one.has_own_network != other.has_own_network else None)


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    own = (isinstance(one, OwnPart) or isinstance(other, OwnPart)) and names_code(one) and names_code(other)
    return short_name(one) == short_name(other) if own else one == other


def short_name(part: str) -> str:
    """A script's own parts are in `__main__`, and in its module once another imports it. So that has no say."""
    return re.split("[:.]", part)[-1]


def in_words(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)


def read_settings(path: Path) -> Settings:
    stored = read_json(path)
    with blame(path):
        return settings_from(stored)


def settings_from(stored: Any) -> Settings:
    """The reverse of `settings_json`, for a file of any release."""
    stored = stored if isinstance(stored, dict) else {}
    recipe, network, digests = (stored.get(key, {}) for key in ("recipe", "network", "digests"))
    if not (recipe and all(isinstance(part, dict) for part in (recipe, network, digests))):
        raise InputError("these are not the settings of a run")
    version = typed.format_version(stored.get("format_version"), FORMAT_VERSION)
    processes = typed.whole(stored.get("processes"), "processes", 1, 1_000_000)
    if version < 3:
        recipe = with_todays_names(upgraded_recipe(recipe), digests)
    algorithm = algorithm_name({"algorithm": recipe.get("algorithm")})
    if not isinstance(algorithm, OwnPart):  # a user's own config is known only once the caller names it
        ran = as_it_ran(typed.keyed(recipe, "setting", BUILT_IN), ALGORITHMS[algorithm].config)
        recipe = load_recipe(ran, algorithm=algorithm).as_json(own_network=network.get("name") == "own")
    return Settings(recipe, processes, network, digests, stored.get("callback"))


def settings_json(settings: Settings) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION} | asdict(settings) | _software()


def write_settings(path: Path, settings: Settings) -> None:
    write_atomically(path, json.dumps(settings_json(settings), indent=2))


@functools.cache
def _software() -> dict[str, Any]:
    """None is a package that is not there: td needs no torch, and a frozen program lists no packages."""
    found = {name: next((each.version for each in distributions(name=name)), None) for name in _PACKAGES}
    return {"versions": {"python": platform.python_version()} | found, "platform": platform.platform()}
