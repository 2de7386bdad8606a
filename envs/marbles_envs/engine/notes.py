"""Notes of a game's latest turns, kept beside it in a ring, and what one seat may know of them."""

from typing import Any, TypeAlias

from ..compiler import inline, inner, kernel
from ..compiler.intrinsics import copy
from ..rules.cards import RANKS
from .board import seat_after
from .rounds import giver_to
from .structs import BASE, DISCARD, FOLD, GIVE, NONE, Array, Game, Move, Tables, struct

# `marbles_envs.history` says what the fields mean. In a ring, seats go by their own numbers and no card is hidden.
SINGLES = (
    *("kind", "seat", "card", "held", "colour", "origin", "target"),
    *("knocked_team", "knocked_others", "received", "dealt"),
)
NOTE = struct(
    **dict.fromkeys(SINGLES, "u1"),
    face_up=("u1", (RANKS,)),  # in a ring, the last pick of an exchange keeps here what each seat received
)
Note: TypeAlias = Any
NO_TURN, PLAYED, FOLDED, DISCARDED, GAVE = range(5)


@inline
def erase(note: Note) -> None:
    note.kind = note.seat = note.card = note.held = note.colour = note.origin = note.target = 0
    note.knocked_team = note.knocked_others = note.received = note.dealt = 0
    for card in range(RANKS):
        note.face_up[card] = 0


@inline
def _count_bases(tables: Tables, game: Game, note: Note, sign: int) -> None:
    """Taken off before a move and added after it, which leaves the marbles that were knocked."""
    for colour in range(tables.players):
        in_base = 0
        for slot in range(tables.marbles):
            in_base += game.board.spots[colour, slot] == 0
        if tables.team_of[colour] == tables.team_of[note.seat]:
            note.knocked_team += sign * in_base
        else:
            note.knocked_others += sign * in_base


@inner
def note_before(tables: Tables, game: Game, move: Move, note: Note) -> None:
    seat = game.to_move
    in_seven = game.board.steps_left > 0
    if not in_seven or note.kind == NO_TURN:  # a position may begin in the middle of one
        erase(note)
        note.seat = seat
        note.held = game.hand_sizes[seat] + in_seven
        if move.kind == FOLD:
            note.kind = FOLDED
            for card in range(RANKS):
                note.face_up[card] = game.hands[seat, card]
            return
        note.card = 1 + move.card
        note.face_up[move.card] = move.kind != GIVE
        if move.kind == GIVE or move.kind == DISCARD:
            note.kind = GAVE if move.kind == GIVE else DISCARDED
            return
        note.kind = PLAYED
        note.colour = move.colour
        note.origin = tables.spot_of[move.colour, move.origin]
        note.target = tables.spot_of[move.colour, move.target]
    note.knocked_team += move.origin == BASE
    _count_bases(tables, game, note, -1)


@inner
def note_after(tables: Tables, game: Game, dealt: bool, note: Note) -> None:
    note.dealt = dealt
    if note.kind == PLAYED:
        _count_bases(tables, game, note, 1)
    if note.kind == GAVE and not game.giving:
        for seat in range(tables.players):
            note.face_up[seat] = game.gave[giver_to(tables, seat)]


@inline
def _as_seen(tables: Tables, seat: int, note: Note) -> None:
    back = tables.players - seat if seat else 0
    if note.kind != NO_TURN:
        note.seat = seat_after(tables, note.seat, back)
    if note.kind == PLAYED:
        note.colour = seat_after(tables, note.colour, back)
    if note.kind == GAVE:
        note.received = note.face_up[seat]
        for card in range(RANKS):
            note.face_up[card] = 0
        if note.seat != 0:
            note.card = 0


@kernel
def recall(table_array: Array, games: Array, rings: Array, index: Array, seats: Array, histories: Array) -> None:
    """Write the whole turns in each ring, the oldest first, as a seat saw them. A seat of NONE is the mover.

    A ring has one note more than a history, for the turn in progress.
    """
    tables = table_array[0]
    length = rings.shape[1]
    for row in range(len(index)):
        game = games[index[row]]
        seat = game.to_move if seats[row] == NONE else seats[row]
        slot = game.turn % length
        for column in range(length - 1):
            slot = slot + 1 if slot + 1 < length else 0
            copy(histories[row, column], rings[index[row], slot])
            _as_seen(tables, seat, histories[row, column])
