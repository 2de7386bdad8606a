"""The board of a given position: its marbles, which of them are fresh, and a seven in progress."""

from ..compiler import inline, inner
from ..engine.bits import has_bit
from ..engine.board import clear, marbles_to_go, shift
from ..engine.moves.listing import list_moves, new_plain_moves
from ..engine.structs import BASE, CENTRE, NONE, PART, Game, Tables
from . import refusals
from .given import Given, Reading
from .refusals import refuse


@inner
def place_marbles(tables: Tables, given: Given, game: Game, reading: Reading) -> bool:
    board = game.board
    clear(board)
    for colour in range(tables.players):
        for slot in range(tables.marbles):
            hole = given.marbles[colour, slot]
            if board.colour_at[hole] != NONE:
                return refuse(reading, refusals.SHARED_HOLE, hole)
            if hole != BASE:
                shift(tables, board, colour, BASE, hole)
    game.winner = NONE
    for team in range(tables.teams):
        if marbles_to_go(tables, board, team) == 0:
            if game.winner != NONE:
                return refuse(reading, refusals.TWO_WINNERS)
            game.winner = team
    for seat in range(tables.players):
        on_start = board.colour_at[seat * tables.section] == seat
        fresh = on_start if given.fresh == NONE else has_bit(given.fresh, seat)
        if fresh and not on_start:
            return refuse(reading, refusals.NOT_ON_START, seat, seat * tables.section)
        board.fresh |= (fresh and tables.fresh_matters) << seat
    return True


@inline
def _is_movers_team(tables: Tables, game: Game, colour: int) -> bool:
    return colour != NONE and tables.team_of[colour] == tables.team_of[game.to_move]


@inner
def resume_seven(tables: Tables, given: Given, game: Game, reading: Reading) -> bool:
    board, seat, hole = game.board, given.barred_seat, given.barred_hole
    if game.over:
        return refuse(reading, refusals.SEVEN_AFTER_THE_END)
    if not tables.cards_with[PART]:
        return refuse(reading, refusals.NO_SEVEN)
    if not 1 <= given.steps_left <= 6:
        return refuse(reading, refusals.STEPS_LEFT, given.steps_left)
    if given.centre_locked > 0 and tables.splits:
        return refuse(reading, refusals.LOCKED_SPLIT)
    if given.centre_locked > 0 and not _is_movers_team(tables, game, board.colour_at[CENTRE]):
        return refuse(reading, refusals.NOTHING_LOCKED)
    if hole == NONE and tables.splits:
        return refuse(reading, refusals.NO_BARRED)
    if hole != NONE:
        never_left = hole == CENTRE and not tables.splits
        if board.colour_at[hole] != seat or never_left or not _is_movers_team(tables, game, seat):
            return refuse(reading, refusals.WRONG_BARRED, seat, hole)
    board.steps_left, board.barred, board.centre_locked = given.steps_left, hole, given.centre_locked > 0
    return True


@inner
def can_finish_seven(tables: Tables, game: Game) -> bool:
    parts = new_plain_moves()
    list_moves(tables, game.board, game.to_move, 0, parts)
    return parts.count > 0
