"""What a belief about the hidden hands comes to, card by card."""

import numpy as np

from marbles_envs.engine.structs import Array
from marbles_envs.rules.cards import RANKS

from ..dealing import Belief

_SCALINGS = 20
_TINY = 1e-9


def holding_chances(belief: Belief, sizes: Array, unseen: Array) -> Array:
    """float[seats, cards]: the chance that a hand of `sizes[seat]` of the `unseen` cards has at least one of each.

    Each hand is drawn against all the other places together (Fisher's noncentral hypergeometric distribution).
    How much those want each card is found by scaling, until every place expects as many cards as it has.
    """
    room = np.append(sizes, unseen.sum() - sizes.sum())
    wants = np.vstack([belief, np.ones(RANKS)]) * room[:, None]
    for _ in range(_SCALINGS):
        expected = wants @ (unseen / (wants.sum(axis=0) + _TINY))
        wants *= (room / (expected + _TINY))[:, None]
    chances = np.zeros(belief.shape)
    for seat in np.flatnonzero(sizes > 0):
        odds = wants[seat] / (np.delete(wants, seat, axis=0).sum(axis=0) + _TINY)
        chances[seat] = 1 - _chances_of_none(odds, unseen, sizes[seat])
    return chances.clip(0, 1)


def _chances_of_none(odds: Array, unseen: Array, size: int) -> Array:
    """Row k of `ways` counts the weighted hands of each size that lack card k, and the last row all hands."""
    ways = np.zeros((RANKS + 1, size + 1))
    ways[:, 0] = 1
    for card in np.repeat(np.arange(RANKS), unseen):
        ways[:, 1:] += ways[:, :-1] * (odds[card] * (np.arange(RANKS + 1) != card))[:, None]
    return ways[:RANKS, size] / max(ways[RANKS, size], 1e-300)
