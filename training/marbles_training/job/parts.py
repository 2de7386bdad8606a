"""The settings that may name a user's code or program. Only a command line or a Python call ever starts those."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from marbles_agents import Agent, load
from marbles_agents.loading import runs_code
from marbles_agents.parts import Part
from marbles_agents.user import UserAgent
from marbles_envs import InputError, Rules
from marbles_envs.util import typed
from marbles_envs.util.errors import show

from ..arena.sides import is_bot, path_in

MAX_GUESTS = 16  # in each list of agents
CODE = ("algorithm", "features", "reward", "network", "callback")
AGENTS = ("opponent", "partners", "opponents")


def built_in_or_own(what: str, *built_in: str) -> Callable[[Any, str], Any]:
    """The reader of a setting that is a word, a function or class, or its `module:name`."""

    def read(value: Any, name: str) -> str:
        if callable(value) or (isinstance(value, str) and ":" in value):
            return Part.of(value, name)
        if not built_in:
            raise InputError(f"{name} must be a function or class, or its module:name, got {show(value)}")
        try:
            return typed.word(value, what, built_in)
        except InputError as error:
            raise InputError(f"{error} Your own is spelled module:name") from None

    return read


def read_agents(value: Any, name: str) -> tuple[str, ...]:
    """Spellings, paths and objects. Commas part spellings too, except in a command or the name of a file."""
    agents: list[str] = []
    for given in value if isinstance(value, list | tuple) else [value]:
        if isinstance(given, Part) or (callable(getattr(given, "act", None)) and not isinstance(given, type)):
            agents.append(Part.of(given, name))
        elif isinstance(given, os.PathLike):
            agents.append(os.path.join(os.curdir, given))  # so that a folder called "expert" is still a folder
        elif isinstance(given, str):
            whole = is_bot(given) or os.path.exists(path_in(given))
            agents += [spelling.strip() for spelling in ([given] if whole else given.split(","))]
        else:
            raise InputError(f"each of {name} is a spelling, a path or an object with act, got {show(given)}")
    if not (agents and all(agents)):
        raise InputError(f'{name} must name agents, as in ["expert", "greedy"], got {show(value)}')
    return tuple(typed.listed(agents, name, MAX_GUESTS))


def agent_of(given: str, rules: Rules, seed: int = 0) -> Agent:
    """One of what `read_agents` returned."""
    if not isinstance(given, Part):
        return load(given, rules, seed)
    if not isinstance(given.code, Agent):
        return UserAgent(given.code, str(given), rules)
    if given.code.rules != rules:
        raise InputError(f"{show(given.code.name)} was loaded for {given.code.rules}, and the games are {rules}")
    return given.code


def starts_code(given: str) -> bool:
    """An object's name need not be a spelling: it may be that of a class inside a function."""
    return isinstance(given, Part) or ("<" in given and ":" in given) or runs_code(given)


def agents_in(value: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value or ()


def own_parts(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a recipe's settings that name a user's code or program."""
    code = {name: settings[name] for name in CODE if isinstance(settings[name], Part)}
    return code | {name: settings[name] for name in AGENTS if any(map(starts_code, agents_in(settings[name])))}


def refuse_unnamed(settings: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """`settings` are a file's, and `given` is what the caller lays over them."""
    for name, value in own_parts(settings).items():
        if name not in given:
            words = ", ".join(map(show, agents_in(value)))
            raise InputError(
                f"{name} is your own, {words}, and a file never starts your code or program. "
                f"Name it yourself, with --{name} or as the keyword `{name}` of train"
            )
