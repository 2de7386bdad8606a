"""From a game to its GIVEN position: the whole of it, or what one seat knows."""

from ..compiler import inline, inner, kernel
from ..engine.encoding import shows_hand
from ..engine.rounds import giver_to
from ..engine.structs import NONE, Array, Game, Tables
from ..rules.cards import RANKS
from .given import NOT_PICKED, UNKNOWN, Given, names_hand
from .rounds import stock_after, stock_tells_round


@inline
def sees_hand(tables: Tables, seat: int, other: int) -> bool:
    return shows_hand(tables, (other - seat) % tables.players)


@inner
def _write_played(game: Game, given: Given) -> None:
    given.played_size = game.played_size
    for place in range(game.played_size):
        given.played[place] = game.played[place]


@inner
def hide(tables: Tables, game: Game, seat: int, given: Given) -> None:
    """Take from the position of `game` all that a seat cannot see, but keep what the stock's length tells everybody."""
    all_named = True
    for other in range(tables.players):
        all_named &= names_hand(given, other)
        if not sees_hand(tables, seat, other):
            given.named &= ~(1 << other)
        knows_gift = other == seat or (other == giver_to(tables, seat) and not game.giving)
        if given.gave[other] != NONE and not knows_gift:
            given.gave[other] = UNKNOWN if game.gave[other] else NOT_PICKED
    if given.gifts_held != NONE:
        given.gifts_held &= 1 << seat
    if given.stock_size != NONE and stock_tells_round(tables):
        given.round = game.round
    if given.stock_size != NONE and all_named and not game.giving:
        _write_played(game, given)  # the very cards that are left over
    given.stock_size = NONE


@inner
def _write_seat(tables: Tables, game: Game, seat: int, given: Given) -> None:
    for slot in range(tables.marbles):
        given.marbles[seat, slot] = tables.hole_of[seat, game.board.spots[seat, slot]]
    given.hand_sizes[seat] = 0
    for card in range(RANKS):
        for _ in range(game.hands[seat, card]):
            given.hands[seat, given.hand_sizes[seat]] = card
            given.hand_sizes[seat] += 1
    given.named |= 1 << seat
    given.passed |= game.passed[seat] << seat
    given.gave[seat] = NONE
    if tables.exchange:
        given.gave[seat] = game.gave[seat] - 1 if game.gave[seat] else NOT_PICKED
        given.gifts_held |= game.gift_held[seat] << seat


@kernel
def write_given(table_array: Array, state: Array, seat: int, given_array: Array) -> None:
    """Every key that applies to the game `state[0]`, as `seat` knows it. NONE knows all."""
    tables, game, given = table_array[0], state[0], given_array[0]
    board = game.board
    given.to_move, given.dealer, given.turn = game.to_move, game.dealer, game.turn
    given.undrawn = 1 if game.undrawn else NONE
    given.fresh = board.fresh if tables.fresh_matters else NONE
    given.giving, given.gifts_held = (int(game.giving), 0) if tables.exchange else (NONE, NONE)
    told = tables.draws or (stock_tells_round(tables) and stock_after(tables, game.round) == game.stock_size)
    given.round = NONE if told else game.round
    given.steps_left = board.steps_left if board.steps_left else NONE
    given.barred_hole, given.centre_locked = board.barred, board.centre_locked
    given.barred_seat = NONE if board.barred == NONE else board.colour_at[board.barred]
    given.named = given.passed = given.partial_pile = 0
    for other in range(tables.players):
        _write_seat(tables, game, other, given)
    given.stock_size = game.stock_size
    for place in range(game.stock_size):
        given.stock[place] = game.stock[game.stock_size - 1 - place]
    _write_played(game, given)
    if seat != NONE:
        hide(tables, game, seat, given)
