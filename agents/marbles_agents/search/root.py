"""What a search begins from."""

from typing import Any, NamedTuple

import numpy as np

from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games
from marbles_envs.position.turns import WholeTurns

from .race import TURN


class Root(NamedTuple):
    """A decision, as its mover sees it.

    Attributes:
        observations: float32[ways, observation]. Up to 16 if what the mover sees is in doubt, as in a typed position.
        mask: int8[actions]: the legal actions that a turn may begin with.
        player: the agent's own object for this seat, if it has a state and has been told the game.
        turns: the position's whole turns, if each of the rows `among` is to get a value. Otherwise the best are found.
        game_turn: how many turns have been played, which counts where games are cut off.
    """

    observations: Array
    mask: Array
    player: Any = None
    turns: WholeTurns | None = None
    among: Any = None
    game_turn: int = 0

    @classmethod
    def of(cls, games: Games, turns: WholeTurns, among: Array | None = None) -> "Root":
        """For the ways that one position may be, and its whole turns or some rows of them."""
        observations, masks = games.observe()
        among = np.arange(len(turns)) if among is None else among
        return cls(observations, masks[0], None, turns, among, int(games.state["turn"][0]))


def as_structs(turns: WholeTurns, rows: Array) -> Array:
    """TURN[rows], with the actions padded with -1."""
    structs = np.zeros(len(rows), TURN)
    structs["actions"] = NONE
    structs["actions"][:, : turns.actions.shape[1]] = turns.actions[rows]
    structs["parts"] = (structs["actions"] != NONE).sum(axis=1)
    structs["card"] = turns.cards[rows]
    return structs
