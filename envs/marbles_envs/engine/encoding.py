"""From a game to what one seat may know of it, and back. `marbles_envs.layout` names the fields."""

import numpy as np

from ..rules.cards import RANKS
from ..util.compiling import inline, inner
from .board import clear, is_home, seat_after
from .dealing import shuffle_played_under_stock, take_card, unseen
from .structs import BASE, CENTRE, MAX_HAND, MAX_PLAYERS, NONE, Array, Game, Moves, Tables

_ROUNDING = np.float32(2.5e-4)  # what a value may have lost on its way, as through float16 or four decimals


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
        in_base = 0
        for slot in range(marbles):
            out[at.marbles + places * marbles + slot] = np.float32(board.spots[other, slot]) * per_spot
            in_base += board.spots[other, slot] == 0
        out[at.in_base + places] = np.float32(in_base) * per_marble
        out[at.at_home + places] = np.float32(board.at_home[other]) * per_marble
        out[at.hand_sizes + places] = np.float32(game.hand_sizes[other]) * np.float32(1 / MAX_HAND)
        out[at.passed + places] = game.passed[other]
        out[at.to_move + places] = other == game.to_move
        out[at.dealer + places] = other == game.dealer
    hand, hidden = out[at.hand :], out[at.unseen :]
    for card in range(RANKS):
        hand[card] = game.hands[seat, card]
        hidden[card] = unseen(tables, game, seat, card)
    places, row = tables.teams, out[at.partner_hands :]
    while places < tables.players:
        for card in range(RANKS):
            row[card] = game.hands[seat_after(tables, seat, places), card] if tables.open_hands else 0
            hidden[card] -= row[card]
        places, row = places + tables.teams, row[RANKS:]
    for card in range(RANKS):
        hidden[card] /= np.float32(tables.copies[card])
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
            if index == barred and hole != CENTRE:
                board.barred = hole
        sound &= in_base == _count(tables, observation, at.in_base + colour)
        sound &= board.at_home[colour] == _count(tables, observation, at.at_home + colour)
    return sound


@inner
def decode(tables: Tables, observation: Array, game: Game) -> bool:
    """Fill `game` with what the observer knows, as seat 0. Hidden hands have their sizes and no cards.

    False if the array is no observation under these rules: a value is off their grid, or two fields disagree.
    """
    if not _is_on_grid(tables, observation):
        return False
    at = tables.at
    game.turn = game.over = game.undrawn = game.stock_size = game.played_size = 0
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
    return sound and movers == 1 and dealers == 1 and _decode_board(tables, observation, game)


@inner
def guess_unseen(tables: Tables, game: Game) -> bool:
    """Complete a decoded game: deal the unseen cards to the hidden hands and the stock, by the game's card stream."""
    pile = 0
    for card in range(RANKS):
        left = unseen(tables, game, 0, card)
        for seat in range(1, tables.players):
            left -= game.hands[seat, card]
        for _ in range(game.played_counts[card]):
            game.played[pile] = card
            pile += 1
        game.played_counts[card] = left  # for a moment, so that the one shuffle serves
    shuffle_played_under_stock(game)
    game.played_size = pile
    for index in range(pile):
        game.played_counts[game.played[index]] += 1
    for seat in range(MAX_PLAYERS):
        game.draws_by_hand[seat] = 0
        if seat < tables.players and not shows_hand(tables, seat):
            size, game.hand_sizes[seat] = game.hand_sizes[seat], 0
            if size > game.stock_size:
                return False
            for _ in range(size):
                take_card(game, seat)
    to_deal = 0
    for later in range(game.round + 1, tables.rounds):
        to_deal += tables.deals[later] * tables.players
    return game.stock_size >= to_deal
