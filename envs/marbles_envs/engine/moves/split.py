"""The power "split": seven with one marble, or between two (J6)."""

from ...compiler import inline, inner
from ...compiler.intrinsics import copy
from ..bits import lowest_bit, without_lowest
from ..board import end_seven, marbles_to_go, members_moved
from ..landing import land
from ..structs import ALONG, CENTRE, HELP_SEVEN, NONE, PART, Board, Move, Moves, Tables, new_board
from ..ways import COUNTING, Way, Ways, list_ways, new_ways
from .offering import offer_route

_UP_TO_SIX = 0b1111110


@inline
def _offer_part(tables: Tables, board: Board, way: Way, route: int, count: int, moves: Moves) -> bool:
    return offer_route(tables, board, way, route, PART, tables.seven_card, count, moves)


@inner
def play_split(tables: Tables, board: Board, move: Move) -> None:
    hole = land(tables, board, move.colour, move.origin, move.target)
    first_of_two = move.steps < 7 and not board.steps_left
    if first_of_two and not (tables.short_win and marbles_to_go(tables, board, move.colour) == 0):  # F10
        board.steps_left = 7 - move.steps
        board.barred = hole
    else:
        end_seven(board)


@inner
def _offer_second_parts(tables: Tables, board: Board, seat: int, probe: bool, moves: Moves) -> bool:
    """Another marble goes the rest, or less if that wins. A `probe` adds nothing, and says if there is a way."""
    ways = new_ways()
    list_ways(tables, board, seat, members_moved(tables, board, seat, True), COUNTING, ways)
    may_stop_short = tables.short_win and marbles_to_go(tables, board, seat) == 1
    for index in range(ways.count):
        way = ways.items[index]
        if way.origin == board.barred:
            continue
        for route in range(3):
            count = int(board.steps_left)
            if may_stop_short and route == ALONG and way.spot <= tables.track:
                count = min(count, tables.track + 1 - way.spot)  # the last free hole can only be the first
            if _offer_part(tables, board, way, route, count, moves) and probe:
                moves.count -= 1
                return True
    return False


@inline
def _is_free(tables: Tables, board: Board, way: Way) -> bool:
    """Whether a marble can go any count up to 6, with no bump that might fail."""
    if way.counts[ALONG] & _UP_TO_SIX != _UP_TO_SIX or way.origin == CENTRE:
        return False
    colours = 0
    for count in range(1, 7 if tables.bumps else 0):
        colours |= 1 << (board.colour_at[tables.hole_of[way.colour, way.spot + count]] + 1)
    return not colours & tables.bumped_by[way.colour]


@inline
def _leaves_one_free(tables: Tables, board: Board, ways: Ways, free: int, part: Move) -> bool:
    """Whether another marble of the ways `free` is surely free after this part too."""
    while free and board.colour_at[part.target] == NONE:
        way = ways.items[lowest_bit(free)]
        if not 0 < tables.spot_of[way.colour, part.target] - way.spot <= 6:
            return True
        free = without_lowest(free)
    return False


@inner
def offer_split(tables: Tables, board: Board, seat: int, ways: Ways, moves: Moves) -> None:
    """All seven, a part after which the seven can be finished, or its second part. `ways` may be listed already."""
    if board.steps_left:
        _offer_second_parts(tables, board, seat, False, moves)
        return
    if ways.count == 0 or tables.help_partner == HELP_SEVEN:
        list_ways(tables, board, seat, members_moved(tables, board, seat, True), COUNTING, ways)
    after = new_board()
    free = 0
    for index in range(ways.count):
        free |= _is_free(tables, board, ways.items[index]) << index
    for index in range(ways.count):
        way = ways.items[index]
        for route in range(3):
            counts = way.counts[route] & (_UP_TO_SIX | 1 << 7)
            while counts:
                count = lowest_bit(counts)
                counts = without_lowest(counts)
                if not _offer_part(tables, board, way, route, count, moves) or count == 7:
                    continue
                part = moves.items[moves.count - 1]
                if _leaves_one_free(tables, board, ways, free & ~(1 << index), part):
                    continue
                copy(after, board)
                play_split(tables, after, part)
                if after.steps_left and not _offer_second_parts(tables, after, seat, True, moves):
                    moves.count -= 1
