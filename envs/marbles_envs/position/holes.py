"""Holes as people name them: a track number, "base", "centre" or "home1"."""

import functools
import itertools
import re
from typing import Any, TypeAlias, cast

import numpy as np

from ..engine.structs import BASE, CENTRE, HOLES, MAX_PLAYERS, Array
from ..engine.tables import tables_for
from ..rules import Rules
from ..util import typed
from ..util.errors import InputError, blame, unknown

HoleName: TypeAlias = int | str
_NAME_TYPES = {int, str}


def hole_name(rules: Rules, hole: int) -> HoleName:
    if hole < rules.track:
        return int(hole)
    if hole in (BASE, CENTRE):
        return "base" if hole == BASE else "centre"
    return f"home{(hole - rules.track) % rules.marbles + 1}"


def read_hole(rules: Rules, colour: int, value: object) -> int:
    names = _named_holes(rules.track + colour * rules.marbles, rules.marbles)
    if isinstance(value, str) and value in names and value != "centre":  # as a program writes it, which must be quick
        return names[value]
    if not isinstance(value, str) or re.fullmatch(r"[\s\d.+-]+", value):
        return typed.whole(value, "a track hole", 0, rules.track - 1)
    text = re.sub(r"[\s_-]", "", typed.plain(value)).replace("center", "centre")
    if text == "centre" and not rules.centre:
        raise InputError("this board has no centre")
    if text not in names and re.fullmatch(r"home\d+", text):
        raise InputError(f"a home ends at home{rules.marbles}, so {text[:20]} is off the board")
    if text not in names:
        raise unknown("hole", value, names)
    return names[text]


@functools.cache
def _named_holes(first_home: int, marbles: int) -> dict[str, int]:
    return {"base": BASE, "centre": CENTRE} | {f"home{n + 1}": first_home + n for n in range(marbles)}


def read_marbles(rules: Rules, marbles: Any) -> list[int]:
    """The holes of all marbles, colour by colour."""
    shape, holes = _marbles_form(rules)
    if type(marbles) is list and [type(own) is list and len(own) for own in marbles[: MAX_PLAYERS + 1]] == shape:
        names = list(itertools.chain(*marbles))  # as a program writes them, which must be quick
        if _NAME_TYPES.issuperset(map(type, names)) and None not in (found := list(map(dict.get, holes, names))):
            return cast(list[int], found)
    colours = typed.listed(marbles, "it", rules.players)
    if len(colours) != rules.players:
        raise InputError(f"there must be a list for each of {rules.players} seats, and there are {len(colours)}")
    return [hole for colour, own in enumerate(colours) for hole in _read_loosely(rules, colour, own)]


@functools.lru_cache(maxsize=256)
def _marbles_form(rules: Rules) -> tuple[list[int], list[dict[HoleName, int]]]:
    return [rules.marbles] * rules.players, [holes for holes in holes_by_name(rules) for _ in range(rules.marbles)]


@functools.lru_cache(maxsize=256)
def hole_names(rules: Rules) -> tuple[HoleName, ...]:
    """`hole_name` of every number that a hole can have."""
    return tuple(hole_name(rules, hole) for hole in range(HOLES))


def _read_loosely(rules: Rules, colour: int, names: object) -> list[int]:
    with blame(f"seat {colour}"):
        holes = [read_hole(rules, colour, name) for name in typed.listed(names, "it", rules.marbles)]
        if len(holes) != rules.marbles:
            raise InputError(f"there must be {rules.marbles} marbles, and there are {len(holes)}")
    return holes


@functools.lru_cache(maxsize=256)
def holes_by_name(rules: Rules) -> list[dict[HoleName, int]]:
    """For each colour, the holes that its marbles can be in."""
    spots = rules.track + rules.marbles + 1 + rules.centre
    ways = tables_for(rules)["hole_of"][0, : rules.players, :spots].tolist()
    return [{hole_name(rules, hole): hole for hole in way} for way in ways]


def read_seats(rules: Rules, seats: object) -> int:
    """A list of seats as a set, with one bit for each."""
    listed = typed.listed(seats, "it", rules.players)
    return sum({1 << typed.whole(seat, "each seat", 0, rules.players - 1) for seat in listed})


def seats_in(bits: int) -> list[int]:
    return [seat for seat in range(MAX_PLAYERS) if int(bits) >> seat & 1]


def marble_names(rules: Rules, boards: Array) -> list[Any]:
    """Each colour's marbles on a BOARD struct, in the order of an observation. For an array, a list of those."""
    spots = boards["spots"][..., : rules.players, : rules.marbles]
    return _spot_names(rules)[np.arange(rules.players)[:, None], spots].tolist()


def fresh_seats(board: Any) -> list[int]:
    """Those whose marble on its start is fresh, on a BOARD struct."""
    return seats_in(board["fresh"])


@functools.lru_cache(maxsize=256)
def _spot_names(rules: Rules) -> Array:
    holes = tables_for(rules)["hole_of"][0, : rules.players].tolist()
    return np.array([[hole_name(rules, hole) for hole in row] for row in holes], object)
