"""What a kernel's machine code follows from: its bytecode, and that of every function and constant that it reaches.

No file is read, so the answer is the same wherever the sources lie, and in a frozen program that has none.
"""

import functools
import hashlib
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.dispatcher import Dispatcher

_LIBRARIES = ("numba", "llvmlite", "numpy", "builtins", "math")  # their versions stand for their code


class Fingerprint:
    """`digest` changes with anything that `function` reaches. `helpers` are the compiled functions among that."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.helpers: list[Dispatcher] = []
        self._seen: dict[Any, int] = {}
        self.digest = hashlib.sha256("\n".join([self.salt(), *self.words(function)]).encode()).hexdigest()

    def salt(self) -> str:
        """What the digest depends on beside the function."""
        return _compiler()

    def words(self, value: Any) -> Iterator[str]:
        """Text that changes with a value, and with all that it reaches."""
        if isinstance(value, Dispatcher):
            if value.py_func not in self._seen:
                self.helpers.append(value)
            yield repr(sorted(value.targetoptions.items()))
            yield from self.words(value.py_func)
        elif hasattr(value, "_defn"):  # an intrinsic
            yield from self.words(value._defn)
        elif isinstance(value, FunctionType) and value.__module__.partition(".")[0] not in _LIBRARIES:
            yield from self._function_words(value)
        elif isinstance(value, tuple | list):
            yield f"{len(value)} items"
            for item in value:
                yield from self.words(item)
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype}{value.shape}{value.tobytes().hex()}"
        elif isinstance(value, ModuleType | FunctionType | type):
            yield value.__name__
        else:
            yield str(value) if isinstance(value, numba.types.Type) else repr(value).partition(" at 0x")[0]

    def _function_words(self, function: FunctionType) -> Iterator[str]:
        if function in self._seen:
            yield f"function {self._seen[function]}"
            return
        self._seen[function] = len(self._seen)
        yield from _code_words(function.__code__)
        yield from self.words(function.__defaults__)
        for _, value in self.variables(function):
            yield from self.words(value)

    def variables(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        """The closure's cells and the globals that a function reads, and what it reads in modules of ours."""
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            yield name, cell.cell_contents
        names = dict.fromkeys(_names(function.__code__))
        for name in filter(function.__globals__.__contains__, names):
            value = function.__globals__[name]
            yield name, value
            if isinstance(value, ModuleType) and value.__name__.partition(".")[0] not in _LIBRARIES:
                yield from ((inner, vars(value)[inner]) for inner in names if inner in vars(value))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _code_words(code: CodeType) -> Iterator[str]:
    yield f"{code.co_qualname}{code.co_argcount}{code.co_names}{code.co_code.hex()}"
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_words(constant)
        else:
            yield repr(sorted(constant) if isinstance(constant, frozenset) else constant)


@functools.cache
def _compiler() -> str:
    """The libraries, and our own way through them."""
    modules: list[Any] = [sys.modules[f"{__package__}{name}"] for name in ("", ".pipeline", ".cache")]
    own = [word for module in modules for word in _code_words(module.__loader__.get_code(module.__name__))]
    return "\n".join([sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__, *own])
