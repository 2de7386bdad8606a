"""Two turns side by side, with the noise of the comparison, so that a caller can tell a real gap from luck."""

from dataclasses import dataclass

import numpy as np

from marbles_envs.games import Games, game_seeds
from marbles_envs.position.turns import Turn

from .agent import Agent, ValuedAgent
from .search.lines import LAPS, PLAYOUT_LAPS, play_lines
from .search.searcher import SearchAgent
from .search.worlds import sample_worlds

_STREAM = 7  # not one of advice's: the worlds that picked a turn as the best would flatter it
_CLEAR = 3  # standard errors. A review makes dozens of comparisons, so two would let a false one through


@dataclass(frozen=True)
class Gap:
    """How much one turn adds to the chance of winning over another, and the standard error of that."""

    mean: float
    error: float

    @property
    def clear(self) -> bool:
        """Whether the first turn is better by more than noise explains."""
        return self.mean > _CLEAR * self.error


def compare_turns(games: Games, agent: Agent, one: Turn, other: Turn, worlds: int) -> Gap:
    """Play on from both turns of one game, in the same guesses at the cards that the mover cannot see."""
    while isinstance(agent, SearchAgent):  # this is a search already
        agent = agent.agent
    seeds = game_seeds(0, worlds, _STREAM)
    guesses = sample_worlds(games.rules, games.observe(0)[0], seeds[None])
    guesses["turn"] = games.state["turn"][0]
    laps = LAPS if isinstance(agent, ValuedAgent) else PLAYOUT_LAPS
    first, second = (
        play_lines(agent, guesses, np.arange(worlds), np.tile(turn.actions, (worlds, 1)), laps) for turn in (one, other)
    )
    gaps = first - second
    return Gap(float(gaps.mean()), float(gaps.std(ddof=1) / np.sqrt(worlds)))
