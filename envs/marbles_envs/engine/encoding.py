"""From a game to what one seat may know of it, and back. `marbles_envs.layout` names the fields."""

from typing import Any

import numpy as np

from ..compiler import inline, inner
from ..compiler.intrinsics import count_bits
from ..compiler.vectors import (
    as_integer,
    bytes_of,
    converting,
    divide,
    filling,
    loading,
    multiply,
    positive,
    store,
    subtract,
)
from ..rules.cards import RANKS
from .bits import has_bit
from .board import clear, is_home, seat_after
from .rounds import card_got, giver_to, has_picked
from .structs import BASE, CENTRE, MAX_HAND, MAX_PLAYERS, NONE, Array, Board, Game, Moves, Tables

_ROUNDING = np.float32(2.5e-4)  # what a value may have lost on its way, as through float16 or four decimals
_LANES = MAX_PLAYERS
_load, _load_four = loading(_LANES), loading(4)
_floats, _fill = converting(np.float32), filling(np.float32, _LANES)


@inline
def shows_hand(tables: Tables, places: int) -> bool:
    """Whether a player sees the hand that many places to the left."""
    return places == 0 or (tables.open_hands and tables.team_of[places] == 0)


@inline
def _from_seat(tables: Tables, values: Array, seat: int) -> Any:
    """A value for each seat as a vector of floats, from this seat leftwards."""
    packed = as_integer(_load(values, 0))
    wrapped = 8 * (tables.players - seat) - 1  # and one more, in a shift of its own: none may be of 64 bits
    return _floats(bytes_of(packed >> 8 * seat & (2 << wrapped) - 1 | packed << wrapped << 1))


@inline
def _encode_marbles(tables: Tables, board: Board, seat: int, out: Array) -> None:
    at, marbles, in_base = tables.at, tables.marbles, 0
    per_spot, per_marble = np.float32(1) / tables.divisor[at.marbles], np.float32(1) / tables.divisor[at.in_base]
    for places in range(tables.players):
        spots, first = board.spots[seat_after(tables, seat, places)], at.marbles + places * marbles
        four, fifth = _load_four(spots, 0), spots[4]
        store(out, first, multiply(_floats(four), per_spot))
        out[first + 4] = np.float32(fifth) * per_spot
        in_base |= (marbles - count_bits(positive(four)) - (fifth > 0)) << 8 * places
    store(out, at.in_base, multiply(_floats(bytes_of(in_base)), per_marble))
    store(out, at.at_home, multiply(_from_seat(tables, board.at_home, seat), per_marble))


@inline
def _encode_cards(tables: Tables, game: Game, seat: int, first: int, out: Array) -> None:
    """As many cards as a vector holds, from `first` on."""
    at = tables.at
    hand = _floats(_load(game.hands[seat], first))
    store(out, at.hand + first, hand)
    unseen = subtract(_floats(subtract(_load(tables.copies, first), _load(game.played_counts, first))), hand)
    places, row = tables.teams, at.partner_hands
    while places < tables.players:
        hand = _floats(_load(game.hands[seat_after(tables, seat, places)], first)) if tables.open_hands else _fill(0)
        store(out, row + first, hand)
        unseen = subtract(unseen, hand)
        places, row = places + tables.teams, row + RANKS
    store(out, at.unseen + first, divide(unseen, _load(tables.divisor, at.unseen + first)))


@inline
def encode(tables: Tables, game: Game, seat: int, out: Array) -> None:
    """The fields are written in their order, since a vector may run over into the next ones."""
    at, board, marbles, back = tables.at, game.board, tables.marbles, tables.players - seat
    _encode_marbles(tables, board, seat, out)
    _encode_cards(tables, game, seat, 0, out)
    _encode_cards(tables, game, seat, RANKS - _LANES, out)
    store(out, at.hand_sizes, multiply(_from_seat(tables, game.hand_sizes, seat), np.float32(1 / MAX_HAND)))
    store(out, at.passed, _from_seat(tables, game.passed, seat))
    store(out, at.to_move, _fill(0))
    store(out, max(at.round - _LANES, at.to_move), _fill(0))
    out[at.to_move + seat_after(tables, game.to_move, back)] = 1
    out[at.dealer + seat_after(tables, game.dealer, back)] = 1
    out[at.round] = game.round / tables.rounds
    out[at.steps_left] = board.steps_left / 7
    out[at.centre_locked] = board.centre_locked
    out[at.barred] = 0
    if board.barred != NONE:
        colour = board.colour_at[board.barred]
        for slot in range(marbles):
            if board.spots[colour, slot] == tables.spot_of[colour, board.barred]:
                index = seat_after(tables, colour, back) * marbles + slot
                out[at.barred] = (index + 1) / (tables.players * marbles)
    if tables.fresh_matters:
        for places in range(tables.players):
            out[at.fresh + places] = has_bit(board.fresh, seat_after(tables, seat, places))
    if tables.exchange:
        got = card_got(tables, game, seat)
        out[at.giving] = game.giving
        out[at.gift_held] = game.gift_held[seat]
        for card in range(RANKS):
            out[at.gave + card] = game.gave[seat] == 1 + card
            out[at.got + card] = got == 1 + card


@inline
def encode_mask(moves: Moves, legal: bool, out: Array) -> None:
    for action in range(len(out)):
        out[action] = 0
    if legal:
        for index in range(moves.count):
            out[moves.items[index].action] = 1


@inline
def offers_only(moves: Moves, mask: Array) -> bool:
    """Whether every action that `mask` offers is among `moves`."""
    offered = np.uint16(0)  # narrow, so that many are counted at once
    for action in range(len(mask)):
        offered = np.uint16(offered + np.uint16(mask[action] != 0))
    legal = 0
    for index in range(moves.count):
        legal += mask[np.uint16(moves.items[index].action)] != 0
    return offered == legal


@inline
def encode_all_hands(tables: Tables, game: Game, out: Array) -> None:
    """What a state has beyond the mover's observation."""
    for places in range(tables.players):
        out[tables.at.seat + places] = places == game.to_move
        for card in range(RANKS):
            out[tables.at.hands + places * RANKS + card] = game.hands[seat_after(tables, game.to_move, places), card]


@inline
def _is_on_grid(tables: Tables, observation: Array) -> bool:
    """Whether `encode` can write each value under these rules. Kernels check no bounds, so the rest relies on it."""
    divisors = tables.divisor
    most = tables.most
    sound = True
    for index in range(tables.at.hands):
        scaled = observation[index] * divisors[index]
        whole = np.rint(scaled)
        # Each comparison is false for a NaN. There is no branch, so that the loop is vectorised.
        sound &= (abs(scaled - whole) <= _ROUNDING * divisors[index]) & (whole >= 0) & (whole <= most[index])
    return sound


@inline
def _count(tables: Tables, observation: Array, index: int) -> int:
    """The whole number that a value stands for."""
    place = np.uint64(index)  # numba tests a signed index for counting from the end
    return int(observation[place] * tables.divisor[place] + np.float32(0.5))


@inline
def _decode_board(tables: Tables, observation: Array, game: Game) -> bool:
    at, board = tables.at, game.board
    clear(board)
    board.steps_left = _count(tables, observation, at.steps_left)
    board.centre_locked = _count(tables, observation, at.centre_locked)
    barred = _count(tables, observation, at.barred) - 1
    sound = True
    for colour in range(tables.players):
        in_base = 0
        for slot in range(tables.marbles):
            index = colour * tables.marbles + slot
            spot = _count(tables, observation, at.marbles + index)
            hole = tables.hole_of[colour, spot]
            board.spots[colour, slot] = spot
            if hole == BASE:
                in_base += 1
                continue
            out_of_order = slot > 0 and spot > board.spots[colour, slot - 1]
            if out_of_order or board.colour_at[hole] != NONE:
                return False
            board.colour_at[hole] = colour
            board.at_home[colour] += is_home(tables, hole)
            if index == barred and (hole != CENTRE or tables.splits):
                board.barred = hole
        sound &= in_base == _count(tables, observation, at.in_base + colour)
        sound &= board.at_home[colour] == _count(tables, observation, at.at_home + colour)
        if tables.fresh_matters and _count(tables, observation, at.fresh + colour):
            board.fresh |= 1 << colour
            sound &= board.colour_at[tables.hole_of[colour, tables.start_spot]] == colour
    return sound


@inner
def _decode_exchange(tables: Tables, observation: Array, game: Game) -> bool:
    """The observer knows two gifts at most. A card that it has picked or that its partner holds counts as unseen."""
    at, giver = tables.at, giver_to(tables, 0)
    game.giving = _count(tables, observation, at.giving)
    game.gift_held[0] = _count(tables, observation, at.gift_held)
    given = got = 0
    for card in range(RANKS):
        if _count(tables, observation, at.gave + card):
            game.gave[0] = 1 + card
            given += 1
        if _count(tables, observation, at.got + card):
            game.gave[giver] = 1 + card
            game.gift_held[giver] = game.hands[0, card] > 0
            got += 1
    if game.giving:
        sound = given == has_picked(tables, game, 0) and got == game.gift_held[0] == game.board.steps_left == 0
        for seat in range(tables.players):
            sound &= game.hand_sizes[seat] + has_picked(tables, game, seat) == tables.deals[game.round]
        return sound
    return game.gift_held[0] <= given <= 1 and got <= 1


@inner
def decode(tables: Tables, observation: Array, game: Game) -> bool:
    """Fill `game` with what the observer knows, as seat 0. Hidden hands have their sizes and no cards.

    False if the array is no observation under these rules: a value is off their grid, or two fields disagree.
    """
    if not _is_on_grid(tables, observation):
        return False
    at = tables.at
    game.turn = game.over = game.undrawn = game.giving = game.stock_size = game.played_size = 0
    game.winner = NONE
    game.round = _count(tables, observation, at.round)
    for card in range(RANKS):
        game.played_counts[card] = tables.copies[card] - _count(tables, observation, at.unseen + card)
    sound = True
    movers = dealers = 0
    row = at.hand
    for seat in range(tables.players):
        game.hand_sizes[seat] = _count(tables, observation, at.hand_sizes + seat)
        game.passed[seat] = _count(tables, observation, at.passed + seat)
        game.gave[seat] = game.gift_held[seat] = 0
        if _count(tables, observation, at.to_move + seat):
            game.to_move = seat
            movers += 1
        if _count(tables, observation, at.dealer + seat):
            game.dealer = seat
            dealers += 1
        for card in range(RANKS):
            game.hands[seat, card] = 0
        if shows_hand(tables, seat):
            held = 0
            for card in range(RANKS):
                game.hands[seat, card] = _count(tables, observation, row + card)
                game.played_counts[card] -= game.hands[seat, card]
                held += game.hands[seat, card]
                sound &= game.played_counts[card] >= 0
            sound &= held == game.hand_sizes[seat]
            row += RANKS  # the partners' hands follow the observer's
    if not (sound and movers == 1 and dealers == 1 and _decode_board(tables, observation, game)):
        return False
    return _decode_exchange(tables, observation, game) if tables.exchange else True
