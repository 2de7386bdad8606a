"""The settings that may name a user's code or program. Only a command line or a Python call ever starts those."""

import difflib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from marbles_agents import Agent
from marbles_agents.kinds import is_onnx
from marbles_agents.parts import OwnPart
from marbles_agents.spec import BUILT_IN, File, as_agent, parse_agent, spell_path, split_listed
from marbles_agents.weights import BEST
from marbles_envs import InputError, Rules
from marbles_envs.util import typed
from marbles_envs.util.errors import show

from .folder import RUNS

MAX_AGENTS = 16  # in each list


def names_code(value: object) -> bool:
    return callable(value) or (isinstance(value, str) and ":" in value)


def built_in_or_own(what: str, *built_in: str) -> Callable[[Any, str], Any]:
    """The reader of a setting that is a word, a function or class, or its `module:name`."""

    def read(value: Any, name: str) -> str:
        if names_code(value):
            return OwnPart.of(value, name)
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
        if isinstance(given, OwnPart) or (callable(getattr(given, "act", None)) and not isinstance(given, type)):
            agents.append(OwnPart.of(given, name))
        elif isinstance(given, str | os.PathLike):
            agents += split_listed(given) if isinstance(given, str) else [spell_path(given)]
        else:
            raise InputError(f"each of {name} is a spelling, a path or an object with act, got {show(given)}")
    if not (agents and all(agents)):
        raise InputError(f'{name} must name agents, as in ["expert", "greedy"], got {show(value)}')
    return tuple(typed.listed(agents, name, MAX_AGENTS))


def agent_of(given: str, rules: Rules, seed: int = 0) -> Agent:
    """One of what `read_agents` returned."""
    return as_agent(given.code if isinstance(given, OwnPart) else given, rules, seed, str(given))


def starts_code(given: str) -> bool:
    """An object's stored name need not be a spelling: it may be that of a class inside a function."""
    return isinstance(given, OwnPart) or "<locals>" in given or parse_agent(given).runs_code


def agents_in(value: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value or ()


def starting_file(start_from: str, algorithm: str) -> str | None:
    """The path that `start_from` names, or None for a shipped network. Refuses what `algorithm` cannot go on from."""
    spec = parse_agent(start_from)
    if spec.kind and spec.kind.algorithm != algorithm:
        trainer = f"only {spec.kind.algorithm}" if spec.kind.algorithm else "no built-in algorithm"
        raise InputError(f"{spec} is a {spec.kind.name}, which {trainer} can go on from. Change or leave out algorithm")
    if isinstance(spec, File) and not is_onnx(spec.path):
        if not os.path.exists(spec.path):
            raise _not_found(spec.path)
        return spec.path
    if not spec.kind:
        raise InputError(f"{spec} has no weights to train. Name champion, master, a run or its .safetensors file")
    return None


def _not_found(path: str) -> InputError:
    """With the nearest of the shipped networks, the runs in runs/, and what lies beside the path."""
    places = {Path(path).parent, RUNS}
    found = [each for place in places for pattern in (f"*/{BEST}", "*.safetensors") for each in place.glob(pattern)]
    paths = sorted(spell_path(each.parent if each.name == BEST else each) for each in found)
    shipped = [name for name in BUILT_IN if parse_agent(name).kind]
    near = difflib.get_close_matches(path.lower(), [*shipped, *paths], n=1)
    way_out = f'Did you mean "{near[0]}"?' if near else "Name champion, master, a run or its .safetensors file"
    return InputError(f"there is no such policy file or run folder as {show(path)}. {way_out}")
