"""How many of the cards kept would take a marble home. It is rough, and sees nothing in the way."""

from marbles_envs.compiler import inline
from marbles_envs.engine.bits import lowest_bit, without_lowest
from marbles_envs.engine.board import counted_spot
from marbles_envs.engine.structs import Array, Board, Tables

from .group import Group, Inputs, put_if

_AHEAD, _BY_BACKING, _FROM_BASE = range(3)
_NO_PLAN = 3  # after one, two or three cards
_LONGEST = 48  # holes

# The route; a partner's marble; its colour's last; the cards to the deepest free hole, and to any; and how far that is.
PLAN = Group("plan", 3, 2, 2, _NO_PLAN + 1, _NO_PLAN + 1, 4)
_plan = PLAN.index


@inline
def add_card(counts: int, sums: tuple[int, int, int]) -> tuple[int, int, int]:
    """The sets of distances that one, two and three cards can go, with a further card that has `counts`."""
    one, two, three = sums[0] | counts, sums[1], sums[2]
    while counts:
        two |= sums[0] << lowest_bit(counts)
        three |= sums[1] << lowest_bit(counts)
        counts = without_lowest(counts)
    return one, two, three


@inline
def _cards_needed(sums: tuple[int, int, int], distances: int) -> int:
    """Less one, to go any of `distances`."""
    not_one = (sums[0] & distances) == 0
    not_two = not_one & ((sums[1] & distances) == 0)
    return int(not_one) + int(not_two) + int(not_two & ((sums[2] & distances) == 0))


@inline
def list_plans(
    tables: Tables,
    inputs: Inputs,
    board: Board,
    colour: int,
    helped: bool,
    cards: int,
    sums: tuple[int, int, int],
    active: Array,
    count: int,
) -> int:
    """For each marble of a colour, the ways home: straight ahead, or by first backing over the entrance."""
    backing = cards & inputs.backing
    back = inputs.back_steps[lowest_bit(backing)] if backing else 0
    entrance = tables.start_spot * (tables.start_spot != tables.track)
    goal = tables.last_spot
    last = board.at_home[colour] == tables.marbles - 1
    for slot in range(tables.marbles):
        spot, route = int(board.spots[colour, slot]), _AHEAD
        if spot == 0:
            if not (cards & inputs.bringing_out and back > 0 and back >= entrance):
                break
            spot, route = entrance - back + tables.track, _FROM_BASE
        elif counted_spot(tables, board, colour, spot) > tables.last_spot + 1:  # fresh on its entrance
            spot, route = tables.track - back if back else tables.last_spot + 1, _BY_BACKING
        elif spot <= back:
            spot, route = spot + tables.track - back, _BY_BACKING
        distance = goal - spot
        if 0 < distance < _LONGEST and goal > tables.track:
            exactly = _cards_needed(sums, 1 << distance)
            anywhere = _cards_needed(sums, (2 << distance) - (2 << max(tables.track - spot, 0)))
            way = 0 if spot > tables.track else min(1 + distance // 12, 3)
            row = _plan(inputs, route, helped, last, exactly, anywhere, way)
            count = put_if(active, count, row, (anywhere != _NO_PLAN) | (way < 2))
        if route == _FROM_BASE:
            break
        if tables.track < spot <= tables.last_spot:
            goal = spot - 1
    return count
