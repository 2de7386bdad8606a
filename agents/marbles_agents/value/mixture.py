"""The rules that a master was trained under: one set, with some options varied from game to game."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.rules import OPTION_NAMES
from marbles_envs.util import typed
from marbles_envs.util.errors import blame

MAX_VALUES = 32  # of one option
MOST_STRANGE = 8  # options and cards of another game that a master may never have met
MOST_CHANGED = 6  # options and cards of a household that `house_rules` has prepared a master for
_TRIES = 200
_TABLE = ("players", "teams")
Vary: TypeAlias = dict[str, list[Any]]  # for each option, its values; one that stands twice is drawn twice as often


def read_vary(rules: Rules, vary: object) -> Vary:
    """`vary` with its options and values respelt as `Rules.options` has them. A single value needs no list."""
    given = {
        name: typed.listed(values if isinstance(values, list | tuple) else [values], name, MAX_VALUES)
        for name, values in typed.keyed(vary, "option", OPTION_NAMES).items()
    }
    if empty := [name for name, values in given.items() if not values]:
        raise InputError(f"{empty[0]} has no values. Give it some, or leave it out")
    return {name: [_respelt(rules, given, name, value) for value in values] for name, values in given.items()}


def _option(rules: Rules, name: str) -> Any:
    """As plain JSON, whichever way `Rules.options` spells the pack."""
    return rules.options().get(name, getattr(rules, name))


def _respelt(rules: Rules, vary: Vary, name: str, value: object) -> Any:
    """Refuses a value that goes with none of the others."""
    random = np.random.default_rng(0)
    for _ in range(_TRIES):
        with suppress(InputError):
            return _option(load_rules(rules.spelling(), **drawn_from(vary, random) | {name: value}), name)
    with blame(name):
        return _option(load_rules(rules.spelling(), **{name: value}), name)


def drawn_from(vary: Mapping[str, list[Any]], random: np.random.Generator) -> dict[str, Any]:
    return {name: values[random.integers(len(values))] for name, values in vary.items()}


@dataclass(frozen=True)
class Mixture:
    rules: Rules
    vary: Mapping[str, list[Any]] = field(default_factory=dict)
    any_rules: bool = False  # it learned under households' rules of every kind
    house_rules: bool = False  # and under households' changes to `rules`, at any table unless `vary` names some

    def as_json(self) -> dict[str, Any]:
        """Its keys in a file's metadata, which `read_mixture` reads."""
        return vars(self) | {"rules": self.rules.options(), "vary": dict(self.vary)}

    def draw(self, count: int, random: np.random.Generator) -> list[Rules]:
        """Up to `count` sets of rules, with each option drawn by itself. Those that cannot be played are left out."""
        drawn: list[Rules] = []
        for _ in range(_TRIES * count if self.vary else 0):
            with suppress(InputError):
                drawn.append(load_rules(self.rules.spelling(), **drawn_from(self.vary, random)))
            if len(drawn) == count:
                break
        return drawn

    def fits(self, rules: Rules) -> bool:
        """Whether it has met these numbers of players and teams, and this game or one much like it."""
        if self.any_rules:
            return True
        table = [name for name in _TABLE if name in self.vary or not self.house_rules]
        met = all(getattr(rules, name) in (getattr(self.rules, name), *self.vary.get(name, ())) for name in table)
        return met and (rules.game == self.rules.game or len(self.strange_options(rules)) <= MOST_STRANGE)

    def strange_options(self, rules: Rules) -> list[str]:
        """The options and cards of these rules that it has never met. The length of a game is no matter to a player."""
        if self.any_rules:
            return []
        usual = self.rules
        with suppress(InputError):
            usual = load_rules(usual.spelling(), players=rules.players, teams=rules.teams)
        strange = []
        for name in OPTION_NAMES:
            if name not in ("max_turns", "cards", "decks", *_TABLE) and getattr(rules, name) != getattr(usual, name):
                by_decks = name in ("copies", "jokers") and rules.decks in self.vary.get("decks", ())
                strange += [] if by_decks or _option(rules, name) in self.vary.get(name, ()) else [name]
        met = [usual.options()["cards"], *self.vary.get("cards", ())]
        cards = rules.options()["cards"].items()
        strange += [f"card {name}" for name, powers in cards if all(powers != own[name] for own in met)]
        return [] if self.house_rules and len(strange) <= MOST_CHANGED else strange


def read_mixture(about: Mapping[str, Any]) -> Mixture:
    """From a file's metadata, which may be damaged."""
    rules = load_rules(about["rules"])
    with blame("vary"):
        vary = read_vary(rules, about.get("vary", {}))
    flags = {name: typed.flag(about.get(name, False), name) for name in ("any_rules", "house_rules")}
    return Mixture(rules, vary, **flags)
