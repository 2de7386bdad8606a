"""Marbles on the board: moving one, and who may be moved."""

from ..compiler import inline, inner
from .bits import has_bit
from .structs import (
    BASE,
    CENTRE,
    HELP_ENTERED,
    HELP_NEVER,
    HELP_SEVEN,
    HOLES,
    MAX_MARBLES,
    MAX_PLAYERS,
    NONE,
    Board,
    Tables,
)


@inner
def clear(board: Board) -> None:
    """Put every marble in its base."""
    for colour in range(MAX_PLAYERS):
        board.at_home[colour] = 0
        for slot in range(MAX_MARBLES):
            board.spots[colour, slot] = 0
    for hole in range(HOLES):
        board.colour_at[hole] = NONE
    board.fresh = 0
    end_seven(board)


@inline
def end_seven(board: Board) -> None:
    board.steps_left = 0
    board.barred = NONE
    board.centre_locked = 0


@inline
def is_home(tables: Tables, hole: int) -> bool:
    return (hole >= tables.track) & (hole < CENTRE)


@inline
def any_in_base(tables: Tables, board: Board, colour: int) -> bool:
    return board.spots[colour, tables.marbles - 1] == 0


@inline
def seat_after(tables: Tables, seat: int, places: int) -> int:
    """The seat `places` to the left, for `places` up to one lap. Cheaper than a remainder."""
    return seat + places - (tables.players if seat + places >= tables.players else 0)


@inner
def shift(tables: Tables, board: Board, colour: int, origin: int, target: int) -> None:
    """Move one marble, keeping its colour in order. A marble that stood on `target` must be shifted too."""
    old, new = tables.spot_of[colour, origin], tables.spot_of[colour, target]
    spots, ahead = board.spots[colour], new
    for slot in range(MAX_MARBLES):  # with no branch: close up where the marble was, and make room where it goes
        behind = spots[slot + 1] if slot + 1 < MAX_MARBLES else 0
        other = spots[slot] if spots[slot] > old else behind
        spots[slot] = max(other, min(ahead, new))
        ahead = other
    board.fresh &= ~((old == tables.start_spot) << colour)  # F3
    if board.colour_at[origin] == colour:
        board.colour_at[origin] = NONE
    if target != BASE:
        board.colour_at[target] = colour
    board.at_home[colour] += is_home(tables, target) & (not is_home(tables, origin))


@inline
def knock(tables: Tables, board: Board, hole: int) -> None:
    """Send whatever stands on `hole` to its base."""
    if board.colour_at[hole] != NONE:
        shift(tables, board, board.colour_at[hole], hole, BASE)


@inline
def marbles_to_go(tables: Tables, board: Board, colour: int) -> int:
    """How many marbles of this colour's team are not yet home. At 0 the team has won."""
    count = 0
    member = int(tables.team_of[colour])
    while member < tables.players:
        count += tables.marbles - board.at_home[member]
        member += tables.teams
    return count


@inner
def members_moved(tables: Tables, board: Board, seat: int, in_seven: bool) -> int:
    """F9: the colours that a seat moves, as one bit for each member of its team, from its own leftwards."""
    everyone = (1 << tables.team_size) - 1
    if tables.help_partner == HELP_ENTERED:
        return 1 if any_in_base(tables, board, seat) else everyone
    if tables.help_partner == HELP_SEVEN and in_seven:
        return everyone
    if tables.help_partner != HELP_NEVER:
        for member in range(tables.team_size):
            if board.at_home[colour_of(tables, seat, member)] < tables.marbles:
                return 1 << member
    return 1


@inline
def colour_of(tables: Tables, seat: int, member: int) -> int:
    return seat_after(tables, seat, member * tables.teams)


@inline
def counted_spot(tables: Tables, board: Board, colour: int, spot: int) -> int:
    """For judging how far a marble has come: `spot`, unless it is fresh on its entrance and has the lap before it."""
    return tables.fresh_spot if (spot == tables.start_spot) & has_bit(board.fresh, colour) else spot
