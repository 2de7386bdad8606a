"""From a game to what one seat may know of it, and back. `marbles_envs.layout` names the fields."""

import numpy as np

from ..rules.cards import RANKS
from ..util.compiling import inline, inner
from .board import clear, is_home, seat_after
from .dealing import shuffle_played_under_stock, take_card, unseen
from .structs import BASE, CENTRE, MAX_HAND, MAX_PLAYERS, NONE, Array, Game, Moves, Tables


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
def encode_all_hands(tables: Tables, game: Game, out: Array) -> None:
    """What a state has beyond the mover's observation."""
    for places in range(tables.players):
        out[tables.at.seat + places] = places == game.to_move
        for card in range(RANKS):
            out[tables.at.hands + places * RANKS + card] = game.hands[seat_after(tables, game.to_move, places), card]


@inline
def _count(value: float, scale: int, most: int) -> int:
    """A scaled value as a whole number. Kernels check no bounds, so whatever comes in is held within them."""
    scaled = value * np.float32(scale) + np.float32(0.5)
    return int(scaled) if 0 <= scaled < most + 1 else 0


@inline
def _decode_board(tables: Tables, observation: Array, game: Game) -> bool:
    at, board = tables.at, game.board
    clear(board)
    board.steps_left = _count(observation[at.steps_left], 7, 6)
    board.centre_locked = observation[at.centre_locked] > 0
    barred = _count(observation[at.barred], tables.players * tables.marbles, tables.players * tables.marbles) - 1
    for colour in range(tables.players):
        for slot in range(tables.marbles):
            index = colour * tables.marbles + slot
            spot = _count(observation[at.marbles + index], tables.last_spot + 1, tables.last_spot + tables.centre)
            hole = tables.hole_of[colour, spot]
            board.spots[colour, slot] = spot
            if hole != BASE:
                if board.colour_at[hole] != NONE or (slot and spot > board.spots[colour, slot - 1]):
                    return False
                board.colour_at[hole] = colour
                board.at_home[colour] += is_home(tables, hole)
                if index == barred and hole != CENTRE:
                    board.barred = hole
    return True


@inner
def decode(tables: Tables, observation: Array, game: Game) -> bool:
    """Fill `game` with what the observer knows, as seat 0. Hidden hands have their sizes and no cards.

    False if the array is no observation under these rules.
    """
    at = tables.at
    game.turn = game.over = game.undrawn = game.to_move = game.dealer = game.stock_size = game.played_size = 0
    game.winner = NONE
    game.round = _count(observation[at.round], tables.rounds, tables.rounds - 1)
    for card in range(RANKS):
        copies = tables.copies[card]
        game.played_counts[card] = copies - _count(observation[at.unseen + card], copies, copies)
    sound, row = True, at.hand
    for seat in range(tables.players):
        game.hand_sizes[seat] = _count(observation[at.hand_sizes + seat], MAX_HAND, MAX_HAND)
        game.passed[seat] = observation[at.passed + seat] > 0
        if observation[at.to_move + seat] > 0:
            game.to_move = seat
        if observation[at.dealer + seat] > 0:
            game.dealer = seat
        for card in range(RANKS):
            game.hands[seat, card] = 0
        if shows_hand(tables, seat):
            held = 0
            for card in range(RANKS):
                game.hands[seat, card] = _count(observation[row + card], 1, MAX_HAND)
                game.played_counts[card] -= game.hands[seat, card]
                held += game.hands[seat, card]
                sound &= game.played_counts[card] >= 0
            sound &= held == game.hand_sizes[seat]
            row += RANKS  # the partners' hands follow the observer's
    return _decode_board(tables, observation, game) and sound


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
