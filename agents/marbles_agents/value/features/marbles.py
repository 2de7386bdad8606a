"""Where each marble is. Its *way* is how far it is from home: exact when near, and coarser beyond."""

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler import inline
from marbles_envs.engine.structs import MAX_MARBLES, MAX_PLAYERS, SPOTS, Array, Tables

from .group import KINS, LONGEST_SECTION, ROLES, Group, Inputs, put, put_if
from .perspective import Perspective
from .turns import put_turns

_EXACT, _COARSE = 32, 4
_TRACK_WAYS = _EXACT + (MAX_PLAYERS * LONGEST_SECTION - _EXACT) // _COARSE
WAYS = _TRACK_WAYS + MAX_MARBLES + 2  # then the home from its far end, the centre and the base

WAY = Group("way", ROLES, WAYS)
PLACE = Group("place", KINS, KINS, LONGEST_SECTION)  # a marble, whose section it is in, and where in it
_way, _place = WAY.index, PLACE.index
LOOKUPS = {"way_of": ("i1", (SPOTS,)), "host": ("i1", (MAX_PLAYERS, SPOTS)), "offset": ("i1", (SPOTS,))}


def prepare(rules: Rules, inputs: Inputs) -> None:
    track, last = np.arange(1, rules.track + 1), rules.track + rules.marbles
    to_go = rules.track - track
    inputs["way_of"][track] = np.where(to_go < _EXACT, to_go, _EXACT + (to_go - _EXACT) // _COARSE)
    inputs["way_of"][rules.track + 1 : last + 1] = _TRACK_WAYS + np.arange(rules.marbles)[::-1]
    inputs["way_of"][[last + 1, 0]] = WAYS - 2, WAYS - 1
    sections, inputs["offset"][track] = np.divmod(track - 1, rules.section)
    for place in range(rules.players):
        inputs["host"][place, track] = inputs["kin"][(place + sections) % rules.players]


@inline
def put_marble(
    tables: Tables, inputs: Inputs, view: Perspective, colour: int, hole: int, active: Array, count: int
) -> int:
    """For a marble that is not in base."""
    place, spot = view.place[colour], tables.spot_of[colour, hole]
    count = put(active, count, _way(inputs, inputs.role[place], inputs.way_of[spot]))
    row = _place(inputs, view.kin[colour], inputs.host[place, spot], inputs.offset[spot])
    count = put_if(active, count, row, hole < tables.track)
    return put_turns(inputs, place, spot, active, count)
