"""settings.json: all that decides what a run learns. It is settled once, and a resumed run must agree with it."""

import hashlib
import importlib.metadata
import json
import os
import platform
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from marbles_agents.parts import Part
from marbles_agents.weights import BEST
from marbles_envs import InputError, Rules, load_rules
from marbles_envs.rules import toml_lines
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.files import read_json, write_atomically

from ..arena.sides import is_bot, path_in
from .algorithm import Algorithm
from .folder import RULES, SETTINGS
from .identity import digest_of, known_to_differ
from .parts import AGENTS, agent_of, agents_in, own_parts, refuse_unnamed, starts_code
from .ranks import world_size
from .recipe import FREE_ON_RESUME, UNSTORED, WIDTHS, Recipe, given_settings, laid_over, load_recipe

FORMAT_VERSION = 2
_PACKAGES = ("marbles-rl", "numpy", "numba", "torch")
_OWN = {"name": "own"}
_INHERITED = ("features", "history", *WIDTHS)


@dataclass(frozen=True)
class Settings:
    recipe: Recipe
    processes: int
    network: dict[str, Any]  # the architecture; empty where the file does not say
    digests: dict[str, str]  # of the policy files and the user's code that the recipe names
    callback: str | None = None  # its name


def new_settings(algorithm: Algorithm, given: dict[str, Any]) -> Settings:
    """A new run's, with all that they name found, before any folder is made."""
    recipe = load_recipe(_with_inherited(algorithm, given))
    for name in AGENTS:
        for spelling in agents_in(getattr(recipe, name)):
            with blame(name):
                agent = agent_of(spelling, recipe.rules)
            if not isinstance(spelling, Part):
                agent.close()
    if recipe.games % world_size():
        raise InputError(f"games = {recipe.games} cannot be split evenly among {world_size()} processes")
    recipe.feature_set.sizes(recipe.rules)  # tries out a user's own
    algorithm.check(recipe)
    network = _OWN if recipe.network else recipe.architecture()
    return Settings(recipe, world_size(), network, _digests(recipe), recipe.callback and str(recipe.callback))


def _with_inherited(algorithm: Algorithm, given: dict[str, Any]) -> dict[str, Any]:
    """The policy in `start_from` decides the features, history and widths, and the rules unless they are given."""
    start_from = load_recipe(start_from=given.get("start_from")).start_from
    if start_from is None:
        return given
    rules = load_rules(given["rules"]) if "rules" in given else None
    own = {"features": given["features"]} if isinstance(given.get("features"), Part) else {}
    with blame("start_from"):
        inherited = algorithm.inherited(load_recipe(own, start_from=start_from, rules=rules or "tock"), rules)
    if algorithm.widens and "width" in given:
        inherited["width"] = max(inherited["width"], load_recipe(width=given["width"]).width)
    return _following(given, inherited | {"rules": rules or inherited["rules"]}, start_from)


def _following(given: dict[str, Any], inherited: dict[str, Any], start_from: str) -> dict[str, Any]:
    turns = load_recipe(history=given.get("history")).history
    if turns not in (0, inherited.get("history", turns)):
        raise InputError(f"{start_from} reads {inherited['history']} turns. Leave out start_from, or the history")
    wanted = given.get("features", Recipe.features)
    features = inherited.get("features", wanted)
    if isinstance(features, Part):  # only the caller can give the code
        return given | inherited | {"features": wanted}
    if wanted not in (Recipe.features, features):  # a `Recipe` names the default, wanted or not
        raise InputError(f"{start_from} was trained without {wanted}. Leave out start_from, or the features")
    return given | inherited


def _digests(recipe: Recipe) -> dict[str, str]:
    """By setting, and for a list by "setting place". This imports the user's parts, so a wrong name shows at once."""
    digests = {name: digest_of(part.code) for name, part in own_parts(vars(recipe)).items() if name not in AGENTS}
    digests = {name: digest for name, digest in digests.items() if name not in UNSTORED}
    for name in AGENTS:
        for place, spelling in enumerate(agents_in(getattr(recipe, name)), start=1):
            if digest := _agents_digest(spelling):
                digests[name if name == "opponent" else f"{name} {place}"] = digest
    if digest := _digest(recipe.start_from):
        digests["start_from"] = digest
    return digests


def _agents_digest(spelling: str) -> str | None:
    if is_bot(spelling):
        return None
    if not starts_code(spelling):
        return _digest(spelling)
    return digest_of(Part.of(spelling if isinstance(spelling, Part) else path_in(spelling), "agent").code)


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


def resumed_settings(stored: Settings, given: dict[str, Any], folder: Path, begun: bool) -> Settings:
    """`stored`, with those of `given` that may change. `begun` says that `start_from` has been read for good."""
    old = stored.recipe
    with blame(folder):
        refuse_unnamed(vars(old), given)
    if old.start_from:
        given = _following(given, {name: getattr(old, name) for name in _INHERITED}, old.start_from)
    if given.get("network"):
        given = {name: value for name, value in given.items() if name not in WIDTHS}
    elif stored.network.get("name") == _OWN["name"]:
        raise InputError(f"{folder} trains a network of your own. Pass its factory as `network` to train")
    settings = replace(stored, recipe=load_recipe(laid_over(given_settings(old, {}), given)), processes=world_size())
    if differences := _differences(stored, settings) or _changed_contents(stored, settings.recipe, begun):
        raise InputError(
            f"--resume needs the run's own settings, but {'; '.join(differences)}. "
            f"Put those back, or begin a new run from this one with --start-from {folder}"
        )
    return settings


def _differences(old: Settings, new: Settings) -> list[str]:
    before: dict[str, Any] = given_settings(old.recipe, {}) | {"processes": old.processes}
    now = given_settings(new.recipe, {}) | {"processes": new.processes}
    fixed = [name for name in before if name not in (*FREE_ON_RESUME, *UNSTORED)]
    changed = [name for name in fixed if _compared(before[name], now[name]) != _compared(now[name], before[name])]
    return [f"{name} was {in_words(before[name])} and is now {in_words(now[name])}" for name in changed]


def _compared(value: Any, other: Any) -> Any:
    if isinstance(value, tuple) and isinstance(other, tuple) and len(value) == len(other):
        return list(map(_compared, value, other))
    own = isinstance(value, str) and (isinstance(value, Part) or isinstance(other, Part)) and ":" in value
    return ["own", short_name(value)] if own else value


def short_name(part: str) -> str:
    """A script's own parts are in `__main__`, and in its module once another imports it. So that has no say."""
    return re.split("[:.]", part)[-1]


def in_words(value: Any) -> str:
    return ", ".join(value) if isinstance(value, tuple) else str(value)


def _changed_contents(stored: Settings, recipe: Recipe, begun: bool) -> list[str]:
    digests = _digests(recipe)
    changes = []
    for label, old in stored.digests.items():
        name = label.partition(" ")[0]
        words = f"{name}, {in_words(getattr(recipe, name, None))}"
        if ":" in str(old):
            if known_to_differ(old, digests.get(label, old)):
                changes.append(f"the code of {words}, or a value that it reads, has changed")
        elif digests.get(label) != old and not (begun and name == "start_from"):
            changes.append(f"the file of {words}, has changed or is gone")
    return changes


def read_settings(path: Path) -> Settings:
    stored = read_json(path)
    with blame(path):
        return settings_from(stored)


def settings_from(stored: object) -> Settings:
    """The reverse of `settings_json`. The recipe may name a user's parts, so only `resumed_settings` makes it safe."""
    not_a_run = InputError("these are not the settings of a run")
    if not isinstance(stored, dict):
        raise not_a_run
    recipe: Any = stored.get("recipe")
    network = stored.get("network", {})
    digests = stored.get("digests", {})
    if not all(isinstance(part, dict) for part in (recipe, network, digests)):
        raise not_a_run
    typed.format_version(stored.get("format_version"), FORMAT_VERSION)
    processes = typed.whole(stored.get("processes"), "processes", 1, 1_000_000)
    return Settings(load_recipe(recipe), processes, network, digests, stored.get("callback"))


def settings_json(settings: Settings) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "recipe": settings.recipe.as_run_with(settings.network or settings.recipe.architecture()),
        "network": settings.network,
        "callback": settings.callback,
        "digests": settings.digests,
        "processes": settings.processes,
        "versions": {"python": platform.python_version()} | {name: _version_of(name) for name in _PACKAGES},
        "platform": platform.platform(),
    }


def write_settings(path: Path, settings: Settings) -> None:
    write_atomically(path, json.dumps(settings_json(settings), indent=2))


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


def write_rules(folder: Path, rules: Rules) -> None:
    """As a file that `--rules` takes."""
    if not (folder / RULES).exists():
        write_atomically(folder / RULES, "\n".join([*toml_lines(rules.options()), ""]))
