"""The rules that a master was trained under: one set, with some options varied from game to game."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.util import typed
from marbles_envs.util.errors import blame

MAX_VALUES = 32  # of one option
_TRIES = 200
_TABLE = ("players", "teams")
Vary: TypeAlias = dict[str, list[Any]]  # for each option, its values; one that stands twice is drawn twice as often


def read_vary(rules: Rules, vary: object) -> Vary:
    """`vary` with its options and values respelt as `Rules.options` has them. A single value needs no list."""
    options = [name for name in rules.options() if name != "preset"]
    given = {
        name: typed.listed(values if isinstance(values, list | tuple) else [values], name, MAX_VALUES)
        for name, values in typed.keyed(vary, "option", options).items()
    }
    if empty := [name for name, values in given.items() if not values]:
        raise InputError(f"{empty[0]} has no values. Give it some, or leave it out")
    return {name: [_respelt(rules, given, name, value) for value in values] for name, values in given.items()}


def _respelt(rules: Rules, vary: Vary, name: str, value: object) -> Any:
    """Refuses a value that goes with none of the others."""
    random = np.random.default_rng(0)
    for _ in range(_TRIES):
        with suppress(InputError):
            return load_rules(rules, **_drawn(vary, random) | {name: value}).options()[name]
    with blame(name):
        return load_rules(rules, **{name: value}).options()[name]


def _drawn(vary: Vary, random: np.random.Generator) -> dict[str, Any]:
    return {name: values[random.integers(len(values))] for name, values in vary.items()}


@dataclass(frozen=True)
class Mixture:
    rules: Rules
    vary: Mapping[str, list[Any]] = field(default_factory=dict)

    def draw(self, count: int, random: np.random.Generator) -> list[Rules]:
        """Up to `count` sets of rules, with each option drawn by itself. Those that cannot be played are left out."""
        drawn: list[Rules] = []
        for _ in range(_TRIES * count if self.vary else 0):
            with suppress(InputError):
                drawn.append(load_rules(self.rules, **_drawn(dict(self.vary), random)))
            if len(drawn) == count:
                break
        return drawn

    def _has(self, name: str, value: object) -> bool:
        return value == self.rules.options()[name] or value in self.vary.get(name, ())

    def fits(self, rules: Rules) -> bool:
        """Whether it has met this game, and these numbers of players and teams."""
        options = rules.options()
        return all(self._has(name, options[name]) for name in ("preset", *_TABLE))

    def strange_options(self, rules: Rules) -> list[str]:
        """Those of fitting rules that it has never met. The length of a game is no matter to a player."""
        usual = load_rules(self.rules, **{name: getattr(rules, name) for name in _TABLE}).options()
        changed = {name: value for name, value in rules.options().items() if value != usual[name]}
        return [name for name, value in changed.items() if name != "max_turns" and not self._has(name, value)]
