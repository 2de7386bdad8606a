"""Inputs about what the cards kept could do over the next turns. They are rough, and see nothing in the way."""

from marbles_envs.compiler import inline
from marbles_envs.compiler.vectors import positive
from marbles_envs.engine.board import counted_spot, lowest_bit
from marbles_envs.engine.structs import BASE, Array, Board, Tables

from .inputs import AIMS, FIRST_ROWS, GAPS, KINS, PLAN_CARDS, PLAN_WAYS, STAGES, Inputs
from .sight import Sight, load_window, put, put_if

_PLAN, _AIM, _SWEEP = (FIRST_ROWS[name] for name in ("plan", "aim", "sweep"))
_AHEAD, _BY_BACKING, _FROM_BASE = range(3)
_LONGEST_PLAN = 48  # holes
_NO_PLAN = PLAN_CARDS - 1


@inline
def add_card(counts: int, one: int, two: int, three: int) -> tuple[int, int, int]:
    """The distances that one, two and three cards can go, one bit for each, with a further card that has `counts`."""
    more_one, more_two, more_three = one | counts, two, three
    while counts:
        count = lowest_bit(counts)
        counts &= counts - 1
        more_two |= one << count
        more_three |= two << count
    return more_one, more_two, more_three


@inline
def _cards_needed(sums: tuple[int, int, int], distances: int) -> int:
    """Less one, to go any of `distances`."""
    one, two, three = sums
    with_one = (one & distances) == 0
    with_two = with_one & ((two & distances) == 0)
    return int(with_one) + int(with_two) + int(with_two & ((three & distances) == 0))


@inline
def _put_plan(
    tables: Tables, sums: tuple[int, int, int], kind: int, spot: int, goal: int, rows: Array, count: int
) -> int:
    """How many cards take a marble from `spot` to `goal`, the deepest hole that it can reach, and to any home hole."""
    distance = goal - spot
    if 0 < distance < _LONGEST_PLAN and goal > tables.track:
        exactly = _cards_needed(sums, 1 << distance)
        anywhere = _cards_needed(sums, (2 << distance) - (2 << max(tables.track - spot, 0)))
        way = 0 if spot > tables.track else min(1 + distance // 12, PLAN_WAYS - 1)
        row = _PLAN + ((kind * PLAN_CARDS + exactly) * PLAN_CARDS + anywhere) * PLAN_WAYS + way
        count = put_if(rows, count, row, (anywhere != _NO_PLAN) | (way < 2))
    return count


@inline
def list_plans(
    tables: Tables,
    inputs: Inputs,
    board: Board,
    colour: int,
    helped: bool,
    cards: int,
    sums: tuple[int, int, int],
    rows: Array,
    count: int,
) -> int:
    """For each marble of a colour, the ways home: straight ahead, or by first backing over the entrance."""
    backing = cards & inputs.backing
    back = inputs.back_steps[lowest_bit(backing)] if backing else 0
    goal = tables.last_spot
    last = board.at_home[colour] == tables.marbles - 1
    for slot in range(tables.marbles):
        spot = int(board.spots[colour, slot])
        route = _AHEAD
        if spot == 0:
            if not (cards & inputs.bringing_out and back > 0 and back >= inputs.entrance):
                break
            route = _FROM_BASE
            spot = inputs.entrance - back + tables.track
        elif counted_spot(tables, board, colour, spot) > tables.last_spot + 1:  # fresh on its entrance
            route = _BY_BACKING
            spot = tables.track - back if back else tables.last_spot + 1
        elif spot <= back:
            route = _BY_BACKING
            spot += tables.track - back
        count = _put_plan(tables, sums, (route * 2 + helped) * 2 + last, spot, goal, rows, count)
        if route == _FROM_BASE:
            break
        if tables.track < spot <= tables.last_spot:
            goal = spot - 1
    return count


@inline
def list_aims(tables: Tables, inputs: Inputs, sight: Sight, board: Board, own: int, rows: Array, count: int) -> int:
    """With a swap or a leap in hand: what each marble's hole is worth to the colour `own`, and to its owner."""
    for colour in range(tables.players):
        kin = inputs.kin[sight.place[colour]]
        for slot in range(tables.marbles):
            spot = board.spots[colour, slot]
            hole = tables.hole_of[colour, spot]
            if hole == BASE:
                break
            aim = inputs.aim[tables.spot_of[own, hole]]
            row = _AIM + (kin * AIMS + aim) * (STAGES // 2) + (inputs.stage[spot] >> 1)
            count = put_if(rows, count, row, (spot <= tables.track) | (spot > tables.last_spot))
    return count


@inline
def list_sweeps(tables: Tables, inputs: Inputs, sight: Sight, board: Board, own: int, rows: Array, count: int) -> int:
    """With a seven in hand, or the rest of one: every marble that it could reach from one of the colour `own`."""
    within = (1 << (board.steps_left or 7)) - 1
    for slot in range(tables.marbles):
        spot = board.spots[own, slot]
        if 0 < spot <= tables.track:
            hole = tables.hole_of[own, spot]
            gaps = positive(load_window(sight.ring, hole + 1)) & within & ((1 << min(tables.track - spot, GAPS)) - 1)
            while gaps:
                gap = lowest_bit(gaps)
                gaps &= gaps - 1
                other = sight.ring[hole + 1 + gap] - 1
                stage = inputs.stage[tables.spot_of[other, tables.hole_of[own, spot + 1 + gap]]]
                kind = (board.steps_left > 0) * KINS + inputs.kin[sight.place[other]]
                count = put(rows, count, _SWEEP + (kind * 7 + gap) * (STAGES // 2) + (stage >> 1))
    return count
