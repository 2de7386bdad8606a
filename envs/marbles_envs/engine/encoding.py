"""From a game to what one seat may know of it, and back. `marbles_envs.layout` names the fields."""

import numpy as np

from ..compiler import inline, inner
from ..compiler.intrinsics import on_stack
from ..rules.cards import RANKS
from .bits import has_bit
from .board import clear, is_home, seat_after
from .dealing import unseen
from .rounds import card_got, giver_to, has_picked
from .structs import BASE, CENTRE, MAX_HAND, MAX_MARBLES, NONE, Array, Game, Moves, Tables, struct

_ROUNDING = np.float32(2.5e-4)  # what a value may have lost on its way, as through float16 or four decimals
_new_counts = on_stack(struct(of=("f4", (2, RANKS))))


@inline
def shows_hand(tables: Tables, places: int) -> bool:
    """Whether a player sees the hand that many places to the left."""
    return places == 0 or (tables.open_hands and tables.team_of[places] == 0)


@inline
def encode(tables: Tables, game: Game, seat: int, out: Array) -> None:
    at, board, marbles = tables.at, game.board, tables.marbles
    per_spot, per_marble = np.float32(1 / (tables.last_spot + 1)), np.float32(1 / marbles)
    for places in range(tables.players):
        other = seat_after(tables, seat, places)
        in_base, first = 0, at.marbles + places * marbles
        for slot in range(MAX_MARBLES):  # a loop of a fixed length is unrolled
            if slot < marbles:
                spot = board.spots[other, slot]
                out[first + slot] = np.float32(spot) * per_spot
                in_base += spot == 0
        out[at.in_base + places] = np.float32(in_base) * per_marble
        out[at.at_home + places] = np.float32(board.at_home[other]) * per_marble
        out[at.hand_sizes + places] = np.float32(game.hand_sizes[other]) * np.float32(1 / MAX_HAND)
        out[at.passed + places] = game.passed[other]
        out[at.to_move + places] = other == game.to_move
        out[at.dealer + places] = other == game.dealer
    hand, hidden = out[at.hand :], out[at.unseen :]
    counts = _new_counts().of  # apart from `out`, which might overlap anything, so that these loops are vectorised
    for card in range(RANKS):
        counts[0, card] = game.hands[seat, card]
        counts[1, card] = unseen(tables, game, seat, card)
    places, row = tables.teams, out[at.partner_hands :]
    while places < tables.players:
        for card in range(RANKS):
            row[card] = 0
        for card in range(RANKS if tables.open_hands else 0):
            row[card] = game.hands[seat_after(tables, seat, places), card]
            counts[1, card] -= row[card]
        places, row = places + tables.teams, row[RANKS:]
    divisors = tables.divisor[at.unseen :]
    for card in range(RANKS):
        counts[1, card] /= divisors[card]
    for card in range(RANKS):
        hand[card] = counts[0, card]
        hidden[card] = counts[1, card]
    out[at.round] = game.round / tables.rounds
    out[at.steps_left] = board.steps_left / 7
    out[at.centre_locked] = board.centre_locked
    out[at.barred] = 0
    if board.barred != NONE:
        colour = board.colour_at[board.barred]
        for slot in range(marbles):
            if board.spots[colour, slot] == tables.spot_of[colour, board.barred]:
                index = seat_after(tables, colour, tables.players - seat) * marbles + slot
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
