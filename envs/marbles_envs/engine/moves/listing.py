"""All the moves of a hand, and making one. Seeded games rest on the order of the list, so it never changes."""

from ...compiler import inline, inner
from ...compiler.intrinsics import copy, on_stack
from ...rules.cards import JOKER
from ...rules.powers import MOST_POWERS
from ..bits import has_bit, lowest_bit, without_lowest
from ..board import members_moved
from ..landing import land
from ..structs import (
    BASE,
    DISCARD,
    FOLD,
    FORWARD,
    LEAP,
    MAX_HAND,
    MOVES,
    NONE,
    OUT,
    PART,
    SWAP,
    SWEEP,
    Board,
    Move,
    Moves,
    Tables,
    moves_struct,
)
from ..ways import COUNTING, MOST_WAYS, SWEEPING, Way, Ways, list_ways, new_ways
from .backward import offer_backward
from .forward import offer_forward, sweep
from .leap import offer_leaps
from .offering import offer
from .out import make_fresh, offer_out
from .split import offer_split, play_split
from .steps import offer_steps, play_steps
from .swap import offer_swaps, play_swap

# Room for `list_plain_moves` with at most MAX_HAND cards, none of them wild. A card has MOST_POWERS, `jack_moves` adds
# one, and each power gives each way at most one move by each of three routes. The six counts of a seven that is in
# progress are fewer, so it serves `list_moves` then too.
MOST_PLAIN_MOVES = (MAX_HAND * MOST_POWERS + 1) * MOST_WAYS * 3
new_plain_moves = on_stack(MOVES, moves_struct(MOST_PLAIN_MOVES).itemsize)


@inline
def offer_counts(tables: Tables, board: Board, way: Way, kind: int, cards: int, moves: Moves) -> None:
    """With FORWARD, every plain move by this way but the sweeps; with SWEEP, those."""
    if way.origin != BASE:
        offer_forward(tables, board, way, kind, cards, moves)
    if kind == FORWARD:
        if way.origin == BASE:
            offer_out(tables, board, way, cards, moves)
        else:
            offer_backward(tables, board, way, cards, moves)


@inner
def _offer_plain_moves(tables: Tables, board: Board, seat: int, cards: int, ways: Ways, moves: Moves) -> None:
    """Leaves the ways of plain counts in `ways`, if it had need of them."""
    if not cards & tables.plain_cards:
        return
    members = members_moved(tables, board, seat, False)
    for sweeping in range(2 if cards & tables.cards_with[SWEEP] else 1):
        list_ways(tables, board, seat, members, SWEEPING if sweeping else COUNTING, ways)
        for index in range(ways.count):
            offer_counts(tables, board, ways.items[index], SWEEP if sweeping else FORWARD, cards, moves)
        ways.count *= 1 - sweeping


@inline
def list_plain_moves(tables: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    """A cheap subset of the moves, for looking ahead: no seven, swap, leap, fold or discard."""
    moves.count = 0
    _offer_plain_moves(tables, board, seat, cards, new_ways(), moves)


@inner
def _offer_sevens(tables: Tables, board: Board, seat: int, cards: int, ways: Ways, moves: Moves) -> None:
    """The parts are worked out once, under `seven_card`, and then written for each of `cards`."""
    begin = moves.count
    if tables.splits:
        offer_split(tables, board, seat, ways, moves)
    else:
        offer_steps(tables, board, seat, moves)
    if cards == 1 << tables.seven_card:
        return
    size = moves.count - begin
    moves.count = begin
    while cards:
        card = lowest_bit(cards)
        cards = without_lowest(cards)
        for index in range(size):
            part = moves.items[moves.count]
            if moves.count != begin + index:
                copy(part, moves.items[begin + index])
            part.action += tables.action_of[PART, card, part.steps] - tables.action_of[PART, part.card, part.steps]
            part.card = card
            moves.count += 1


@inner
def offer_each_card(tables: Tables, seat: int, kind: int, cards: int, moves: Moves) -> None:
    """To DISCARD or to GIVE."""
    while cards:
        card = lowest_bit(cards)
        cards = without_lowest(cards)
        offer(moves, tables.action_of[kind, card, 0], kind, card, seat, BASE, BASE, 0)


@inline
def _is_stuck(tables: Tables, moves: Moves) -> bool:
    """F14."""
    if not tables.joker_optional:
        return moves.count == 0
    for index in range(moves.count):
        if moves.items[index].card != JOKER:
            return False
    return True


@inner
def list_moves(tables: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    """The seat's legal moves with the set `cards`."""
    ways = new_ways()
    moves.count = ways.count = 0
    if board.steps_left:
        _offer_sevens(tables, board, seat, 1 << tables.seven_card, ways, moves)
        return
    sevens = cards & tables.cards_with[PART]
    if sevens and not tables.splits:
        _offer_sevens(tables, board, seat, sevens, ways, moves)
    _offer_plain_moves(tables, board, seat, cards, ways, moves)
    if sevens and tables.splits:
        _offer_sevens(tables, board, seat, sevens, ways, moves)
    aiming = cards & (tables.cards_with[SWAP] | tables.cards_with[LEAP])
    while aiming:
        card = lowest_bit(aiming)
        aiming = without_lowest(aiming)
        members = members_moved(tables, board, seat, False)
        if has_bit(tables.cards_with[SWAP], card):
            offer_swaps(tables, board, seat, members, card, moves)
        if has_bit(tables.cards_with[LEAP], card):
            offer_leaps(tables, board, seat, members, card, moves)
    if _is_stuck(tables, moves):
        if tables.folds:
            offer(moves, tables.action_of[FOLD, 0, 0], FOLD, NONE, seat, BASE, BASE, 0)
        else:
            offer_each_card(tables, seat, DISCARD, cards, moves)


@inner
def move_marbles(tables: Tables, board: Board, move: Move) -> None:
    if move.kind == PART:
        if tables.splits:
            play_split(tables, board, move)
        else:
            play_steps(tables, board, move)
    elif move.kind == SWAP:
        play_swap(tables, board, move)
    elif move.kind < FOLD:
        if move.kind == SWEEP:
            sweep(tables, board, move)
        land(tables, board, move.colour, move.origin, move.target)
        if move.kind == OUT:
            make_fresh(tables, board, move.colour)
