"""Telling whether a part of the user's is still the same, without its source: a notebook or a prompt keeps none.

A digest covers the part's bytecode, that of what it reaches in its own module, and the plain values that these read.
A value that they also assign to, such as a counter, is left out. So is the content of lists, arrays and other objects.
"""

import dis
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from marbles_agents.parts import definition_of

_PLAIN = (type(None), bool, int, float, complex, str, bytes, np.generic)
_ASSIGNMENTS = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")


def digest_of(code: Any) -> str:
    """It begins with the version of Python, since bytecode changes with that."""
    walk = _Walk(definition_of(code).__module__)
    walk.visit("", code)
    words = [words for name, words in walk.found if name not in walk.assigned]
    return f"{sys.implementation.cache_tag}:{hashlib.sha256(repr(words).encode()).hexdigest()}"


def known_to_differ(old: str, new: str) -> bool:
    return old.partition(":")[0] == new.partition(":")[0] and old != new


class _Walk:
    def __init__(self, module: str) -> None:
        self._module = module
        self._seen: set[int] = set()
        self.found: list[tuple[str, str]] = []  # a variable's name, or none, and its value in words
        self.assigned: set[str] = set()

    def visit(self, name: str, value: Any) -> None:
        if isinstance(value, _PLAIN):
            self.found.append((name, repr(value)))
        elif isinstance(value, tuple):
            for item in value:
                self.visit(name, item)
        elif isinstance(value, functools.partial):
            self.visit(name, (value.func, value.args, *sorted(value.keywords.items())))
        elif inspect.ismethod(value):
            self.visit(name, (value.__func__, value.__self__))
        elif id(value) not in self._seen:
            self._seen.add(id(value))
            self._visit_object(name, value)

    def _visit_object(self, name: str, value: Any) -> None:
        is_definition = isinstance(value, FunctionType | type)
        if is_definition:
            self.found.append((name, value.__name__))
        elif wrapped := inspect.getattr_static(value, "__wrapped__", None):
            self.visit(name, getattr(value, "__wrapped__", wrapped))
            return
        if (value if is_definition else type(value)).__module__ != self._module:
            return
        if isinstance(value, FunctionType):
            self._visit_function(value)
            return
        self.visit(name, value.__bases__ if isinstance(value, type) else type(value))
        for key, attribute in list(getattr(value, "__dict__", {}).items()):
            if not key.startswith("__") or isinstance(attribute, FunctionType):
                self.visit(key, attribute)

    def _visit_function(self, function: FunctionType) -> None:
        self.visit("", (function.__defaults__, *sorted((function.__kwdefaults__ or {}).items())))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # a variable that has no value yet
                self.visit(name, cell.cell_contents)
        for code in _with_inner(function.__code__):
            constants = [constant for constant in code.co_consts if not isinstance(constant, CodeType)]
            words = [_constant(constant) for constant in constants if constant is not function.__doc__]
            self.found.append(("", f"{code.co_code.hex()}{code.co_names}{words}"))
            for instruction in dis.get_instructions(code):
                name = instruction.argval
                if instruction.opname in _ASSIGNMENTS and code.co_name != "__init__":
                    self.assigned.add(name)
                elif instruction.opname == "LOAD_GLOBAL" and not name.startswith("__"):
                    self.visit(name, function.__globals__.get(name))


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _constant(value: object) -> object:
    return sorted(map(repr, value)) if isinstance(value, frozenset) else value
