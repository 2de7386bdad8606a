"""The power "split": seven with one marble, or between two (J6)."""

from ...compiler import inline, inner
from ...compiler.intrinsics import copy
from ..bits import has_bit, lowest_bit, without_lowest
from ..board import end_seven, is_home, marbles_to_go, members_moved
from ..landing import land
from ..structs import ALONG, BASE, CENTRE, HELP_SEVEN, NONE, PART, Board, Move, Moves, Tables, new_board
from ..ways import COUNTING, Way, Ways, list_ways, new_ways
from .offering import offer_route

_UP_TO_SEVEN = 0b11111110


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
def _surely_finishes(tables: Tables, board: Board, way: Way, part: Move) -> bool:
    """Whether another marble can go the rest now, in a way that this part onto an empty hole cannot change."""
    rest = 7 - part.steps
    if not has_bit(way.counts[ALONG], rest) or way.origin == CENTRE:
        return False
    crossed = 0 < tables.spot_of[way.colour, part.target] - way.spot <= rest
    may_fill_home = is_home(tables, way.origin) & is_home(tables, part.target)  # then the seat moves another colour
    bumps = has_bit(tables.bumped_by[way.colour], board.colour_at[tables.hole_of[way.colour, way.spot + rest]] + 1)
    return not (crossed | may_fill_home | bumps)


@inline
def _can_finish_after(tables: Tables, board: Board, seat: int, ways: Ways, part: Move, moves: Moves) -> bool:
    """The ways as they are before the part nearly always tell. If not, it is played on a copy."""
    if board.colour_at[part.target] == NONE:
        frees_none = max(part.origin, part.target) < tables.track
        for index in range(ways.count - 1, -1, -1):
            way = ways.items[index]
            if way.origin != part.origin:
                if _surely_finishes(tables, board, way, part):
                    return True
                frees_none &= way.origin == BASE or is_home(tables, way.origin)
        if frees_none:
            return False
    after = new_board()
    copy(after, board)
    play_split(tables, after, part)
    return after.steps_left == 0 or _offer_second_parts(tables, after, seat, True, moves)


@inner
def offer_split(tables: Tables, board: Board, seat: int, ways: Ways, moves: Moves) -> None:
    """All seven, a part after which the seven can be finished, or its second part. `ways` may be listed already."""
    if board.steps_left:
        _offer_second_parts(tables, board, seat, False, moves)
        return
    if ways.count == 0 or tables.help_partner == HELP_SEVEN:
        list_ways(tables, board, seat, members_moved(tables, board, seat, True), COUNTING, ways)
    for index in range(ways.count):
        way = ways.items[index]
        for route in range(3):
            counts = way.counts[route] & _UP_TO_SEVEN
            while counts:
                count = lowest_bit(counts)
                counts = without_lowest(counts)
                if _offer_part(tables, board, way, route, count, moves) and count < 7:
                    if not _can_finish_after(tables, board, seat, ways, moves.items[moves.count - 1], moves):
                        moves.count -= 1
