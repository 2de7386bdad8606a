"""A habit's file. It is data, and nothing in it is ever run."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from marbles_envs import CARDS, InputError, Rules
from marbles_envs.engine.structs import MAX_HAND, MAX_MARBLES
from marbles_envs.rules.cards import read_card
from marbles_envs.rules.powers import Power, read_power
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show
from marbles_envs.util.parsing import read_text, read_toml

from .keeping import Clause, Habit
from .moves import KINDS, MARBLES, PLACES, VICTIMS

FORMAT_VERSION = 1
MAX_CLAUSES, MAX_VALUES, MAX_NAME = 32, 64, 200
_STANCES = ("prefer", "avoid")
_HEADER = re.compile(r"""^\s*\[+\s*["']?(prefer|avoid)["']?\s*\]""", re.MULTILINE | re.IGNORECASE)


def _read_power(value: object) -> Power:
    try:
        return typed.word_among(value, KINDS) or read_power(value)
    except InputError as error:
        raise InputError(f"{error}. A habit may also name a kind of move: {', '.join(KINDS)}") from None


def _read_marble(value: object) -> str:
    with suppress(InputError):
        typed.word(value, "marble", ("partner", "partners", "partner\N{RIGHT SINGLE QUOTATION MARK}s"))
        return "partner's"
    return typed.word(value, "marble", MARBLES)


_ABOUT: dict[str, Callable[[Any], object]] = {
    "card": read_card,
    "power": _read_power,
    "from": partial(typed.word, what="place", choices=PLACES),
    "to": partial(typed.word, what="place", choices=PLACES),
    "marble": _read_marble,
    "knocks": partial(typed.word, what="player", choices=VICTIMS),
    "bumps": partial(typed.flag, what="it"),
}
_WHEN: dict[str, Callable[[Any], object]] = {
    "cards_held": partial(typed.whole, what="it", low=1, high=MAX_HAND),
    "in_base": partial(typed.whole, what="it", low=0, high=MAX_MARBLES),
    "at_home": partial(typed.whole, what="it", low=0, high=MAX_MARBLES),
}


def _conditions(given: Mapping[str, Any], readers: Mapping[str, Callable[[Any], object]]) -> dict[str, tuple[Any, ...]]:
    conditions = {}
    for key, values in typed.keyed(given, "key", readers).items():
        with blame(key):
            listed = typed.listed(values if isinstance(values, list) else [values], "its list", MAX_VALUES)
            if not listed:
                raise InputError("its list is empty. Give it a value, or leave it out")
            conditions[key] = tuple(dict.fromkeys(map(readers[key], listed)))
    return conditions


def _read_clause(stance: str, table: object, rules: Rules) -> Clause:
    given = typed.keyed(table, "key", (*_ABOUT, "when", *_WHEN))
    if misplaced := [key for key in given if key in _WHEN]:
        raise InputError(f"{misplaced[0]} belongs in a table of its own. Put [{stance}.when] on a line above it")
    with blame("when"):
        when = _conditions(given.pop("when", {}), _WHEN)
    about = _conditions(given, _ABOUT)
    if not about:
        raise InputError(f"it names no move. Give it at least one of: {', '.join(_ABOUT)}")
    if "card" in about and not any(rules.pack[card] for card in about["card"]):
        raise InputError(
            f"card: the pack of {rules} has no {CARDS[about['card'][0]]}. Name another card, or other rules"
        )
    return Clause(stance == "prefer", about, when)


def _in_order(tables: dict[str, list[Any]], path: str | os.PathLike[str]) -> list[str]:
    """The stance of each table. TOML gathers the tables of one name, so only the text tells how two names alternate."""
    gathered = [stance for stance, own in tables.items() for _ in own]
    written = [header.lower() for header in _HEADER.findall(read_text(path, errors="replace"))]
    return written if sorted(written) == sorted(gathered) else gathered


def read_habit(path: str | os.PathLike[str], rules: Rules) -> Habit:
    """The habit in a TOML file. Raises InputError for an unknown key or value, or a card that the rules lack."""
    table = read_toml(path)
    with blame(path):
        if "when" in map(typed.plain, table):
            raise InputError("[when] must say which table it belongs to. Write [prefer.when] or [avoid.when]")
        given = typed.keyed(table, "key", ("name", *_STANCES, "format_version"))
        typed.format_version(given.pop("format_version", FORMAT_VERSION), FORMAT_VERSION)
        name = given.pop("name", "")
        if not isinstance(name, str) or len(name) > MAX_NAME:
            raise InputError(f"name must be text in quotes, of at most {MAX_NAME} characters, got {show(name)}")
        tables = {stance: own if isinstance(own, list) else [own] for stance, own in given.items()}
        stances = typed.listed(_in_order(tables, path), "the list of [prefer] and [avoid] tables", MAX_CLAUSES)
        if not stances:
            raise InputError('it has no habit. Write [prefer] or [avoid], and below it a line such as card = "4"')
        clauses = []
        for place, stance in enumerate(stances):
            number = stances[:place].count(stance)
            with blame(stance if len(tables[stance]) == 1 else f"{stance} number {number + 1}"):
                clauses.append(_read_clause(stance, tables[stance][number], rules))
    return Habit(" ".join(name.split()) or Path(path).stem, tuple(clauses))
