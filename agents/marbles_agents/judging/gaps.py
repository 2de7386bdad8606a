"""One turn against another, by the search: for reviews, and for the positions that a study shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marbles_envs.events import Event
from marbles_envs.games import Games
from marbles_envs.position.turns import whole_turns

from ..advice import search_turns
from ..agent import Agent
from ..search.core import Config

_CLEAR = 3  # standard errors. A review makes dozens of comparisons, so two would let a false one through
_SEED = 1  # not a ranking's, whose determinizations would flatter the turn that they made the best


@dataclass(frozen=True)
class Gap:
    """How much one turn adds to the chance of winning over another, and the standard error of that."""

    mean: float
    error: float

    @property
    def clear(self) -> bool:
        """Whether the first turn is better by more than noise explains."""
        return self.mean > _CLEAR * self.error


def compare_turns(
    games: Games, one: Sequence[int], other: Sequence[int], adviser: Agent, budget: int, history: Sequence[Event] = ()
) -> Gap:
    """The gap between two whole turns of a position, each given by its actions, after `budget` rollouts."""
    turns = whole_turns(games)
    rows = np.array([turns.row_of(list(one)), turns.row_of(list(other))])
    if rows[0] == rows[1]:  # the same parts of a seven in another order
        return Gap(0.0, 0.0)
    values = search_turns(
        games, turns, rows, adviser, history, Config(rollouts=budget, thorough=True, seed=_SEED)
    ).turns
    return Gap(float(values["value"][0] - values["value"][1]), float(values["gap_error"].max()))
