"""Positions: a game as plain JSON types, and back. Here the names are read and written, and kernels do the rest."""

import functools
from array import array
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from ..engine.structs import GAME, MAX_CARDS, MAX_HAND, MAX_MARBLES, NONE, Array
from ..engine.tables import tables_for
from ..games import Games, take_structs
from ..rules import MAX_TURNS, Rules, load_rules
from ..rules.cards import CARDS, read_card
from ..util import typed
from ..util.errors import InputError, blame, show
from .given import FLAGS, FORMAT_VERSION, GIVEN, KEYS, NOT_PICKED, NUMBERS, READING, SEAT_SETS, UNKNOWN, Given, offsets
from .holes import hole_name, read_hole, read_marbles, read_seats, seats_in
from .reading import check_position, deal_position
from .refusals import refusal
from .writing import write_given

_CARD_NUMBERS = {name: card for card, name in enumerate(CARDS)}
_PICKS = (*CARDS, True, None)  # the cards, UNKNOWN and NOT_PICKED
Words: TypeAlias = "array[int]"  # a GIVEN, whose fields are all of 32 bits
_LEFT_OUT = array("i", [NONE] * (GIVEN.itemsize // 4))
_AT = {name: offset // 4 for name, offset in offsets(GIVEN).items()}


def write_position(games: Games, index: int = 0, *, seat: int | None = None) -> dict[str, Any]:
    """One game's position as plain JSON types. It does not hold the shuffles to come.

    It has the hidden cards too, unless `seat` is given. Then it has only what that seat knows.
    """
    rules, given = games.rules, np.empty(1, GIVEN)
    with games.lock:
        state = take_structs(games.state, [index])
    write_given(games.tables, state, NONE if seat is None else typed.whole(seat, "seat", 0, rules.players - 1), given)
    keys = as_keys(rules, given[0]) | {"format_version": FORMAT_VERSION, "rules": rules.spelling()}
    return {key: keys[key] for key in KEYS if key in keys}


def as_keys(rules: Rules, given: Given) -> dict[str, Any]:
    """The inverse of `in_numbers`."""
    keys: dict[str, Any] = {}
    for names, written in ((NUMBERS, int), (FLAGS, bool), (SEAT_SETS, seats_in)):
        keys |= {key: written(given[key]) for key in names if given[key] != NONE}
    marbles = given["marbles"][: rules.players, : rules.marbles].tolist()
    keys["marbles"] = [[hole_name(rules, hole) for hole in own] for own in marbles]
    keys["hands"] = [None if size == NONE else size for size in given["hand_sizes"][: rules.players].tolist()]
    for seat in seats_in(given["named"]):
        keys["hands"][seat] = _card_names(given["hands"][seat, : keys["hands"][seat]])
    for pile in ("stock", "played"):
        if given[f"{pile}_size"] != NONE:
            keys[pile] = _card_names(given[pile][: given[f"{pile}_size"]])
    if given["gave"][0] != NONE:
        keys["gave"] = [_PICKS[pick] for pick in given["gave"][: rules.players]]
    if given["steps_left"] != NONE:
        hole = given["barred_hole"]
        keys["seven"] = {
            "steps_left": int(given["steps_left"]),
            "barred": None if hole == NONE else [int(given["barred_seat"]), hole_name(rules, hole)],
            "centre_locked": bool(given["centre_locked"]),
        }
    return keys


def _card_names(cards: Array) -> list[str]:
    return [CARDS[card] for card in cards.tolist()]


def read_position(position: object, rules: Rules | None = None, seed: int = 0) -> Games:
    """One game in this position, with what is left out filled in from `seed`. `rules`, if given, must be its own.

    Even the mover's hand may be dealt. To answer with a move, use `marbles_envs.view.read_view`, which refuses that.
    """
    rules, keys = read_keys(position, rules)
    tables, state, readings = tables_for(rules), np.empty(1, GAME), np.empty(1, READING)
    if not check_position(tables, in_numbers(rules, keys), state, readings):
        raise refusal(rules, readings[0])
    np.random.default_rng(seed).shuffle(readings["rest"][0, : readings["rest_size"][0]])
    deal_position(tables, readings, np.uint64(seed), state)
    return Games.of(rules, state)


def given_keys(position: object) -> dict[str, Any]:
    """The keys that a typed position has, as KEYS spells them. One that is null is left out."""
    if not isinstance(position, Mapping):
        raise InputError(
            f'a position is an object with "rules", "to_move", "marbles" and "hands", got {show(position)}'
        )
    return typed.given_keys(position, KEYS)


def read_keys(position: object, rules: Rules | None = None) -> tuple[Rules, dict[str, Any]]:
    """The rules of a typed position, and its `given_keys`, of which none that is needed is missing."""
    keys = given_keys(position)
    typed.format_version(keys.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
    for key in ("rules", "to_move", "marbles", "hands")[bool(rules) :]:
        if key not in keys:
            raise InputError(f'"{key}" is missing')
    if rules is None and isinstance(keys["rules"], Rules):
        return keys["rules"], keys
    with blame("rules"):
        own = load_rules(keys["rules"]) if "rules" in keys or rules is None else rules
        if rules not in (None, own):
            raise InputError(f"the position is for {own}, and the game is {rules}")
    return own, keys


def in_numbers(rules: Rules, keys: dict[str, Any]) -> Array:
    """GIVEN[1], from what `read_keys` gave. It is written as words, since numpy's fields take far longer."""
    words = _LEFT_OUT[:]
    largest = rules.players - 1, rules.players - 1, MAX_TURNS, max(len(rules.deals) - 1, 0)
    for key, most in zip(NUMBERS, largest, strict=True):
        if key in keys:
            words[_AT[key]] = typed.whole(keys[key], key, 0, most)
    for key in FLAGS:
        if key in keys:
            words[_AT[key]] = typed.flag(keys[key], key)
    try:
        for key in SEAT_SETS:
            if key in keys:
                words[_AT[key]] = read_seats(rules, keys[key])
        for key, read in _READERS.items():
            if key in keys:
                read(rules, keys[key], words)
    except InputError as error:  # as `blame` would, at less cost to a sound position
        raise InputError(f"{key}: {error}") from None
    return np.frombuffer(words, GIVEN)


def _put(words: Words, at: int, numbers: list[int]) -> None:
    words[at : at + len(numbers)] = array("i", numbers)


def _read_marbles(rules: Rules, marbles: object, words: Words) -> None:
    holes = read_marbles(rules, marbles)
    for seat in range(rules.players):
        _put(words, _AT["marbles"] + seat * MAX_MARBLES, holes[seat * rules.marbles : (seat + 1) * rules.marbles])


def _cards(names: object, most: int) -> list[int]:
    listed = typed.listed(names, "it", most)
    try:
        return [_CARD_NUMBERS[name] for name in listed]
    except (KeyError, TypeError):  # not as a program writes them
        return list(map(read_card, listed))


def _by_seat(rules: Rules, value: object) -> list[Any]:
    entries = typed.listed(value, "it", rules.players)
    if len(entries) != rules.players:
        raise InputError(f"there must be an entry for each of {rules.players} seats, and there are {len(entries)}")
    return entries


def _read_hands(rules: Rules, hands: object, words: Words) -> None:
    words[_AT["named"]] = 0
    for seat, entry in enumerate(_by_seat(rules, hands)):
        try:
            if isinstance(entry, list | tuple | np.ndarray):
                _put(words, _AT["hands"] + seat * MAX_HAND, _cards(entry, MAX_HAND))
                words[_AT["hand_sizes"] + seat] = len(entry)
                words[_AT["named"]] |= 1 << seat
            elif entry is not None:
                words[_AT["hand_sizes"] + seat] = typed.whole(entry, "a hand that is not a list of cards", 0, MAX_HAND)
        except InputError as error:
            raise InputError(f"seat {seat}: {error}") from None


def _read_pile(pile: str, rules: Rules, names: object, words: Words) -> None:
    cards = _cards(names, MAX_CARDS)
    _put(words, _AT[pile], cards)
    words[_AT[f"{pile}_size"]] = len(cards)


def _read_pick(pick: object) -> int:
    return (UNKNOWN if pick else NOT_PICKED) if isinstance(pick, bool | None) else _cards([pick], 1)[0]


def _read_picks(rules: Rules, picks: object, words: Words) -> None:
    _put(words, _AT["gave"], list(map(_read_pick, _by_seat(rules, picks))))


def _read_seven(rules: Rules, seven: object, words: Words) -> None:
    keys = typed.given_keys(seven, ("steps_left", "barred", "centre_locked"))
    words[_AT["steps_left"]] = typed.whole(keys.get("steps_left"), "steps_left", 1, 6)
    words[_AT["centre_locked"]] = typed.flag(keys.get("centre_locked", False), "centre_locked")
    if "barred" in keys:
        with blame("barred"):
            seat, name = [*typed.listed(keys["barred"], "[seat, hole]", 2), None, None][:2]
            words[_AT["barred_seat"]] = colour = typed.whole(seat, "its seat", 0, rules.players - 1)
            words[_AT["barred_hole"]] = read_hole(rules, colour, name)


_READERS: dict[str, Callable[[Rules, object, Words], None]] = {
    "marbles": _read_marbles,
    "hands": _read_hands,
    "stock": functools.partial(_read_pile, "stock"),
    "played": functools.partial(_read_pile, "played"),
    "gave": _read_picks,
    "seven": _read_seven,
}
