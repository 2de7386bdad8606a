"""What an onlooker sees of a game. Pictures are drawn from this alone, so none can show a hidden card."""

from dataclasses import dataclass

import numpy as np

from ..compiler import kernel
from ..engine.landing import is_guarded
from ..engine.structs import BOARD, NONE, Array
from ..engine.tables import tables_for
from ..games import Games
from ..rules import Rules
from ..rules.cards import CARDS


@dataclass(frozen=True)
class Scene:
    """`marbles` has each colour's holes, by the engine's numbers. `to_move` is None once the game is over."""

    rules: Rules
    marbles: list[list[int]]
    hand_sizes: list[int]
    passed: list[bool]
    last_card: str | None
    dealer: int
    turn: int
    steps_left: int
    to_move: int | None
    winners: list[int]
    guarded: list[int]  # holes
    giving: bool


def marble_holes(rules: Rules, board: Array) -> list[list[int]]:
    """Each colour's holes on one BOARD struct."""
    hole_of = tables_for(rules)[0]["hole_of"]
    return [hole_of[colour, board["spots"][colour, : rules.marbles]].tolist() for colour in range(rules.players)]


def guarded_holes(rules: Rules, board: Array) -> list[int]:
    """On one BOARD struct."""
    if rules.guard == "none":
        return []
    guarded = np.zeros(rules.track, bool)
    _find_guards(tables_for(rules), np.frombuffer(bytearray(board.tobytes()), BOARD), guarded)
    return np.flatnonzero(guarded).tolist()


@kernel
def _find_guards(table_array: Array, boards: Array, guarded: Array) -> None:
    for hole in range(len(guarded)):
        guarded[hole] = is_guarded(table_array[0], boards[0], hole)


def scene_of(games: Games, index: int = 0) -> Scene:
    rules = games.rules
    game = games.state[index]
    return Scene(
        rules=rules,
        marbles=marble_holes(rules, game["board"]),
        hand_sizes=game["hand_sizes"][: rules.players].tolist(),
        passed=(game["passed"][: rules.players] != 0).tolist(),
        last_card=CARDS[game["played"][game["played_size"] - 1]] if game["played_size"] else None,
        dealer=int(game["dealer"]),
        turn=int(game["turn"]),
        steps_left=int(game["board"]["steps_left"]),
        to_move=None if game["over"] else int(game["to_move"]),
        winners=[] if game["winner"] == NONE else list(range(game["winner"], rules.players, rules.teams)),
        guarded=guarded_holes(rules, game["board"]),
        giving=bool(game["giving"]),
    )
