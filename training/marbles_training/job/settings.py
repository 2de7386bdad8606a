"""settings.json: all that decides what a run learns. It is settled once, and a resumed run must agree with it."""

import hashlib
import importlib.metadata
import json
import os
import platform
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from marbles_agents import load
from marbles_agents.weights import BEST
from marbles_envs import InputError, load_rules
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.files import read_json, write_atomically

from .algorithm import Algorithm
from .folder import RULES, SETTINGS
from .ranks import world_size
from .recipe import FREE_ON_RESUME, WIDTHS, Recipe, given_settings, laid_over, load_recipe

FORMAT_VERSION = 2
_PACKAGES = ("marbles-rl", "numpy", "numba", "torch")
_OWN = {"name": "own"}


@dataclass(frozen=True)
class Settings:
    recipe: Recipe
    processes: int
    network: dict[str, Any]  # the architecture; empty where the file does not say
    digests: dict[str, str]  # of the files that `opponent` and `start_from` name


def new_settings(algorithm: Algorithm, given: dict[str, Any], own_network: bool) -> Settings:
    """A new run's, with all that they name found, before any folder is made."""
    recipe = load_recipe(_with_inherited(algorithm, given))
    if recipe.opponent:
        with blame("opponent"):
            load(recipe.opponent, recipe.rules)
    if recipe.games % world_size():
        raise InputError(f"games = {recipe.games} cannot be split evenly among {world_size()} processes")
    if own_network and recipe.algorithm != "ppo":
        raise InputError("a network of your own is trained by ppo. Leave out the algorithm, or the network")
    algorithm.check(recipe)
    digests = {name: _digest(getattr(recipe, name)) for name in ("opponent", "start_from")}
    network = _OWN if own_network else recipe.architecture()
    return Settings(recipe, world_size(), network, {name: digest for name, digest in digests.items() if digest})


def _with_inherited(algorithm: Algorithm, given: dict[str, Any]) -> dict[str, Any]:
    """The policy in `start_from` decides the features and the widths, and the rules unless they are given."""
    start_from = load_recipe(start_from=given.get("start_from")).start_from
    if start_from is None:
        return given
    rules = load_rules(given["rules"]) if "rules" in given else None
    with blame("start_from"):
        inherited = algorithm.inherited(start_from, rules)
    if algorithm.widens and "width" in given:
        inherited["width"] = max(inherited["width"], load_recipe(width=given["width"]).width)
    return _following(given, inherited | {"rules": rules or inherited["rules"]}, start_from)


def _following(given: dict[str, Any], inherited: dict[str, Any], start_from: str) -> dict[str, Any]:
    wanted = given.get("features", Recipe.features)
    if wanted not in (Recipe.features, inherited.get("features")):  # a `Recipe` names the default, wanted or not
        raise InputError(f"{start_from} was trained without {wanted}. Leave out start_from, or the features")
    return given | inherited


def _digest(spelling: str | None) -> str | None:
    """Of the policy file that an agent's spelling names, also behind `search:`. None if it names no file."""
    while spelling and not os.path.exists(spelling):
        spelling = spelling.partition(":")[2].strip()
    if not spelling:
        return None
    path = Path(spelling, BEST) if os.path.isdir(spelling) else Path(spelling)
    if not path.is_file():
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def resumed_settings(stored: Settings, given: dict[str, Any], own_network: bool, folder: Path, begun: bool) -> Settings:
    """`stored`, with those of `given` that may change. `begun` says that `start_from` has been read for good."""
    old = stored.recipe
    if old.start_from:
        given = _following(given, {name: getattr(old, name) for name in ("features", *WIDTHS)}, old.start_from)
    if own_network:
        given = {name: value for name, value in given.items() if name not in WIDTHS}
    elif stored.network.get("name") == _OWN["name"]:
        raise InputError(f"{folder} trains a network of your own. Pass its factory as `network` to train")
    settings = replace(stored, recipe=load_recipe(laid_over(given_settings(old, {}), given)), processes=world_size())
    if differences := _differences(stored, settings, begun):
        raise InputError(
            f"--resume needs the run's own settings, but {'; '.join(differences)}. "
            f"Put those back, or begin a new run from this one with --start-from {folder}"
        )
    return settings


def _differences(old: Settings, new: Settings, begun: bool) -> list[str]:
    before: dict[str, Any] = given_settings(old.recipe, {}) | {"processes": old.processes}
    now = given_settings(new.recipe, {}) | {"processes": new.processes}
    changed = [name for name in before if before[name] != now[name] and name not in FREE_ON_RESUME]
    differences = [f"{name} was {before[name]} and is now {now[name]}" for name in changed]
    for name in ("opponent",) if begun else ("opponent", "start_from"):
        if name in old.digests and _digest(before[name]) != old.digests[name]:
            differences.append(f"the file of {name}, {before[name]}, has changed or is gone")
    return differences


def read_settings(path: Path) -> Settings:
    stored = read_json(path)
    with blame(path):
        not_a_run = InputError("these are not the settings of a run")
        if not isinstance(stored, dict):
            raise not_a_run
        parts = [stored.get("recipe"), stored.get("network", {}), stored.get("digests", {})]
        if not all(isinstance(part, dict) for part in parts):
            raise not_a_run
        typed.format_version(stored.get("format_version"), FORMAT_VERSION)
        processes = typed.whole(stored.get("processes"), "processes", 1, 1_000_000)
        return Settings(load_recipe(stored["recipe"]), processes, stored.get("network", {}), stored.get("digests", {}))


def write_settings(path: Path, settings: Settings) -> None:
    versions = {"python": platform.python_version()} | {name: _version_of(name) for name in _PACKAGES}
    stored = {
        "format_version": FORMAT_VERSION,
        "recipe": settings.recipe.as_run_with(settings.network or settings.recipe.architecture()),
        "network": settings.network,
        "digests": settings.digests,
        "processes": settings.processes,
        "versions": versions,
        "platform": platform.platform(),
    }
    write_atomically(path, json.dumps(stored, indent=2))


def _version_of(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:  # a frozen program has no list of its packages
        return None


def note_network(folder: Path, architecture: dict[str, Any]) -> None:
    """What a user's factory makes is known only once it has been called."""
    settings = read_settings(folder / SETTINGS)
    if settings.network != architecture:
        write_settings(folder / SETTINGS, replace(settings, network=architecture))


def write_rules(folder: Path, recipe: Recipe) -> None:
    """The run's rules, as a file that `--rules` takes."""
    if not (folder / RULES).exists():
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in recipe.rules.options().items()]
        write_atomically(folder / RULES, "".join(lines))
