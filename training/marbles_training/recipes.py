"""Recipes: the algorithms by name, and from a file, a mapping or keywords to the config of one of them."""

import os
from abc import ABC
from collections.abc import Mapping
from dataclasses import Field
from typing import Any, TypeAlias

from marbles_agents.parts import OwnPart
from marbles_agents.spec import parse_agent
from marbles_envs import InputError
from marbles_envs.rules import rules_named_in
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show
from marbles_envs.util.parsing import read_toml

from .job.algorithm import Algorithm
from .job.config import BUDGETS, RunConfig, agent, is_default, read_setting
from .job.migration import RETIRED_SETTINGS, upgraded_recipe
from .job.parts import agents_in, built_in_or_own, names_code, starts_code
from .own_algorithm import OwnAlgorithm
from .ppo import PPO
from .td import TD

FORMAT_VERSION = 1
ALGORITHMS: dict[str, Algorithm] = {"ppo": PPO(), "td": TD()}
# Where algorithms share a name, the first speaks for it.
BUILT_IN = {name: field for each in reversed(ALGORITHMS.values()) for name, field in each.config.settings().items()}
_NAMING = {name: field for name, field in BUILT_IN.items() if "names" in field.metadata}

RecipeLike: TypeAlias = "Recipe | RunConfig | str | os.PathLike[str] | Mapping[str, Any] | None"
read_algorithm = built_in_or_own("algorithm", *ALGORITHMS)


class Recipe(ABC):  # noqa: B024
    """Every setting of a run and of its algorithm. `Recipe(**settings)` gives the config of the algorithm named."""

    def __new__(cls, **settings: Any) -> Any:
        return load_recipe(**settings)


Recipe.register(RunConfig)


def load_recipe(recipe: RecipeLike = None, /, **changes: Any) -> Any:
    """The recipe in a TOML file or a mapping, or the default one, with `changes` laid over it."""
    given = given_settings(recipe, changes)
    name = algorithm_name(given)
    config: Any = algorithm_named(name).config
    own = config.settings()
    for setting in given.keys() - own.keys():
        if not is_default(BUILT_IN[setting], given[setting]):
            owners = " and ".join(key for key, each in ALGORITHMS.items() if setting in each.config.settings())
            raise InputError(f"{setting} is a setting of {owners}, and the algorithm is {name}")
    return config(**{setting: given[setting] for setting in own if setting in given} | {"algorithm": name})


def algorithm_name(given: Mapping[str, Any]) -> str:
    """The one that is named, or else the one that made `start_from`, or else PPO."""
    if given.get("algorithm") is not None:
        return read_algorithm(given["algorithm"], "algorithm")
    kind = None if given.get("start_from") is None else parse_agent(agent(given["start_from"], "start_from")).kind
    return (kind and kind.algorithm) or "ppo"


def algorithm_named(name: Any) -> Algorithm:
    """This imports a user's own, so never pass on what a file says."""
    name = read_algorithm(name, "algorithm")
    return OwnAlgorithm(name) if isinstance(name, OwnPart) else ALGORITHMS[name]


def algorithm_in(source: object) -> Any:
    """What a config, or a mapping whose keys are still as they were typed, has for `algorithm`."""
    items = (vars(source) if isinstance(source, RunConfig) else source if isinstance(source, Mapping) else {}).items()
    return next((value for key, value in items if typed.plain(str(key)) == "algorithm"), None)


def known_settings(*algorithms: Any) -> dict[str, Field[Any]]:
    """The built-in ones, and those that these algorithms declare."""
    known = dict(BUILT_IN)
    for name in algorithms:
        known |= {} if name is None else algorithm_named(name).config.settings()
    return known


def given_settings(recipe: RecipeLike, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that `recipe` and then `changes` name. A budget in `changes` replaces the whole of the recipe's."""
    known = known_settings(algorithm_in(changes) or algorithm_in(recipe))
    changes = typed.keywords(changes, "setting", known)
    if isinstance(recipe, RunConfig):
        recipe = {name: getattr(recipe, name) for name in recipe.settings()}
    in_file = not isinstance(recipe, Mapping | None)
    settings = _read_file(recipe, known, changes) if in_file else _keyed(recipe or {}, known)
    new_budget = any(changes.get(name) is not None for name in BUDGETS)
    return {**settings, **dict.fromkeys(BUDGETS if new_budget else ()), **changes}


def _keyed(table: Any, known: Mapping[str, Field[Any]]) -> dict[str, Any]:
    settings = typed.keyed(table, "setting", ("format_version", *RETIRED_SETTINGS, *known))
    typed.format_version(settings.pop("format_version", FORMAT_VERSION), FORMAT_VERSION)
    return upgraded_recipe(settings)


def _read_file(path: Any, known: Mapping[str, Field[Any]], changes: Mapping[str, Any]) -> dict[str, Any]:
    table = read_toml(path)
    with blame(path):
        if not table:
            raise InputError('it has no settings. Write one such as rules = "tock", or leave the file out')
        algorithm = algorithm_in(table)
        refuse_unnamed({"algorithm": algorithm}, changes)
        if changes.get("algorithm") is None and not names_code(algorithm):
            known = known_settings(algorithm)
        settings = _keyed(table, known)
        if "rules" in settings:
            settings["rules"] = rules_named_in(path, settings["rules"])
        refuse_unnamed(settings, changes)
        return {name: read_setting(known[name], value) for name, value in settings.items()}


def own_parts(settings: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    """Those of these settings that name a user's code or program. Nothing is imported."""
    fields = {name: _NAMING[typed.plain(name)] for name in settings if typed.plain(name) in _NAMING}
    named = {name: agents_in(read_setting(field, settings[name])) for name, field in fields.items()}
    return {name: parts for name, parts in named.items() if any(map(starts_code, parts))}


def refuse_unnamed(settings: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """`settings` are a file's, and `given` is what the caller lays over them."""
    for name, parts in own_parts(settings).items():
        if name not in given:
            raise InputError(
                f"{name} is your own, {', '.join(map(show, parts))}, and a file never starts your code or program. "
                f"Name it yourself, with --{name} or as the keyword `{name}` of train"
            )
