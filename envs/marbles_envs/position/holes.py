"""Holes as people name them: a track number, "base", "centre" or "home1"."""

import functools
import re
from typing import Any, TypeAlias

import numpy as np

from ..engine.structs import BASE, CENTRE, MAX_PLAYERS, Array
from ..engine.tables import tables_for
from ..rules import Rules
from ..util import typed
from ..util.errors import InputError, unknown

HoleName: TypeAlias = int | str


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


def marble_names(rules: Rules, boards: Array) -> list[Any]:
    """Each colour's marbles on a BOARD struct, in the order of an observation. For an array, a list of those."""
    spots = boards["spots"][..., : rules.players, : rules.marbles]
    return _spot_names(rules)[np.arange(rules.players)[:, None], spots].tolist()


def fresh_seats(board: Any) -> list[int]:
    """Those whose marble on its start is fresh, on a BOARD struct."""
    return [seat for seat in range(MAX_PLAYERS) if int(board["fresh"]) >> seat & 1]


@functools.lru_cache(maxsize=256)
def _spot_names(rules: Rules) -> Array:
    holes = tables_for(rules)["hole_of"][0, : rules.players].tolist()
    return np.array([[hole_name(rules, hole) for hole in row] for row in holes], object)
