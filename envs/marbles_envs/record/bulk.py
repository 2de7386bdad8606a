"""The records of many games at once: the lines that `Record.line` would give, with no object for any turn."""

import functools
import itertools
import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..engine.structs import Array
from ..events import take_steps
from ..games import Games
from ..position.effects import Effect, card_name, turn_words
from ..rules import Rules
from .json_form import heading_json, result_json, turn_json

_REMEMBERED = 2**16  # effects whose words are kept


class _Parts(NamedTuple):
    """A row for each action, game after game."""

    seats: Array
    kinds: Array
    cards: Array
    actions: Array
    effects: Array
    ends_turn: Array


def record_lines(rules: Rules, seeds: Array, agents: Sequence[Sequence[str]], rows: Array, choices: Array) -> list[str]:
    """A line for each game that was played from `seeds` to its end. `agents` has each game's names.

    `choices` are the actions taken wherever more than one was legal, in order, and `rows` the game of each.
    """
    games = Games.new(rules, seeds)
    parts = _replay(games, rows, choices)
    part_bounds = np.append(0, np.flatnonzero(parts.ends_turn) + 1)  # where each turn begins, and the last ends
    firsts, lengths = part_bounds[:-1], np.diff(part_bounds)
    openings = (column[firsts].tolist() for column in (parts.seats, parts.kinds, parts.cards))
    forms = list(map(_turn_form, *openings, lengths.tolist()))
    values = _form_values(rules, parts, firsts, lengths)
    turn_bounds = np.append(0, np.cumsum(games.state["turn"])).tolist()
    lines = []
    for game, (start, end) in enumerate(itertools.pairwise(turn_bounds)):
        data = heading_json(rules, int(seeds[game]), agents[game])
        data |= {"result": result_json(games, game, end - start), "turns": []}
        turns = ", ".join(forms[start:end]) % tuple(values[2 * part_bounds[start] : 2 * part_bounds[end]])
        lines.append(f"{json.dumps(data).removesuffix(']}')}{turns}]}}\n")
    return lines


def _replay(games: Games, chosen_in: Array, choices: Array) -> _Parts:
    """Play the games side by side, an action at a time."""
    order = np.argsort(chosen_in, kind="stable")
    choices = np.append(choices[order], 0)  # a game that has only forced moves left looks one past its own
    next_choice = np.searchsorted(chosen_in[order], games.everyone)
    counts, first_actions = games.legal["count"], games.legal["items"]["action"][:, 0]
    owners, parts = [], []
    while len(rows := np.flatnonzero(counts)):
        free = counts[rows] > 1
        actions = np.where(free, choices[next_choice[rows]], first_actions[rows])
        next_choice[rows] += free
        steps = take_steps(games, rows, actions)
        moves, effects = steps.moves, steps.effects(games.tables)
        owners.append(rows)
        parts.append(_Parts(steps.notes["seat"], moves["kind"], moves["card"], actions, effects, steps.ends_turn))
    order = np.argsort(np.concatenate(owners), kind="stable")
    return _Parts(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))


@functools.cache
def _turn_form(seat: int, kind: int, card: int, parts: int) -> str:
    """A turn's JSON, for `%` to fill in with each part's action and then each part's words, which need no escaping."""
    text = turn_words(kind, card, ["%s"] * parts)
    blanks: list[Any] = ["%d"] * parts
    form = json.dumps(turn_json(seat, card_name(card), blanks, text)).replace('"%d"', "%d")
    return form if "%s" in text else form + "%.0s"  # a fold, a discard or a gift drops its part's words


def _form_values(rules: Rules, parts: _Parts, firsts: Array, lengths: Array) -> list[Any]:
    """What fills in the forms of all the turns, in order."""
    values = np.empty(2 * len(parts.actions), object)
    places = np.arange(len(parts.actions)) + firsts.repeat(lengths)
    values[places] = parts.actions
    values[places + lengths.repeat(lengths)] = np.fromiter(map(_wording(rules), parts.effects.tolist()), object)
    return values.tolist()


@functools.lru_cache(maxsize=1)
def _wording(rules: Rules) -> Callable[[bytes], str]:
    """Most effects have come up before, in some game."""
    return functools.lru_cache(maxsize=_REMEMBERED)(lambda effect: Effect.of(effect).words(rules))
