"""One game, stepped with as little Python as can be. A move takes less time than numba's check of its arguments."""

import copy
import functools
from typing import Any

import numpy as np

from .engine import kernels
from .games import NO_GAMES, Games, Shown
from .util.locks import Locked

_machine_code: Any = None  # of `kernels.advance`. It checks no type, so it gets only arrays that we have made


class OneGame(Locked):
    """A `Games` of one. Its methods take no lock: the caller holds `lock`, or one of its own.

    `play()` takes the action in `action[0]`. It returns 1 if that ended the game, 0 if not, and NONE if it is illegal.
    Each move writes over `mover[0]` and that seat's `observation` and `mask`.
    """

    def __init__(self, games: Games) -> None:
        global _machine_code
        self.games, self.lock = games, games.lock
        self.shown = shown = Shown.new(games.layout, 1)
        self.observation, self.mask = shown.observations[0], shown.masks[0]
        action = np.full(1, kernels.STAY)
        self.action, self.mover = action.data, shown.movers.data  # quicker than arrays, for single numbers
        arrays = games.tables, games.state, games.lists, games.everyone, action, NO_GAMES, games.rings
        advance: Any = kernels.advance
        if _machine_code is None:
            _machine_code = advance.compile(tuple(map(advance.typeof_pyval, (*arrays, kernels.LOOK_UP, *shown))))
        self.play = functools.partial(_machine_code, *arrays, kernels.LOOK_UP, *shown)
        self._advance = functools.partial(_machine_code, *arrays, kernels.ONE_MOVE, *shown)
        self._advance()

    def __reduce__(self) -> tuple[Any, ...]:
        return OneGame, (copy.copy(self.games),)

    def deal(self, seed: int) -> None:
        """Start anew, as `Games.new` would."""
        for array in (self.games.state, self.games.rings, self.shown.terminated, self.shown.rewards):
            np.frombuffer(array, np.uint8).fill(0)
        self.games.state["seed"] = seed
        self.action[0] = kernels.DEAL
        self._advance()

    def put(self, game: bytes) -> None:
        """Go on from the bytes of a GAME struct, which must be sound."""
        np.frombuffer(self.games.state, np.uint8).data[:] = game
        self.action[0] = kernels.STAY
        self._advance()

    def rewards(self) -> list[float]:
        """Each seat's, from the move that ended the game. In single precision, thirds would not sum to 0."""
        return [1 / round(1 / reward) if reward else 0.0 for reward in self.shown.rewards[0].tolist()]
