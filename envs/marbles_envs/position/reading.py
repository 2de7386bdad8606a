"""From a GIVEN position to a game. All that the engine's kernels take on trust is checked here."""

from typing import Any

from ..compiler import inner, kernel
from ..compiler.intrinsics import zero
from ..engine.bits import has_bit
from ..engine.dealing import seed_streams
from ..engine.structs import NONE, Array, Game, Tables
from ..rules import MAX_TURNS
from . import refusals
from .given import KEYS, NUMBERS, SEAT_SETS, Given, Reading
from .hands import deal_rest, place_cards
from .placing import can_finish_seven, place_marbles, resume_seven
from .refusals import refuse

_NUMBER_KEYS, _SET_KEYS = tuple(map(KEYS.index, NUMBERS)), tuple(map(KEYS.index, SEAT_SETS))


@inner
def _is_in_range(tables: Tables, given: Given, reading: Reading) -> bool:
    numbers = given.to_move, given.dealer, given.turn, given.round
    largest = tables.players - 1, tables.players - 1, int(MAX_TURNS), tables.rounds - 1
    for place in range(len(numbers)):
        if numbers[place] > largest[place]:
            return refuse(reading, refusals.OUT_OF_RANGE, _NUMBER_KEYS[place], largest[place], numbers[place])
    sets = given.passed, given.fresh, given.gifts_held
    for place in range(len(sets)):
        if sets[place] >> tables.players > 0:
            return refuse(reading, refusals.NO_SUCH_SEAT, _SET_KEYS[place], tables.players - 1)
    return True


@inner
def check(tables: Tables, given: Given, game: Game, reading: Reading) -> bool:
    """Set all of `game` but its seed and the cards that `deal_rest` adds. False if `reading` has a refusal."""
    zero(game)
    if not _is_in_range(tables, given, reading):
        return False
    game.to_move, game.turn, game.undrawn = given.to_move, max(given.turn, 0), given.undrawn > 0
    game.dealer = (given.to_move - 1) % tables.players if given.dealer == NONE else given.dealer
    for seat in range(tables.players):
        game.passed[seat] = has_bit(max(given.passed, 0), seat)
    in_seven = given.steps_left != NONE
    if game.undrawn and (in_seven or not tables.draws):
        return refuse(reading, refusals.NO_DRAW)
    if not place_marbles(tables, given, game, reading):
        return False
    game.over = game.winner != NONE or game.turn >= tables.max_turns
    if (in_seven and not resume_seven(tables, given, game, reading)) or not place_cards(tables, given, game, reading):
        return False
    return not in_seven or can_finish_seven(tables, game) or refuse(reading, refusals.ENDLESS_SEVEN)


@kernel
def check_position(table_array: Array, given_array: Array, state: Array, readings: Array) -> bool:
    return check(table_array[0], given_array[0], state[0], readings[0])


@kernel
def deal_position(table_array: Array, readings: Array, seed: Any, state: Array) -> None:
    """After `check_position`, and a shuffle of the reading's `rest`."""
    seed_streams(state[0], seed)
    deal_rest(table_array[0], readings[0], state[0])
