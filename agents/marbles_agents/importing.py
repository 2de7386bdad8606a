"""Finding a user's code by `package.module:name`."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from marbles_envs import InputError
from marbles_envs.util.errors import show, unknown

from .agent import cause_of

FAILURES = (Exception, SystemExit)  # code that calls sys.exit has failed like any other


@contextmanager
def importing_from(folder: str | None) -> Iterator[None]:
    """An installed command does not search the current folder, so it is on `sys.path` while a user's code runs."""
    if folder is None:
        yield
        return
    entry = os.path.join(folder, "")  # the separator tells it from an entry of the user's own
    sys.path.append(entry)  # last, so that no file there hides a library
    try:
        yield
    finally:
        with suppress(ValueError):
            sys.path.remove(entry)


def find_code(spelling: str, role: str, kind: str) -> Callable[..., Any]:
    """The function or class that `spelling` names. Messages call it the `role`, such as "agent", and a `kind`."""
    module_name, _, path = (part.strip() for part in spelling.rpartition(":"))
    if module_name.endswith(".py") or not all(word.isidentifier() for word in f"{module_name}.{path}".split(".")):
        raise InputError(
            f"{role} {show(spelling)}: spell your own {role} as module:{kind}, "
            "such as mine:make for the function make in the file mine.py in this folder"
        )
    module = _import(f"{role} {spelling}", module_name)
    where = f"{role} {spelling}: in {getattr(module, '__file__', None) or module.__name__}"
    try:
        code = pkgutil.resolve_name(f"{module_name}:{path}")
    except AttributeError:
        names = [name for name, value in vars(module).items() if callable(value) and not name.startswith("_")]
        problem = unknown(kind, path, names) if names else "there is no function or class"
        raise InputError(f"{where}: {problem}") from None
    if not callable(code):
        raise InputError(f"{where}: {path} must be a function or class, got {show(code)}")
    return code


def _import(who: str, name: str) -> Any:
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except FAILURES as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            way_out = f"Run from the folder that holds {name.replace('.', '/')}.py, or install its package"
            raise InputError(f"{who}: there is no module {name}. {way_out}") from None
        raise InputError(f"{who}: importing {name} raised {cause_of(error)}") from error
