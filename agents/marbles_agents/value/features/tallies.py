"""Each colour as a whole: its marbles in base and at home, and how near its home is to being full."""

from marbles_envs import Rules
from marbles_envs.compiler import inline
from marbles_envs.engine.bits import has_bit
from marbles_envs.engine.board import counted_spot
from marbles_envs.engine.structs import MAX_MARBLES, Array, Board, Tables

from .group import COUNTS, KINS, ROLES, Group, Inputs, put, put_if

_LAPS, _NEAR = 8, 24

TALLY = Group("tally", ROLES, COUNTS, COUNTS)  # marbles in base, and marbles not yet home
LAP = Group("lap", KINS, _LAPS, COUNTS)  # marbles in base, by the length of the track
FINISH = Group("finish", KINS, COUNTS, _NEAR)  # marbles not yet packed at the home's far end, and the next one's way
FRESH = Group("fresh", ROLES, 2)  # it has a fresh marble; and whether that stands on its entrance
_tally, _lap, _finish, _fresh = TALLY.index, LAP.index, FINISH.index, FRESH.index
LOOKUPS = {"lap_length": "i8"}


def prepare(rules: Rules, inputs: Inputs) -> None:
    inputs["lap_length"] = min(rules.track // 18, _LAPS) - 1


@inline
def _unsettled(tables: Tables, board: Board, colour: int) -> tuple[int, int]:
    """How many marbles are not packed at the far end of the home, and how far the next must go. 0, 0 if it is far."""
    first = int(board.spots[colour, 0] > tables.last_spot)  # a marble in the centre is listed before those at home
    slot = first
    while slot < tables.marbles and board.spots[colour, slot] == tables.last_spot - (slot - first):
        slot += 1
    settled = slot - first
    if slot < tables.marbles and counted_spot(tables, board, colour, board.spots[colour, slot]) > tables.last_spot:
        slot += 1  # fresh on its entrance, and so the last in the race
    spot = board.spots[colour, slot] if slot < tables.marbles else 0
    distance = tables.last_spot - settled - spot
    near = (spot > 0) & (distance > 0) & (distance < _NEAR)
    return (tables.marbles - settled) * near, distance * near


@inline
def tally_of(tables: Tables, board: Board, colour: int) -> int:
    """All that `put_tally` needs, a byte for each, so that one comparison tells whether a move changed any."""
    in_base = 0
    for slot in range(MAX_MARBLES):
        in_base += (board.spots[colour, slot] == 0) & (slot < tables.marbles)
    unsettled, distance = _unsettled(tables, board, colour)
    not_home = tables.marbles - board.at_home[colour]
    return has_bit(board.fresh, colour) << 32 | distance << 24 | unsettled << 16 | not_home << 8 | in_base


@inline
def put_tally(tables: Tables, inputs: Inputs, place: int, tally: int, active: Array, count: int) -> int:
    in_base, not_home, unsettled, distance = tally & 255, tally >> 8 & 255, tally >> 16 & 255, tally >> 24 & 255
    role, kin = inputs.role[place], inputs.kin[place]
    count = put(active, count, _tally(inputs, role, in_base, not_home))
    count = put_if(active, count, _lap(inputs, kin, inputs.lap_length, in_base), in_base > 0)
    count = put_if(active, count, _fresh(inputs, role, tables.start_spot == tables.track), has_bit(tally, 32))
    return put_if(active, count, _finish(inputs, kin, unsettled, distance), distance > 0)
