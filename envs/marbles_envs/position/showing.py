"""One whole turn of a tree, in numbers: all that its JSON is made from."""

from ..compiler import kernel
from ..compiler.intrinsics import zero
from ..engine.structs import MAX_MARBLES, MAX_PLAYERS, Array, struct
from .effects import EFFECT, describe, turn_kind
from .expansion import PARTS

SHOWN = struct(
    **dict.fromkeys(("kind", "card", "fresh", "parts"), "i4"),  # `kind` is a place in EVENT_KINDS
    marbles=("i4", (MAX_PLAYERS, MAX_MARBLES)),  # holes
    actions=("i4", (PARTS,)),
    effects=(EFFECT, (PARTS,)),
)


@kernel
def show_turn(table_array: Array, seat: int, nodes: Array, paths: Array, row: int, shown_array: Array) -> None:
    tables, path, shown = table_array[0], paths[row], shown_array[0]
    last = nodes[path.end]
    zero(shown)
    shown.kind, shown.card = turn_kind(last.move), last.move.card
    shown.fresh, shown.parts = last.board.fresh, path.parts
    for colour in range(tables.players):
        for slot in range(tables.marbles):
            shown.marbles[colour, slot] = tables.hole_of[colour, last.board.spots[colour, slot]]
    for part in range(path.parts):
        node = nodes[path.nodes[part]]
        shown.actions[part] = node.move.action
        describe(tables, seat, node.move, nodes[node.parent].board.spots, node.board.spots, shown.effects[part])
