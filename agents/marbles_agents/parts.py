"""A user's own part of a trainer or a policy: calling it, and naming it with its line when it goes wrong."""

import functools
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from marbles_envs import InputError
from marbles_envs.engine.structs import Array
from marbles_envs.util.errors import show

from .agent import cause_of
from .importing import FAILURES, find_code, importing_from


class OwnPart(str):
    """As text it is `module:name`, which is all that a file holds. One that was spelled is imported when first used."""

    role: str  # the setting that it was given as
    folder: str | None  # where a spelled one is looked for
    facts: dict[Any, Any]  # what trying it out has shown

    @classmethod
    def of(cls, given: Any, role: str) -> "OwnPart":
        """From `module:name`, or from the code itself."""
        if isinstance(given, OwnPart):
            return given
        if isinstance(given, str):
            part = cls(given.strip())
            part.folder = os.getcwd()
        else:
            definition = definition_of(given)
            part = cls(f"{definition.__module__}:{definition.__qualname__}")
            part.folder = None
            part.code = given
        part.role = role
        part.facts = {}
        return part

    @functools.cached_property
    def code(self) -> Any:
        with importing_from(self.folder):
            return find_code(self, self.role, "name")

    def __getstate__(self) -> dict[str, Any]:
        """Another process finds a spelled part anew, since it may not know the folder."""
        return {name: value for name, value in vars(self).items() if name != "code" or self.folder is None}

    def __call__(self, *arguments: Any) -> Any:
        return self.call(self.code, *arguments)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function` is the part's code, or a method of something that it made."""
        with importing_from(self.folder):
            try:
                return function(*arguments)
            except FAILURES as error:
                if error.__traceback__ and not error.__traceback__.tb_next:  # it takes other arguments
                    raise self.wrong(f"raised {cause_of(error)}", function) from error
                raise InputError(f"{self.role} {self} raised {cause_of(error)}") from error

    def wrong(self, problem: str, function: Any = None) -> InputError:
        """The error for what the part, or its method `function`, returned."""
        return InputError(f"{self.role} {self}{_place_of(function or self.code)} {problem}")

    def numbers(self, value: Any, what: str, shape: tuple[int | None, ...], function: Any = None) -> Array:
        """`value` as finite float32 of `shape`, in which None is any length."""
        try:
            with np.errstate(over="ignore"):
                array = np.require(np.asarray(value), np.float32, ("C", "A", "W"))
        except (TypeError, ValueError, RuntimeError):
            raise self.wrong(f"must return numbers as {what}, got {show(value)}", function) from None
        pairs = zip(shape, array.shape, strict=False)
        if array.ndim != len(shape) or any(wanted not in (None, found) for wanted, found in pairs):
            lengths = ", ".join("any" if length is None else str(length) for length in shape)
            got = "None" if value is None else f"shape {array.shape}"
            raise self.wrong(f"must return {what} of shape ({lengths}), got {got}", function)
        if not np.isfinite(array).all():
            place = np.argwhere(~np.isfinite(array))[0].tolist()
            raise self.wrong(f"returned a NaN or an infinity in {what}, at {place}", function)
        return array


def definition_of(code: Any) -> Any:
    """The function or class behind a partial, a decorator, a method or an object."""
    while isinstance(code, functools.partial):
        code = code.func
    code = getattr(code, "__func__", code)
    if not isinstance(code, type):
        code = inspect.unwrap(code)
    return code if inspect.isfunction(code) or isinstance(code, type) else type(code)


def _place_of(code: Any) -> str:
    definition = definition_of(code)
    functions = [definition] if inspect.isfunction(definition) else list(vars(definition).values())
    with suppress(StopIteration):  # compiled code has no lines
        first = next(function.__code__ for function in functions if inspect.isfunction(function))
        return f" ({first.co_filename}, line {first.co_firstlineno})"
    return ""
