"""The marbles that a swap, a leap or a seven in hand could get at."""

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler import inline
from marbles_envs.engine.bits import lowest_bit, without_lowest
from marbles_envs.engine.structs import BASE, SPOTS, Array, Board, Tables

from .group import HALF_STAGES, KINS, STAGES, Group, Inputs, put, put_if
from .perspective import GAPS, Perspective, marbles_from

_NEAR = 10
_AIMS = _NEAR + STAGES + 2  # near the entrance in steps of two, the stages, a backward move from it, and the centre

AIM = Group("aim", KINS, _AIMS, HALF_STAGES)  # a marble, and what its hole is to the mover and to its owner
SWEEP = Group("sweep", 2, KINS, 7, HALF_STAGES)  # for a seven or its rest: a marble, and the gap to it
_aim, _sweep = AIM.index, SWEEP.index
LOOKUPS = {"aim_of": ("i1", (SPOTS,))}


def prepare(rules: Rules, inputs: Inputs) -> None:
    track = np.arange(1, rules.track + 1)
    to_go = rules.track - track
    inputs["aim_of"][track] = np.where(to_go < 2 * _NEAR, to_go // 2, _NEAR + inputs["stage"][track])
    inputs["aim_of"][1 : inputs["back_gap"] + 1] = _AIMS - 2
    inputs["aim_of"][rules.track + rules.marbles + 1] = _AIMS - 1


@inline
def list_aims(
    tables: Tables, inputs: Inputs, view: Perspective, board: Board, own: int, active: Array, count: int
) -> int:
    """Every marble outside its base and home, for the colour `own`."""
    for colour in range(tables.players):
        for slot in range(tables.marbles):
            spot = board.spots[colour, slot]
            hole = tables.hole_of[colour, spot]
            if hole == BASE:
                break
            row = _aim(inputs, view.kin[colour], inputs.aim_of[tables.spot_of[own, hole]], inputs.stage[spot] >> 1)
            count = put_if(active, count, row, (spot <= tables.track) | (spot > tables.last_spot))
    return count


@inline
def list_sweeps(
    tables: Tables, inputs: Inputs, view: Perspective, board: Board, own: int, active: Array, count: int
) -> int:
    """Every marble that a seven, or the rest of one, could reach from one of the colour `own`."""
    for slot in range(tables.marbles):
        spot = board.spots[own, slot]
        if 0 < spot <= tables.track:
            hole = tables.hole_of[own, spot]
            gaps = marbles_from(view, hole + 1) & ((1 << min(board.steps_left or 7, tables.track - spot, GAPS)) - 1)
            while gaps:
                gap = lowest_bit(gaps)
                gaps = without_lowest(gaps)
                other = view.ring[hole + 1 + gap] - 1
                stage = inputs.stage[tables.spot_of[other, tables.hole_of[own, spot + 1 + gap]]]
                count = put(active, count, _sweep(inputs, board.steps_left > 0, view.kin[other], gap, stage >> 1))
    return count
