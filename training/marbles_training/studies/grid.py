"""The values that a sweep goes over: as they are typed, and in every combination."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import Field
from typing import Any

from marbles_agents.parts import OwnPart
from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show
from marbles_envs.util.parsing import MAX_NESTING, parse_toml

from ..job.config import read_setting
from ..settings import in_words
from .plan import STUDY

MAX_RUNS = 1000
_LONGEST_NAME = 120
_TOKEN = re.compile(r"""(?<!\w)"(?:[^"\\]|\\.)*"|(?<!\w)'[^']*'|.""", re.DOTALL)


def read_sweep_flags(flags: Sequence[str]) -> dict[str, list[Any]]:
    """Each is SETTING=X,X,... A value in quotes, brackets or braces is written as in a recipe, and may hold commas."""
    over: dict[str, list[Any]] = {}
    for flag in flags:
        name, equals, values = flag.partition("=")
        if not equals:
            raise InputError(f"--sweep takes a setting and its values, as in entropy=0.01,0.05, got {show(flag)}")
        if name in over:
            raise InputError(f"{name} is swept twice. Give all its values in one --sweep")
        with blame(f"--sweep {name}"):
            over[name] = _values(values)
    return over


def _values(text: str) -> list[Any]:
    pieces, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if depth > MAX_NESTING:
            break
        if token == "," and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    if depth:
        raise InputError(f"the brackets do not match in {show(text)}")
    return [_value(piece.strip()) for piece in pieces]


def _value(text: str) -> Any:
    """The words in a list need no quotes, since a shell takes those away."""
    if text[:1] + text[-1:] == "[]":
        return [value for value in _values(text[1:-1]) if value != ""]
    return parse_toml(f"value = {text}")["value"] if text[:1] + text[-1:] in ("{}", '""', "''") else text


def listed_values(name: str, given: Any) -> list[Any]:
    values = list(given[: MAX_RUNS + 1]) if isinstance(given, range) else given
    return typed.listed(values, f"the values of {name}", MAX_RUNS)


def combinations_of(over: Mapping[str, Any], known: Mapping[str, Field[Any]]) -> dict[str, dict[str, Any]]:
    """Each combination of the values, by the name of its folder."""
    values = {name: _read_values(known[name], given) for name, given in over.items()}
    check_size(math.prod(map(len, values.values())))
    combinations: dict[str, dict[str, Any]] = {}
    taken = set()  # in small letters, as some file systems compare names
    for chosen in itertools.product(*values.values()):
        combination = dict(zip(values, chosen, strict=True))
        words = ",".join(f"{name}={in_words(value)}" for name, value in combination.items())
        name = re.sub(r"[^\w.=,+-]+", "_", words, flags=re.ASCII)[:_LONGEST_NAME].rstrip("._") or STUDY
        if name.lower() in taken:
            name += f"~{len(combinations) + 1}"
        taken.add(name.lower())
        combinations[name] = combination
    return combinations


def _read_values(field: Field[Any], given: Any) -> list[Any]:
    values = [None if value is None else read_setting(field, value) for value in listed_values(field.name, given)]
    if not values:
        raise InputError(f"the sweep has no values for {field.name}")
    for place, value in enumerate(values):
        if value in values[:place] and not isinstance(value, OwnPart):  # two functions may share a name
            raise InputError(f"the sweep has {field.name} = {in_words(value)} twice")
    return values


def check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"this sweep has {runs:,} runs or more, and the limit is {MAX_RUNS:,}")
