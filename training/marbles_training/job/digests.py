"""Digests of the files and the user's code that a recipe names, so that a resumed run notices a change."""

import dis
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from marbles_agents.parts import OwnPart, definition_of
from marbles_agents.spec import parse_agent
from marbles_envs.compiler.fingerprint import Fingerprint

from .config import RunConfig
from .parts import agents_in

_SCHEME = f"{sys.implementation.cache_tag}/2"  # digests of code compare only under one Python, and one way to take them
_PLAIN = (type(None), bool, int, float, complex, str, bytes, np.generic)


class _OwnCode(Fingerprint):
    """Of a part, what it reaches in its own module, and the plain values that these read.

    What changes as it runs is left out: a variable that it assigns to, and the content of lists, arrays and the like.
    """

    def __init__(self, code: Any) -> None:
        self._module = definition_of(code).__module__
        self._assigned: set[str] = set()
        for _ in range(2):  # the first pass finds what is assigned to
            self._objects: set[int] = set()
            super().__init__(code)

    def salt(self) -> str:
        return ""

    def words(self, value: Any) -> Iterator[str]:
        own = (value if isinstance(value, FunctionType | type) else type(value)).__module__ == self._module
        if isinstance(value, (*_PLAIN, tuple)) or (own and isinstance(value, FunctionType)):
            yield from super().words(value)
        elif isinstance(value, functools.partial):
            yield from self.words((value.func, value.args, *sorted(value.keywords.items())))
        elif inspect.ismethod(value):
            yield from self.words((value.__func__, value.__self__))
        elif own and id(value) not in self._objects:
            self._objects.add(id(value))
            yield from self.words(value.__bases__ if isinstance(value, type) else type(value))
            for name, attribute in list(getattr(value, "__dict__", {}).items()):
                if name not in self._assigned and (not name.startswith("__") or isinstance(attribute, FunctionType)):
                    yield from self.words(attribute)
        elif inspect.getattr_static(value, "__wrapped__", None):
            yield from self.words(value.__wrapped__)
        elif isinstance(value, FunctionType | type):
            yield value.__name__

    def variables(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        uses = set(_uses(function.__code__))
        if function.__name__ != "__init__":
            self._assigned |= {name for kind, name in uses if kind in ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")}
        read = {name for kind, name in uses if kind in ("LOAD_GLOBAL", "LOAD_DEREF") and not name.startswith("__")}
        yield from (function.__kwdefaults__ or {}).items()
        with suppress(ValueError):  # a variable that has no value yet
            yield from (pair for pair in super().variables(function) if pair[0] in read - self._assigned)


def _uses(code: CodeType) -> Iterator[tuple[str, str]]:
    for step in dis.get_instructions(code):
        yield from _uses(step.argval) if isinstance(step.argval, CodeType) else [(step.opname, str(step.argval))]


def code_digest(code: Any) -> str:
    return f"{_SCHEME}:{_OwnCode(code).digest}"


def _agent_digest(given: str) -> str | None:
    """Of its factory or its weights, also inside a search. Not of a program's files, to which it may write."""
    if isinstance(given, OwnPart):
        return code_digest(given.code)
    spec = parse_agent(given)
    if spec.factory:
        return code_digest(OwnPart.of(spec.factory, "agent").code)
    if spec.starts_program or not spec.files:
        return None
    with open(spec.files[0], "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digests_of(recipe: RunConfig) -> dict[str, str]:
    """By setting, and for a list by "setting place". This imports the user's parts, so a wrong name shows at once."""
    start = recipe.start_from
    digests = {"start_from": _agent_digest(start) if start and not parse_agent(start).runs_code else None}
    for name, field in recipe.settings().items():
        value = getattr(recipe, name)
        if isinstance(value, OwnPart):
            code = value.code
            digests[name] = code_digest(code) if field.metadata.get("stored", True) else None
        elif field.metadata.get("names") == "agents":
            for place, given in enumerate(agents_in(value), start=1):
                digests[f"{name} {place}" if isinstance(value, tuple) else name] = _agent_digest(given)
    return {label: digest for label, digest in digests.items() if digest}


def comparable(digests: Mapping[str, str]) -> dict[str, str]:
    """Without those of code that another Python, or another release, has taken."""
    return {label: digest for label, digest in digests.items() if str(digest).rpartition(":")[0] in ("", _SCHEME)}


def changed_contents(stored: Mapping[str, str], recipe: RunConfig, begun: bool) -> list[str]:
    """In words. `begun` says that `start_from` has been read for good."""
    digests = digests_of(recipe)
    changes = []
    for label, old in comparable(stored).items():
        name = label.partition(" ")[0]
        words = f"{name}, {', '.join(agents_in(getattr(recipe, name, None)))}"
        if digests.get(label) != old and not (begun and name == "start_from"):
            of_code = f"the code of {words}, or a value that it reads, has changed"
            changes.append(of_code if ":" in str(old) else f"the file of {words}, has changed or is gone")
    return changes
