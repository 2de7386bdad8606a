"""What the cards do, as the groups look it up. A set of cards, powers or counts has one bit for each."""

import numpy as np
from numpy.typing import ArrayLike

from marbles_envs import Rules
from marbles_envs.engine.structs import BACKWARD, FORWARD, LEAP, OUT, PART, SWAP, SWEEP
from marbles_envs.engine.tables import tables_for
from marbles_envs.rules.cards import JACK, RANKS
from marbles_envs.rules.powers import POWERS as EVERY_POWER

from .group import Inputs

POWERS = len(EVERY_POWER)
SEVEN_COUNTS = 0b11111110
LOOKUPS = {
    **dict.fromkeys(("bringing_out", "backing", "aiming", "sevens"), "i8"),  # sets of cards
    "tame": "i8",  # all but the wild cards, whose moves are too many to list and say little
    "flexible": "i8",  # the cards whose moves are not plain
    "powers": ("i8", (RANKS,)),  # as written, so "wild" is one
    "counts": ("i8", (RANKS,)),  # how far forward each card can take a marble
    "back_steps": ("i1", (RANKS,)),  # and how far backward, at most
}


def as_set(members: ArrayLike) -> int:
    """The set of the places at which a sequence is true."""
    return sum(1 << int(place) for place in np.flatnonzero(members))


def prepare(rules: Rules, inputs: Inputs) -> None:
    tables = tables_for(rules)[0]
    cards_with, counts = tables["cards_with"], tables["counts"]
    wild = as_set(["wild" in powers for powers in rules.cards])
    inputs["tame"] = ~wild
    inputs["bringing_out"] = cards_with[OUT]
    inputs["backing"] = cards_with[BACKWARD]
    inputs["aiming"] = cards_with[SWAP] | cards_with[LEAP]
    inputs["sevens"] = cards_with[PART]
    inputs["flexible"] = wild | cards_with[PART] | inputs["aiming"] & ~tables["plain_cards"]
    inputs["counts"] = counts[FORWARD] | counts[SWEEP] | SEVEN_COUNTS * (cards_with[PART] >> np.arange(RANKS) & 1)
    inputs["back_steps"] = [max(int(back).bit_length() - 1, 0) for back in counts[BACKWARD]]
    inputs["powers"] = [sum(1 << EVERY_POWER.index(power) for power in powers) for powers in rules.cards]
    inputs["powers"][JACK] |= rules.jack_moves << EVERY_POWER.index(11)
