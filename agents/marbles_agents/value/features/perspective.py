"""The game as one seat sees it, turned its way. Every group reads the track and the unseen cards from here."""

from typing import Any, TypeAlias

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.intrinsics import count_bits
from marbles_envs.compiler.vectors import add, backwards, differing, loading, positive, store
from marbles_envs.engine.bits import lowest_bit, without_lowest
from marbles_envs.engine.board import seat_after
from marbles_envs.engine.dealing import cards_held, unseen
from marbles_envs.engine.structs import HOLES, MAX_PLAYERS, SPOTS, Board, Game, Tables, struct
from marbles_envs.rules.cards import RANKS

from .group import MOVER, NEXT, OTHER, PARTNER, STAGES, Inputs

GAPS = 16  # how many holes one look along the track takes in
_COUNT_BITS = 5  # of a card's copies
PERSPECTIVE = struct(
    seat="i8",
    cards="i8",  # in its hand, one bit for each
    all_unseen="i8",
    unseen=("i8", (RANKS,)),  # less the open cards of the next partner
    unseen_bits=("i8", (_COUNT_BITS,)),  # for each binary digit of `unseen`, the cards that have it
    place=("i1", (MAX_PLAYERS,)),  # of each colour, to the seat's left
    kin=("i1", (MAX_PLAYERS,)),  # of each colour
    threat_odds=("i1", (MAX_PLAYERS, GAPS)),  # see `neighbours`
    known=("i8", (MAX_PLAYERS,)),  # this and the next two: see `replies`
    choices=("i8", (MAX_PLAYERS,)),
    per_card=("i8", (MAX_PLAYERS,)),
    ring=("i1", (3 * HOLES,)),  # 1 + the colour in each hole of the track, three times over, so that no look wraps
)
Perspective: TypeAlias = Any
LOOKUPS = {"role": ("i1", (MAX_PLAYERS,)), "kin": ("i1", (MAX_PLAYERS,)), "stage": ("i1", (SPOTS,))}
_load_window, _load_holes = loading(GAPS), loading(64)


def prepare(rules: Rules, inputs: Inputs) -> None:
    """Roles and kins by place, and stages by spot."""
    places = np.arange(rules.players)
    partner = (places % rules.teams == 0) & (places > 0)
    inputs["role"][places] = places + partner * (MAX_PLAYERS - 1)
    inputs["kin"][places] = np.select([places == 0, partner, places == 1], [MOVER, PARTNER, NEXT], OTHER)
    inputs["stage"][1 : rules.track + 1] = np.arange(rules.track) * STAGES // rules.track
    if rules.entrance == 0:  # a marble on that hole has mostly just come out
        inputs["stage"][rules.track] = 0
    inputs["stage"][rules.track + rules.marbles + 1] = STAGES * 3 // 4


@inline
def look(tables: Tables, inputs: Inputs, game: Game, seat: int, view: Perspective) -> None:
    """Fill `view` with what `seat` knows."""
    view.seat = seat
    view.cards = cards_held(game, seat)
    view.all_unseen = 0
    partner = seat_after(tables, seat, tables.teams)
    for digit in range(_COUNT_BITS):
        view.unseen_bits[digit] = 0
    for card in range(RANKS):
        copies = unseen(tables, game, seat, card) - game.hands[partner, card] * (tables.open_hands & (partner != seat))
        view.unseen[card] = copies
        view.all_unseen += copies
        for digit in range(_COUNT_BITS):
            view.unseen_bits[digit] |= (copies >> digit & 1) << card
    for place in range(tables.players):
        view.place[seat_after(tables, seat, place)] = place
        view.kin[seat_after(tables, seat, place)] = inputs.kin[place]
    for lap in range(3):  # each lap writes over what the one before spilt past its end
        for first in range(0, tables.track, 64):
            store(view.ring, lap * tables.track + first, add(_load_holes(game.board.colour_at, first), 1))


@inline
def unseen_among(view: Perspective, cards: int) -> int:
    """The unseen copies of a set of cards."""
    copies = 0
    for digit in range(_COUNT_BITS):
        copies += count_bits(view.unseen_bits[digit] & cards) << digit
    return copies


@inline
def marbles_from(view: Perspective, hole: int) -> int:
    """Which of the GAPS holes from this one on hold a marble, one bit for each."""
    return positive(_load_window(view.ring, hole))


@inline
def marbles_behind(tables: Tables, view: Perspective, hole: int) -> int:
    """Likewise, going backward from the hole before this one."""
    return positive(backwards(_load_window(view.ring, hole + tables.track - GAPS)))


@inline
def set_hole(tables: Tables, view: Perspective, hole: int, colour: int) -> None:
    for lap in range(3):
        view.ring[hole + lap * tables.track] = colour + 1


@inline
def changed_holes(before: Board, after: Board, first: int) -> int:
    """Among 64 holes from `first`, one bit for each. The last 64 overlap those before them, so as to end with HOLES."""
    start = min(first, HOLES - 64)
    changed = differing(_load_holes(before.colour_at, start), _load_holes(after.colour_at, start))
    return changed if start == first else (changed >> (first - start)) & ((1 << (HOLES - first)) - 1)


@inner
def show_board(tables: Tables, view: Perspective, shown: Board, wanted: Board) -> None:
    """Make `view` show another board."""
    for first in range(0, tables.track, 64):
        changed = changed_holes(shown, wanted, first)
        while changed:
            hole = first + lowest_bit(changed)
            changed = without_lowest(changed)
            if hole < tables.track:
                set_hole(tables, view, hole, wanted.colour_at[hole])
