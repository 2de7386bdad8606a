"""What the cards kept could do next, as the engine lists their plain moves."""

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler import inline
from marbles_envs.engine.moves.listing import list_plain_moves, new_plain_moves
from marbles_envs.engine.structs import BASE, NONE, SPOTS, Array, Board, Tables

from .group import KINS, STAGES, Group, Inputs, put, put_if
from .marbles import WAYS
from .perspective import Perspective

_FIRST_SPOTS = 12
TARGETS = _FIRST_SPOTS + WAYS  # like a way, but exact at both ends of the lap

REACH = Group("reach", 2, TARGETS)  # where a card could take a marble of the mover's, or of a partner's
HIT = Group("hit", 2, KINS, STAGES)  # whom it would land on, from the track or from base
_reach, _hit = REACH.index, HIT.index
LOOKUPS = {"target": ("i1", (SPOTS,))}


def prepare(rules: Rules, inputs: Inputs) -> None:
    first = np.arange(min(_FIRST_SPOTS, rules.section))
    inputs["target"] = inputs["way_of"]
    inputs["target"][1 + first] = WAYS + first


@inline
def list_reach(
    tables: Tables, inputs: Inputs, view: Perspective, board: Board, cards: int, active: Array, count: int
) -> tuple[int, int, int]:
    """Also returns the sets of the cards that have a plain move, and of the colours that they move."""
    moves = new_plain_moves()
    playable = colours = 0
    list_plain_moves(tables, board, view.seat, cards & inputs.tame, moves)
    for index in range(moves.count):
        move = moves.items[index]
        playable |= 1 << move.card
        colours |= 1 << move.colour
        target = inputs.target[tables.spot_of[move.colour, move.target]]
        count = put(active, count, _reach(inputs, move.colour != view.seat, target))
        other = max(board.colour_at[move.target], 0)
        row = _hit(inputs, move.origin == BASE, view.kin[other], inputs.stage[tables.spot_of[other, move.target]])
        count = put_if(active, count, row, board.colour_at[move.target] != NONE)
    return count, playable, colours
