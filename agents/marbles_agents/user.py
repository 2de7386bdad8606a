"""A user's own agent: finding it by `package.module:factory`, and naming it when it goes wrong."""

import functools
import importlib
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.util.errors import show, unknown

from .agent import Agent, ValuedAgent

_FAILURES = (Exception, SystemExit)  # an agent that calls sys.exit has failed like any other


class AgentError(InputError):
    """An agent raised, or picked an illegal action. `row` is the observation's place in the batch that it was given."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


class UserAgent(Agent):
    """Any object with `act(observation)`, and perhaps `act_batch(observations, masks)`, with its answers checked.

    The object gets copies, so whatever it writes to them changes no game.
    """

    def __init__(self, obj: Any, name: str, rules: Rules) -> None:
        super().__init__(name, rules)
        if isinstance(obj, type):
            raise InputError(f"agent {name} is the class {obj.__name__}, and it must be an object of that class")
        if not callable(getattr(obj, "act", None)):
            raise InputError(f"agent {name} must be an object with a method act(observation), got {show(obj)}")
        self.obj = obj
        self._folder: str | None = None  # where it was found, and may import more from
        self._make: Callable[[int], Any] | None = None  # its factory, if that takes a seed

    @property
    def one_by_one(self) -> bool:
        """Whether the object is asked about one observation at a time."""
        return not callable(getattr(self.obj, "act_batch", None))

    def reseed(self, seed: int) -> None:
        """By the object's own `reseed`, or else by calling its factory again, if that takes a seed."""
        with _importing_from(self._folder):
            if callable(getattr(self.obj, "reseed", None)):
                try:
                    self.obj.reseed(seed)
                except _FAILURES as error:
                    raise AgentError(f"agent {self.name}: reseed raised {_cause(error)}") from error
            elif self._make:
                self.obj = self._make(seed)

    def choose(self, observations: Array, masks: Array) -> Array:
        actions = np.full(len(masks), -1)
        rows = np.flatnonzero(masks.any(axis=1))
        with _importing_from(self._folder):
            if self.one_by_one:
                actions[rows] = [self._ask(observations, masks, row) for row in rows.tolist()]
            elif len(rows):
                actions[rows] = self._ask_together(observations, masks, rows)
        return actions

    def _ask(self, observations: Array, masks: Array, row: int) -> int:
        try:
            answer = self.obj.act({"observation": observations[row].copy(), "action_mask": masks[row].copy()})
        except _FAILURES as error:
            raise AgentError(f"agent {self.name} raised {_cause(error)}", row) from error
        return self._legal(answer, masks, row)

    def _ask_together(self, observations: Array, masks: Array, rows: Array) -> Any:
        try:
            answers = self.obj.act_batch(observations[rows], masks[rows])
            actions = np.asarray(answers)
        except _FAILURES as error:
            row = self._failing_row(observations, masks, rows)
            raise AgentError(f"agent {self.name} raised {_cause(error)}", row) from error
        if actions.shape != rows.shape:
            problem = f"must return one action for each of {len(rows)} observations, got {show(answers)}"
            raise AgentError(f"agent {self.name}: act_batch {problem}", int(rows[0]))
        if actions.dtype.kind in "iu" and 0 <= actions.min() <= actions.max() < masks.shape[1]:
            if masks[rows, actions].all():
                return actions
        return [self._legal(answer, masks, row) for answer, row in zip(answers, rows.tolist(), strict=True)]

    def _failing_row(self, observations: Array, masks: Array, rows: Array) -> int:
        """Halve a batch on which `act_batch` raised, down to an observation that makes it raise."""
        while len(rows) > 1:
            first, second = np.array_split(rows, 2)
            try:
                self.obj.act_batch(observations[first], masks[first])
            except _FAILURES:
                rows = first
            else:
                rows = second
        return int(rows[0])

    def _legal(self, answer: Any, masks: Array, row: int) -> int:
        action = answer.item() if getattr(answer, "shape", None) in ((), (1,)) else answer  # numpy's and torch's too
        if isinstance(action, bool) or not isinstance(action, int):
            hint = ". Return its .action" if hasattr(answer, "action") else ""
            raise AgentError(f"agent {self.name} must return an action's number, got {show(answer)}{hint}", row)
        if not (0 <= action < masks.shape[1] and masks[row, action]):
            allowed = ", ".join(map(str, np.flatnonzero(masks[row])))
            raise AgentError(
                f"agent {self.name} picked the illegal action {show(action)}. The mask allows {allowed}", row
            )
        return action


class _ValuedUserAgent(UserAgent, ValuedAgent):
    """Keeps a user's `ValuedAgent` one, so that search and advice use its judgement."""

    def win_chances(self, observations: Array) -> Array:
        with _importing_from(self._folder):
            return self.obj.win_chances(observations)

    def action_chances(self, observations: Array) -> Array:
        with _importing_from(self._folder):
            return self.obj.action_chances(observations)


def load_user(spelling: str, rules: Rules, seed: int = 0) -> Agent:
    """Call the factory that `package.module:factory` names with the rules, and with `seed` if it takes one."""
    module_name, _, path = (part.strip() for part in spelling.rpartition(":"))
    if module_name.endswith(".py") or not all(word.isidentifier() for word in f"{module_name}.{path}".split(".")):
        raise InputError(
            f"agent {show(spelling)}: spell your own agent as module:factory, "
            "such as mine:make for the function make in the file mine.py in this folder"
        )
    folder = os.getcwd()
    try:
        with _importing_from(folder):
            factory = _find_factory(spelling, _import(spelling, module_name), path)
            make = functools.partial(_call_factory, spelling, factory, rules)
            obj = make(seed)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"Stopped while loading agent {spelling}.")
        raise
    agent = (_ValuedUserAgent if isinstance(obj, ValuedAgent) else UserAgent)(obj, spelling, rules)
    agent._folder = folder
    agent._make = make if _takes_seed(factory) else None
    return agent


def _call_factory(spelling: str, factory: Callable[..., Any], rules: Rules, seed: int) -> Any:
    try:
        return factory(rules, seed=seed) if _takes_seed(factory) else factory(rules)
    except _FAILURES as error:
        name = spelling.rpartition(":")[2].strip()
        raise InputError(f"agent {spelling}: calling {name}(rules) raised {_cause(error)}") from error


@contextmanager
def _importing_from(folder: str | None) -> Iterator[None]:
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


def _import(spelling: str, name: str) -> Any:
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except _FAILURES as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            way_out = f"Run from the folder that holds {name.replace('.', '/')}.py, or install its package"
            raise InputError(f"agent {spelling}: there is no module {name}. {way_out}") from None
        raise InputError(f"agent {spelling}: importing {name} raised {_cause(error)}") from error


def _find_factory(spelling: str, module: Any, path: str) -> Callable[..., Any]:
    where = f"agent {spelling}: in {getattr(module, '__file__', None) or module.__name__}"
    try:
        factory = functools.reduce(getattr, path.split("."), module)
    except AttributeError:
        names = [name for name, value in vars(module).items() if callable(value) and not name.startswith("_")]
        problem = unknown("factory", path, names) if names else "there is no function or class"
        raise InputError(f"{where}: {problem}") from None
    if not callable(factory):
        raise InputError(f"{where}: {path} must be a function or class that takes the rules, got {show(factory)}")
    return factory


def _takes_seed(factory: Callable[..., Any]) -> bool:
    try:
        return "seed" in inspect.signature(factory).parameters
    except (TypeError, ValueError):  # some compiled callables have no signature
        return False


def _cause(error: BaseException) -> str:
    """An exception in one line. A command shows no traceback, so this says where in the user's code it came from."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if "importlib" not in frame.filename]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    text = " ".join(str(error).split())[:300]
    return f"{type(error).__name__}{': ' if text else ''}{text}{where}"
