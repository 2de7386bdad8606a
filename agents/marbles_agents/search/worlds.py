"""Worlds: whole games that fit what one seat has seen, with that seat as seat 0 and the hidden cards guessed."""

import numpy as np

from marbles_envs import Rules
from marbles_envs.engine.structs import DISCARD, HAND, LEAP, MAX_CARDS, NONE, SWAP, Array
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import Games, take_structs
from marbles_envs.rules.cards import JOKER, RANKS


def sample_worlds(rules: Rules, observations: Array, seeds: Array) -> Array:
    """float32[rows, observation], uint64[rows, worlds] -> GAME[rows * worlds]. A seed also fixes every future card."""
    count = seeds.shape[1]
    state = Games.guessed(rules, np.repeat(observations, count, axis=0), seeds.ravel()).state
    if not rules.deals:
        for seat in range(1, rules.players):
            rows = np.flatnonzero(state["passed"][::count, seat])
            if len(rows) and not (rules.open_hands and seat % rules.teams == 0):
                playable = _playable(rules, take_structs(state, rows * count), seat)
                worlds = (rows[:, None] * count + np.arange(count)).ravel()
                _swap_out(state, worlds, seat, np.repeat(playable, count, axis=0))
    return state


def _playable(rules: Rules, state: Array, seat: int) -> Array:
    """bool[games, cards]: what a seat that has just discarded cannot have held, judged by the board as it is now.

    Swaps and leaps are left out: they depend on the others' marbles, which have moved since. So is a Joker that may
    have been kept by choice.
    """
    state["to_move"] = seat
    state["board"]["steps_left"] = state["board"]["centre_locked"] = 0
    state["board"]["barred"] = NONE
    cards_with = tables_for(rules)["cards_with"][0]
    unsure = cards_with[SWAP] | cards_with[LEAP] | rules.joker_optional << JOKER
    cards = np.flatnonzero(~unsure >> np.arange(RANKS) & 1)
    playable = np.zeros((len(state), RANKS), bool)
    for hand in np.split(cards, range(HAND, len(cards), HAND)):  # a game's list has room for one hand's moves
        state["hands"][:, seat] = np.isin(np.arange(RANKS), hand)
        legal = Games.of(rules, state).legal
        moves = legal["items"][:, : legal["count"].max()]
        game, index = np.nonzero((np.arange(moves.shape[1]) < legal["count"][:, None]) & (moves["kind"] != DISCARD))
        playable[game, moves["card"][game, index]] = True
    return playable


def _swap_out(state: Array, worlds: Array, seat: int, barred: Array) -> None:
    """Exchange a hand's `barred` cards for others from the bottom of the shuffled stock, while it has any."""
    hands, stock = state["hands"][:, seat], state["stock"]
    while len(worlds):
        wrong = barred & (hands[worlds] > 0)
        in_stock = np.arange(MAX_CARDS) < state["stock_size"][worlds, None]
        spare = in_stock & ~np.take_along_axis(barred, stock[worlds], 1)
        going = wrong.any(axis=1) & spare.any(axis=1)
        worlds, barred = worlds[going], barred[going]
        card = wrong[going].argmax(axis=1)
        place = spare[going].argmax(axis=1)
        hands[worlds, card] -= 1
        hands[worlds, stock[worlds, place]] += 1
        stock[worlds, place] = card
