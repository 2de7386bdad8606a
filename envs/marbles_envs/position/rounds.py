"""Which round a given position is in, and how many cards a hand of unknown size then holds."""

from ..compiler import inline, inner
from ..engine.rounds import has_picked
from ..engine.structs import NONE, Game, Tables
from ..rules.cards import RANKS
from . import refusals
from .given import Given, Reading
from .refusals import refuse


@inner
def pack_size(tables: Tables) -> int:
    cards = 0
    for card in range(RANKS):
        cards += tables.copies[card]
    return cards


@inner
def stock_after(tables: Tables, index: int) -> int:
    """How many cards the deal of a round leaves, if the pack was whole before the first."""
    cards = pack_size(tables)
    for earlier in range(index + 1):
        cards -= tables.players * tables.deals[earlier]
    return cards


@inner
def stock_tells_round(tables: Tables) -> bool:
    """It does if the rounds use up the pack exactly."""
    return stock_after(tables, tables.rounds - 1) == 0


@inner
def set_aside(tables: Tables, game: Game, seat: int) -> int:
    """1 while a seat's pick for the exchange is in no hand."""
    return 1 if game.giving and has_picked(tables, game, seat) else 0


@inner
def _misfit(tables: Tables, given: Given, game: Game, index: int) -> int:
    """The size of the largest hand that a round cannot have, or NONE."""
    wrong = NONE
    for seat in range(tables.players):
        size = given.hand_sizes[seat] + set_aside(tables, game, seat)
        fits = size == tables.deals[index] if game.giving else size <= tables.deals[index]
        if given.hand_sizes[seat] != NONE and not fits:
            wrong = max(wrong, size)
    return wrong


@inner
def has_room(tables: Tables, given: Given, game: Game, index: int) -> bool:
    """Whether the deals up to a round's have given out as many cards as are known to be out."""
    out = game.played_size + (given.hand_sizes[game.to_move] == NONE)
    for seat in range(tables.players):
        if given.hand_sizes[seat] != NONE:
            out += given.hand_sizes[seat] + set_aside(tables, game, seat)
    return not stock_tells_round(tables) or out <= pack_size(tables) - stock_after(tables, index)


@inner
def find_round(tables: Tables, given: Given, game: Game, reading: Reading) -> bool:
    """The one that is given, or that the stock tells, or else the first that fits."""
    by_stock = given.stock_size != NONE and stock_tells_round(tables)
    found, any_fits = int(given.round), False
    for index in range(tables.rounds):
        fits = _misfit(tables, given, game, index) == NONE
        any_fits |= fits
        possible = stock_after(tables, index) == given.stock_size if by_stock else fits
        if found == NONE and possible and (by_stock or has_room(tables, given, game, index)):
            found = index
    if found == NONE and by_stock:
        return refuse(reading, refusals.STOCK_SIZE, given.stock_size, stock_after(tables, 0))
    if found == NONE:
        return refuse(reading, refusals.PILE_SIZE if any_fits else refusals.UNEVEN_EXCHANGE, game.played_size)
    game.round, wrong = found, _misfit(tables, given, game, found)
    return wrong == NONE or refuse(reading, refusals.NOT_AS_DEALT, tables.deals[found], wrong)


@inline
def has_folded(tables: Tables, game: Game, seat: int) -> bool:
    return tables.folds and game.passed[seat] != 0


@inner
def usual_size(tables: Tables, given: Given, game: Game, seat: int) -> int:
    """As many as the mover began its turn with, and one fewer for those who came before it in this lap."""
    dealt, own, laid = tables.deals[game.round], given.hand_sizes[game.to_move], game.board.steps_left > 0
    began = dealt if own == NONE else min(dealt, own + laid)
    has_laid = laid if seat == game.to_move else has_picked(tables, game, seat)
    return 0 if has_folded(tables, game, seat) else max(began - has_laid, 0)


@inner
def fit_unknown_hands(tables: Tables, given: Given, game: Game, reading: Reading, spare: int, exact: bool) -> int:
    """Let hands of unknown size give or take cards until the count comes out. Returns the cards still spare."""
    dealt = tables.deals[game.round]
    for _ in range(dealt):
        for seat in range(tables.players):
            if given.hand_sizes[seat] != NONE or has_folded(tables, game, seat):
                continue
            if spare < 0 and reading.held[seat] > (seat == game.to_move):
                reading.held[seat] -= 1
                spare += 1
            elif spare > 0 and exact and reading.held[seat] < dealt:
                reading.held[seat] += 1
                spare -= 1
    return spare
