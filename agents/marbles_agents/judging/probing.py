"""What a seat could do if it held a card. The engine is asked about made-up hands, so no rule is stated here."""

from collections.abc import Iterable

import numpy as np

from marbles_envs import CARDS
from marbles_envs.engine.structs import FOLD, NONE, PART, Array
from marbles_envs.games import Games, take_structs
from marbles_envs.position.turns import Part, legal_parts


def _holding(games: Games, seat: int, cards: Iterable[int]) -> Games:
    """For each card, a copy of the game in which `seat` begins a turn with that card alone.

    A game's list of moves has room for one hand only, so the cards cannot be tried all at once.
    """
    held = np.fromiter(cards, int)
    state = take_structs(games.state, np.zeros(len(held), int))
    state["to_move"] = seat
    state["over"] = 0
    state["giving"] = 0
    state["hands"][:, seat] = held[:, None] == np.arange(len(CARDS))
    state["board"]["steps_left"] = 0
    state["board"]["barred"] = NONE
    return Games.of(games.rules, state)


def moves_with(games: Games, seat: int, cards: Iterable[int]) -> Array:
    """`plays_with` as MOVE structs, which is quicker."""
    copies = _holding(games, seat, cards)
    items = copies.legal["items"]
    moves = take_structs(items, np.arange(items.shape[1]) < copies.legal["count"][:, None])
    return moves[moves["kind"] < FOLD]


def colours_moved(games: Games, seat: int, by_seven: bool) -> list[int]:
    """The colours that some card of the pack would let `seat` move. A seven may be free to move more than the rest."""
    moves = moves_with(games, seat, np.flatnonzero(games.rules.pack))
    return sorted(set(moves["colour"][(moves["kind"] != PART) | by_seven].tolist()))


def plays_with(games: Games, seat: int, cards: Iterable[int]) -> list[Part]:
    """Every way in which `seat` could begin to play one of `cards` on this board."""
    copies = _holding(games, seat, cards)
    return [part for index in range(len(copies)) for part in legal_parts(copies, index) if part.kind == "play"]


def after(games: Games, actions: Iterable[int]) -> Games:
    """A copy of the game, with these actions taken."""
    copy = games.take(0)
    for action in actions:
        copy.step([action])
    return copy
