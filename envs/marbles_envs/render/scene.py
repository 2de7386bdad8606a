"""What an onlooker sees of a game. Pictures are drawn from this alone, so none can show a hidden card."""

import numpy as np

from ..compiler import kernel
from ..engine.landing import is_guarded
from ..engine.structs import NONE, Array
from ..games import Games, take_structs
from ..rules.cards import CARDS


class Scene:
    """Of the first of `games`. `marbles` has each colour's holes, by the engine's numbers, and `guarded` is holes too.

    `to_move` is None once the game is over.
    """

    def __init__(self, games: Games) -> None:
        self.rules = rules = games.rules
        game, hole_of = games.state[0], games.tables[0]["hole_of"]
        spots = game["board"]["spots"][: rules.players, : rules.marbles]
        self.marbles: list[list[int]] = [hole_of[colour, own].tolist() for colour, own in enumerate(spots)]
        self.hand_sizes: list[int] = game["hand_sizes"][: rules.players].tolist()
        self.passed: list[bool] = (game["passed"][: rules.players] != 0).tolist()
        self.last_card: str | None = CARDS[game["played"][game["played_size"] - 1]] if game["played_size"] else None
        self.dealer = int(game["dealer"])
        self.turn = int(game["turn"])
        self.steps_left = int(game["board"]["steps_left"])
        self.to_move = None if game["over"] else int(game["to_move"])
        self.winners = [] if game["winner"] == NONE else list(range(game["winner"], rules.players, rules.teams))
        self.giving = bool(game["giving"])
        guarded = np.zeros(rules.track, bool)
        if rules.guard != "none":
            _find_guards(games.tables, take_structs(games.state["board"], [0]), guarded)
        self.guarded: list[int] = np.flatnonzero(guarded).tolist()


@kernel
def _find_guards(table_array: Array, boards: Array, guarded: Array) -> None:
    for hole in range(len(guarded)):
        guarded[hole] = is_guarded(table_array[0], boards[0], hole)
