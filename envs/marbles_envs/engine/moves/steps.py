"""The power "steps": seven single steps (T8). A part is one marble's run of them."""

from ...compiler import inline, inner
from ...compiler.intrinsics import copy, on_stack
from ..board import end_seven, marbles_to_go, members_moved
from ..landing import land
from ..structs import (
    ALONG,
    BOARD,
    CENTRE,
    INTO_CENTRE,
    MAX_TEAM,
    MOVES,
    NONE,
    PART,
    Board,
    Move,
    Moves,
    Tables,
    moves_struct,
    new_board,
    struct,
)
from ..ways import MOST_WAYS, STEPPING, Way, Ways, list_ways, new_ways
from .forward import sweep
from .offering import offer_route

# A way has one first step, and a second from a corner or an entrance. A search goes at most six steps deep.
_MOST_STEPS = 2 * MOST_WAYS + MAX_TEAM
_new_search = on_stack(struct(boards=(BOARD, (6 * _MOST_STEPS,))))
_new_steps = on_stack(MOVES, moves_struct(_MOST_STEPS).itemsize)


@inner
def offer_runs(tables: Tables, board: Board, way: Way, longest: int, moves: Moves) -> None:
    """One way's runs, whether or not the seven can then be finished."""
    for steps in range(1, longest + 1):
        for turn in range(3):
            route = (INTO_CENTRE + turn) % 3
            offer_route(tables, board, way, route, PART, tables.seven_card, steps, moves)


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
    stack, current = _new_search().boards, new_board()
    ways, steps = new_ways(), _new_steps()
    copy(stack[0], board)
    play_steps(tables, stack[0], part)
    size = 1
    while size:
        size -= 1
        if stack[size].steps_left == 0:
            return True
        _list_ways(tables, stack[size], seat, ways)
        for index in range(ways.count):
            counts = ways.items[index].counts
            if (counts[0] | counts[1] | counts[2]) >> stack[size].steps_left & 1:
                return True
        copy(current, stack[size])
        steps.count = 0
        for index in range(ways.count):
            offer_runs(tables, current, ways.items[index], 1, steps)
        for index in range(steps.count):
            copy(stack[size], current)
            play_steps(tables, stack[size], steps.items[index])
            size += 1
    return False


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
