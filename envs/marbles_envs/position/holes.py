"""Holes as people name them: a track number, "base", "centre" or "home1"."""

import re
from typing import TypeAlias

from ..engine.structs import BASE, CENTRE, Array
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
    if not isinstance(value, str) or re.fullmatch(r"[\s\d.+-]+", value):
        return typed.whole(value, "a track hole", 0, rules.track - 1)
    homes = {f"home{n + 1}": rules.track + colour * rules.marbles + n for n in range(rules.marbles)}
    text = re.sub(r"[\s_-]", "", typed.plain(value)).replace("center", "centre")
    if text == "centre" and not rules.centre:
        raise InputError("this board has no centre")
    if text not in homes and re.fullmatch(r"home\d+", text):
        raise InputError(f"a home ends at home{rules.marbles}, so {text[:20]} is off the board")
    names = {"base": BASE, "centre": CENTRE} | homes
    if text not in names:
        raise unknown("hole", value, names)
    return names[text]


def marble_names(rules: Rules, board: Array) -> list[list[HoleName]]:
    """Each colour's marbles on one BOARD struct, in the order of an observation."""
    hole_of = tables_for(rules)[0]["hole_of"]
    spots = board["spots"][: rules.players, : rules.marbles]
    return [[hole_name(rules, hole) for hole in hole_of[colour, row].tolist()] for colour, row in enumerate(spots)]
