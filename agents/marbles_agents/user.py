"""A user's own agent: finding it by `package.module:factory`, and naming it when it goes wrong."""

import copy
import inspect
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.events import Event
from marbles_envs.history import MAX_HISTORY, checked_history
from marbles_envs.util import typed
from marbles_envs.util.errors import show

from .agent import Agent, AgentError, Evaluator, cause_of
from .importing import FAILURES, find_code, importing_from


class UserAgent(Agent):
    """Any object with `act(observation)`, and perhaps `act_batch(observations, masks)`, with its answers checked.

    The object gets copies, so whatever it writes to them changes no game. Errors call it `name`. If it has
    `history_turns`, an observation also has `"history"`, and `act_batch` gets `history=`.
    """

    def __init__(self, obj: Any, name: str, rules: Rules) -> None:
        super().__init__(name, rules)
        if isinstance(obj, type):
            raise InputError(f"agent {name} is the class {obj.__name__}, and it must be an object of that class")
        if not callable(getattr(obj, "act", None)):
            raise InputError(f"agent {name} must be an object with a method act(observation), got {show(obj)}")
        self.obj = obj
        turns = getattr(obj, "history_turns", None) or 0
        self.history_turns = typed.whole(turns, f"agent {name}: history_turns", 0, MAX_HISTORY)
        self._histories: Array | None = None
        self._folder: str | None = None  # where it was found, and may import more from
        self._factory: Callable[..., Any] | None = None

    @property
    def one_by_one(self) -> bool:
        return self.hears_events or not callable(getattr(self.obj, "act_batch", None))

    @property
    def evaluator(self) -> Evaluator | None:
        return self.obj.evaluator if isinstance(self.obj, Agent) else None

    def reseed(self, seed: int) -> None:
        """By the object's own `reseed`, or else by calling its factory again, if that takes a seed."""
        if callable(getattr(self.obj, "reseed", None)):
            self._call("reseed", seed)
        elif self._factory and _takes_seed(self._factory):
            with importing_from(self._folder):
                self.obj = _call_factory(self.name, self._factory, self.rules, seed)

    @property
    def hears_events(self) -> bool:
        return self.obj.hears_events if isinstance(self.obj, Agent) else callable(getattr(self.obj, "begin", None))

    def recalling(self, histories: Array) -> Agent:
        other = copy.copy(self)
        other._histories = histories
        other.obj = self.obj.recalling(histories) if isinstance(self.obj, Agent) else self.obj
        return other

    def duplicate(self, seed: int) -> "UserAgent":
        """By calling its factory again, or else as a deep copy of the object."""
        player = copy.copy(self)
        if self._factory:
            with importing_from(self._folder):
                player.obj = _call_factory(self.name, self._factory, self.rules, seed)
            if player.obj is not self.obj:
                return player
        try:
            player.obj = copy.deepcopy(self.obj)
        except FAILURES as error:
            problem = f"it has begin(seat), so each seat needs a copy of it, and copying raised {cause_of(error)}"
            raise AgentError(f"agent {self.name}: {problem}. Name a factory that makes a new object") from error
        player._call("reseed", seed)
        return player

    def begin(self, seat: int) -> None:
        self._call("begin", seat)

    def observe(self, event: Event) -> None:
        self._call("observe", event)

    def end(self, won: bool) -> None:
        self._call("end", won)

    def _call(self, name: str, argument: Any) -> None:
        """Call a method that the object may lack."""
        method = getattr(self.obj, name, None)
        if callable(method):
            with importing_from(self._folder):
                try:
                    method(argument)
                except FAILURES as error:
                    raise AgentError(f"agent {self.name}: {name} raised {cause_of(error)}") from error

    def choose(self, observations: Array, masks: Array, history: Array | None = None) -> Array:
        seen = {"observation": observations, "action_mask": masks}
        if self.history_turns:
            history = self._histories if history is None else history
            seen["history"] = checked_history(self.rules, history, len(masks), self.history_turns)
        actions = np.full(len(masks), -1)
        rows = np.flatnonzero(masks.any(axis=1))
        with importing_from(self._folder):
            if self.one_by_one:
                actions[rows] = [self._ask(seen, row) for row in rows.tolist()]
            elif len(rows):
                actions[rows] = self._ask_together(seen, rows)
        return actions

    def _ask(self, seen: dict[str, Array], row: int) -> int:
        try:
            answer = self.obj.act({key: array[row].copy() for key, array in seen.items()})
        except FAILURES as error:
            raise AgentError(f"agent {self.name} raised {cause_of(error)}", row) from error
        return self._legal(answer, seen["action_mask"], row)

    def _call_batch(self, seen: dict[str, Array], rows: Array) -> Any:
        own = {key: array[rows] for key, array in seen.items()}
        return self.obj.act_batch(own.pop("observation"), own.pop("action_mask"), **own)

    def _ask_together(self, seen: dict[str, Array], rows: Array) -> Any:
        masks = seen["action_mask"]
        try:
            answers = self._call_batch(seen, rows)
            actions = np.asarray(answers)
        except FAILURES as error:
            raise AgentError(f"agent {self.name} raised {cause_of(error)}", self._failing_row(seen, rows)) from error
        if actions.shape != rows.shape:
            problem = f"must return one action for each of {len(rows)} observations, got {show(answers)}"
            raise AgentError(f"agent {self.name}: act_batch {problem}", int(rows[0]))
        if actions.dtype.kind in "iu" and 0 <= actions.min() <= actions.max() < masks.shape[1]:
            if masks[rows, actions].all():
                return actions
        return [self._legal(answer, masks, row) for answer, row in zip(answers, rows.tolist(), strict=True)]

    def _failing_row(self, seen: dict[str, Array], rows: Array) -> int:
        """Halve a batch on which `act_batch` raised, down to an observation that makes it raise."""
        while len(rows) > 1:
            first, second = np.array_split(rows, 2)
            try:
                self._call_batch(seen, first)
            except FAILURES:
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


def load_user(spelling: str, rules: Rules, seed: int = 0) -> Agent:
    """Call the factory that `package.module:factory` names with the rules, and with `seed` if it takes one."""
    folder = os.getcwd()
    try:
        with importing_from(folder):
            factory = find_code(spelling, "agent", "factory")
            obj = _call_factory(spelling, factory, rules, seed)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"Stopped while loading agent {spelling}.")
        raise
    agent = UserAgent(obj, spelling, rules)
    agent._folder = folder
    agent._factory = factory
    return agent


def _call_factory(spelling: str, factory: Callable[..., Any], rules: Rules, seed: int) -> Any:
    try:
        return factory(rules, seed=seed) if _takes_seed(factory) else factory(rules)
    except FAILURES as error:
        name = spelling.rpartition(":")[2].strip()
        raise InputError(f"agent {spelling}: calling {name}(rules) raised {cause_of(error)}") from error


def _takes_seed(factory: Callable[..., Any]) -> bool:
    try:
        return "seed" in inspect.signature(factory).parameters
    except (TypeError, ValueError):  # some compiled callables have no signature
        return False
