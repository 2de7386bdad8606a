"""The other seats, and how far the deal has come."""

from marbles_envs.compiler import inline
from marbles_envs.engine.board import seat_after
from marbles_envs.engine.structs import MAX_PLAYERS, Array, Game, Tables

from .group import HAND_SIZES, ROLES, Group, Inputs, put, put_if
from .perspective import Perspective

SEAT = Group("seat", ROLES, HAND_SIZES, 2)  # its cards, and whether it passed
ROUND = Group("round", 4, MAX_PLAYERS)  # the rounds before the next shuffle, and who deals
WAITING = Group("waiting", ROLES)  # who is to move, for a seat that has not just moved itself
_seat, _round, _waiting = SEAT.index, ROUND.index, WAITING.index


@inline
def list_seats(tables: Tables, inputs: Inputs, view: Perspective, game: Game, active: Array, count: int) -> int:
    for place in range(1, tables.players):
        seat = seat_after(tables, view.seat, place)
        count = put(active, count, _seat(inputs, inputs.role[place], game.hand_sizes[seat], game.passed[seat]))
    rounds_left = min(tables.rounds - 1 - game.round, 3)
    count = put_if(active, count, _round(inputs, rounds_left, view.place[game.dealer]), tables.rounds > 1)
    return put_if(active, count, _waiting(inputs, inputs.role[view.place[game.to_move]]), game.to_move != view.seat)
