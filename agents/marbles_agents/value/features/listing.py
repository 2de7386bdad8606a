"""Which inputs are active in an afterstate, and which a move changes. One seat's perspective is all that is read.

The inputs fall into three parts. The *setting* is the same after every move. Of the *board*, a move changes a few, and
only those are worked out. The *outlook*, which is what each seat could do next, is listed afresh.
"""

from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.intrinsics import on_stack
from marbles_envs.engine.bits import has_bit, lowest_bit, without_lowest
from marbles_envs.engine.board import seat_after
from marbles_envs.engine.structs import (
    BASE,
    FOLD,
    HOLES,
    MAX_MARBLES,
    MAX_PLAYERS,
    NONE,
    Array,
    Board,
    Game,
    Move,
    Tables,
    struct,
)
from marbles_envs.rules.cards import RANKS

from .aims import list_aims, list_sweeps
from .gifts import list_gifts
from .group import UNREAD, Inputs
from .held import list_held
from .marbles import put_marble
from .neighbours import list_ahead, list_around, weigh_threats
from .options import list_options
from .perspective import GAPS, Perspective, changed_holes, look, set_hole, show_board
from .plans import add_card, list_plans
from .reach import list_reach
from .replies import list_replies, weigh_hands
from .seats import list_seats
from .tallies import put_tally, tally_of
from .unseen import list_unseen

# Each of 40 marbles has at most 15 neighbours ahead, and a pair 4 inputs. A move can touch a pair as each of its two
# holes is emptied and filled. A hand's plain moves give under 8,000, and the replies of seven seats under 4,000.
MOST_ACTIVE = 4 * (MAX_PLAYERS * MAX_MARBLES * (GAPS - 1) * 4) + 8000 + 4000
ALL_CARDS = -1  # as a set
_new_hand = on_stack(struct(copies=("i8", (RANKS,))))


@inline
def spent_by(game: Game, move: Move) -> int:
    """The set of cards that a move takes from the hand. A seven left it with its first part."""
    if move.kind == FOLD:
        return ALL_CARDS
    return 0 if game.board.steps_left else 1 << move.card


@inner
def list_setting(tables: Tables, inputs: Inputs, game: Game, seat: int, view: Perspective, active: Array) -> int:
    """Fill `view` for `seat`, and begin `active` with the inputs that no move of its own changes."""
    look(tables, inputs, game, seat, view)
    weigh_threats(tables, inputs, game, view)
    weigh_hands(tables, inputs, game, view)
    count = list_unseen(tables, inputs, view, game, active, list_options(inputs, active, 0))
    return list_seats(tables, inputs, view, game, active, count)


@inner
def list_board(tables: Tables, inputs: Inputs, view: Perspective, board: Board, active: Array, count: int) -> int:
    """Add the inputs of the board, which `view` must show."""
    for colour in range(tables.players):
        count = put_tally(tables, inputs, view.place[colour], tally_of(tables, board, colour), active, count)
        for slot in range(tables.marbles):
            hole = tables.hole_of[colour, board.spots[colour, slot]]
            if hole == BASE:
                break
            count = put_marble(tables, inputs, view, colour, hole, active, count)
            if hole < tables.track:
                count = list_ahead(tables, inputs, view, hole, active, count)
    return count


@inner
def list_changes(
    tables: Tables, inputs: Inputs, view: Perspective, before: Board, after: Board, mover: int, on: Array, off: Array
) -> tuple[int, int]:
    """List the board's inputs that go on and off between two boards, and make `view` show the second."""
    colours = 1 << mover | before.fresh ^ after.fresh  # a landing on its own colour changes no hole
    ons = offs = 0
    for first in range(0, HOLES, 64):
        changed = changed_holes(before, after, first)
        while changed:
            hole = first + lowest_bit(changed)
            changed = without_lowest(changed)
            old, new = before.colour_at[hole], after.colour_at[hole]
            if old != NONE:
                colours |= 1 << old
                offs = put_marble(tables, inputs, view, old, hole, off, offs)
                if hole < tables.track:
                    offs, ons = list_around(tables, inputs, view, hole, off, offs, on, ons)
                    set_hole(tables, view, hole, NONE)
            if new != NONE:
                colours |= 1 << new
                ons = put_marble(tables, inputs, view, new, hole, on, ons)
                if hole < tables.track:
                    set_hole(tables, view, hole, new)
                    ons, offs = list_around(tables, inputs, view, hole, on, ons, off, offs)
    while colours:
        colour = lowest_bit(colours)
        colours = without_lowest(colours)
        was, now = tally_of(tables, before, colour), tally_of(tables, after, colour)
        if was != now:
            offs = put_tally(tables, inputs, view.place[colour], was, off, offs)
            ons = put_tally(tables, inputs, view.place[colour], now, on, ons)
    return ons, offs


@inline
def _main_colour(tables: Tables, board: Board, seat: int) -> int:
    """The seat's own, or once that is home, the first partner's that is not."""
    colour = seat
    for _ in range(tables.players):
        if board.at_home[colour] < tables.marbles:
            break
        colour = seat_after(tables, colour, tables.teams)
    return colour


@inner
def list_outlook(
    tables: Tables, inputs: Inputs, view: Perspective, game: Game, board: Board, spent: int, active: Array, count: int
) -> int:
    """Add the inputs of the hand less the set `spent`, and of the others' replies, on the board that `view` shows."""
    copies, sums, cards = _new_hand().copies, (0, 0, 0), 0
    left = 0 if spent == ALL_CARDS else view.cards
    while left:
        card = lowest_bit(left)
        left = without_lowest(left)
        copies[card] = game.hands[view.seat, card] - has_bit(spent, card)
        cards |= (copies[card] > 0) << card
        for _ in range(copies[card]):
            sums = add_card(inputs.counts[card], sums)
    if board.steps_left:
        sums = add_card((2 << board.steps_left) - 2, sums)
    playable, colours = cards, 0
    if max(inputs.stuck, inputs.stuck_power) != UNREAD:
        count, playable, colours = list_reach(tables, inputs, view, board, cards, active, count)
    count = list_held(inputs, cards, copies, board.steps_left, cards & ~playable & ~inputs.flexible, active, count)
    if tables.exchange and max(inputs.gift, inputs.gift_power) != UNREAD:
        count = list_gifts(tables, inputs, view, game, spent, active, count)
    main = _main_colour(tables, board, view.seat)
    if inputs.aim != UNREAD and cards & inputs.aiming:
        count = list_aims(tables, inputs, view, board, main, active, count)
    colours |= 1 << main
    while colours:
        colour = lowest_bit(colours)
        colours = without_lowest(colours)
        if inputs.plan != UNREAD and sums[0]:
            count = list_plans(tables, inputs, board, colour, colour != main, cards, sums, active, count)
        if inputs.sweep != UNREAD and (board.steps_left or cards & inputs.sevens):
            count = list_sweeps(tables, inputs, view, board, colour, active, count)
    for seat in range(tables.players if inputs.reply != UNREAD else 0):
        if seat != view.seat and view.choices[seat]:
            count = list_replies(tables, inputs, view, board, seat, active, count)
    return count


@inner
def list_afterstate(
    tables: Tables, inputs: Inputs, game: Game, seat: int, after: Board, spent: int, view: Perspective, active: Array
) -> int:
    """Every input that is active for `seat` once it has spent a set of cards and the board has become `after`."""
    count = list_setting(tables, inputs, game, seat, view, active)
    show_board(tables, view, game.board, after)
    count = list_board(tables, inputs, view, after, active, count)
    return list_outlook(tables, inputs, view, game, after, spent, active, count)
