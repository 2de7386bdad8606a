"""The power "steps": seven single steps (T8). A part is one marble's run of them."""

from ...compiler import inline, inner
from ...compiler.intrinsics import copy, on_stack
from ..bits import has_bit, lowest_bit, without_lowest
from ..board import end_seven, marbles_to_go, members_moved
from ..landing import land, may_hit
from ..structs import (
    ALONG,
    BOARD,
    CENTRE,
    INTO_CENTRE,
    MAX_TEAM,
    NONE,
    PART,
    PAST,
    Board,
    Move,
    Moves,
    Tables,
    moves_in,
    moves_struct,
    struct,
)
from ..ways import MOST_WAYS, STEPPING, Way, Ways, list_ways, new_ways
from .forward import sweep
from .offering import offer, offer_route

_MOST_STEPS = 2 * MOST_WAYS + MAX_TEAM  # a way has one first step, and a second from a corner or an entrance
_DEPTHS = 7  # after a part, at most six steps are left
_new_search = on_stack(struct(lists=("u1", (_DEPTHS, moves_struct(_MOST_STEPS).itemsize)), boards=(BOARD, (_DEPTHS,))))


@inner
def offer_runs(tables: Tables, board: Board, way: Way, longest: int, moves: Moves) -> None:
    """One way's runs, whether or not the seven can then be finished."""
    colour, origin, spot = way.colour, way.origin, way.spot
    along, aside = way.counts[ALONG], way.counts[PAST] | way.counts[INTO_CENTRE]
    first, card = tables.hole_of[colour, spot + 1], tables.seven_card
    counts = (along | aside) & ((2 << longest) - 1)
    while counts:
        steps = lowest_bit(counts)
        counts = without_lowest(counts)
        if has_bit(aside, steps):
            for turn in range(3):
                offer_route(tables, board, way, (INTO_CENTRE + turn) % 3, PART, card, steps, moves)
        else:
            target = tables.hole_of[colour, spot + steps]
            if may_hit(tables, board, colour, origin, target):
                action = tables.action_of[PART, card, steps] + way.column
                offer(moves, action, PART, card, colour, origin, target, steps).first = first


@inline
def _list_ways(tables: Tables, board: Board, seat: int, ways: Ways) -> None:
    list_ways(tables, board, seat, members_moved(tables, board, seat, True), STEPPING, ways)


@inner
def play_steps(tables: Tables, board: Board, move: Move) -> None:
    """Each step knocks off what it lands on."""
    barred = move.origin == CENTRE or move.origin == board.barred  # T7
    sweep(tables, board, move)
    if board.barred != NONE and (board.colour_at[board.barred] == NONE or board.barred == move.target):
        board.barred = NONE
    land(tables, board, move.colour, move.origin, move.target)
    if barred:
        board.barred = move.target
    if move.target == CENTRE:
        board.centre_locked = 1
    board.steps_left = (board.steps_left or 7) - move.steps
    if board.steps_left == 0 or (tables.short_win and marbles_to_go(tables, board, move.colour) == 0):  # F10
        end_seven(board)


@inner
def _can_finish_after(tables: Tables, board: Board, seat: int, part: Move) -> bool:
    """A depth-first search by single steps. Nearly always, some marble has the room at once."""
    search, ways = _new_search(), new_ways()
    boards = search.boards  # at each depth, as `lists` has the steps that are still to be tried from there
    copy(boards[0], board)
    play_steps(tables, boards[0], part)
    depth = 0
    while boards[depth].steps_left:
        _list_ways(tables, boards[depth], seat, ways)
        for index in range(ways.count):
            counts = ways.items[index].counts
            if has_bit(counts[0] | counts[1] | counts[2], boards[depth].steps_left):
                return True
        untried = moves_in(search.lists, depth)
        untried.count = 0
        for index in range(ways.count):
            offer_runs(tables, boards[depth], ways.items[index], 1, untried)
        while untried.count == 0:
            if depth == 0:
                return False
            depth -= 1
            untried = moves_in(search.lists, depth)
        untried.count -= 1
        depth += 1
        copy(boards[depth], boards[depth - 1])
        play_steps(tables, boards[depth], untried.items[untried.count])
    return True


@inner
def offer_steps(tables: Tables, board: Board, seat: int, moves: Moves) -> None:
    """Only the parts after which the seven can be finished."""
    begin, left = moves.count, board.steps_left or 7
    ways = new_ways()
    _list_ways(tables, board, seat, ways)
    for index in range(ways.count):
        offer_runs(tables, board, ways.items[index], left, moves)
    sound_origin = sound_first = NONE  # a run that can be finished vouches for the shorter runs along it
    for index in range(moves.count - 1, begin - 1, -1):
        part = moves.items[index]
        if part.origin == sound_origin and part.first == sound_first and part.route == ALONG:
            continue
        if part.steps < left and not _can_finish_after(tables, board, seat, part):
            moves.count -= 1
            copy(part, moves.items[moves.count])
        elif part.route == ALONG:
            sound_origin, sound_first = part.origin, part.first
