"""What the games share on the board: moving and landing marbles, and listing and numbering moves."""

from numba.cpython.unsafe.numbers import trailing_zeros

from ..rules.cards import RANKS, SEVEN
from ..util.compiling import inline, inner
from .structs import BASE, CENTRE, HOLES, MAX_MARBLES, MAX_PLAYERS, NONE, Board, Moves, Tables

BLOCKS = RANKS + 6  # of actions: one for each card, then one for each part of a 7 from 1 to 6 steps
ALONG, ASIDE = range(2)  # routes: the usual one; into the centre (tock) or on past the entrance (jokers)


@inner
def clear(board: Board) -> None:
    """Put every marble in its base."""
    for colour in range(MAX_PLAYERS):
        board.at_home[colour] = 0
        for slot in range(MAX_MARBLES):
            board.spots[colour, slot] = 0
    for hole in range(HOLES):
        board.colour_at[hole] = NONE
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
    slot = 0
    while board.spots[colour, slot] != old:
        slot += 1
    while slot > 0 and board.spots[colour, slot - 1] < new:
        board.spots[colour, slot] = board.spots[colour, slot - 1]
        slot -= 1
    while slot < tables.marbles - 1 and board.spots[colour, slot + 1] > new:
        board.spots[colour, slot] = board.spots[colour, slot + 1]
        slot += 1
    board.spots[colour, slot] = new
    if board.colour_at[origin] == colour:
        board.colour_at[origin] = NONE
    if target != BASE:
        board.colour_at[target] = colour
    if is_home(tables, target) and not is_home(tables, origin):
        board.at_home[colour] += 1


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


@inline
def card_action(tables: Tables, card: int, column: int) -> int:
    """An action's number. `column` is 2 * slot + route, and after those the ways out of the centre."""
    return card * tables.block + column


@inline
def part_action(tables: Tables, steps: int, column: int) -> int:
    return card_action(tables, SEVEN if steps == 7 else RANKS + steps - 1, column)


@inline
def target_action(tables: Tables, seat: int, slot: int, other: int, other_slot: int) -> int:
    """The number of a swap or a leap."""
    places = seat_after(tables, other, tables.players - seat)
    return tables.first_target_action + (slot * tables.players + places) * tables.marbles + other_slot


@inline
def offer(moves: Moves, action: int, kind: int, card: int, colour: int, origin: int, target: int, steps: int) -> None:
    move = moves.items[moves.count]
    move.action, move.kind, move.card, move.colour = action, kind, card, colour
    move.origin, move.first, move.target, move.steps = origin, target, target, steps
    moves.count += 1


@inline
def lowest_card(cards: int) -> int:
    """The lowest card in a set, which has one bit for each card."""
    return trailing_zeros(cards)  # type: ignore[call-arg]
