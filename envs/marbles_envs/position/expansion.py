"""The tree of one turn: every board that the mover can reach, with the move that first leads there."""

import numpy as np

from ..compiler import inline, kernel
from ..compiler.intrinsics import copy
from ..engine.course import list_legal
from ..engine.moves.listing import list_moves, move_marbles
from ..engine.structs import BOARD, DISCARD, MOVE, MOVES, NONE, Array, Board, Tables, struct
from ..games import Games, take_structs
from ..util.errors import InputError
from ..util.threads import scratch

NODE = struct(parent="i4", move=MOVE, board=BOARD)  # `board` is the one after `move`
ROOT = 0  # the node of the board as it stands, which has no move
_GROWTH = 8
_FIRST_SIZE = 512
MAX_NODES = _FIRST_SIZE * _GROWTH**4  # twenty marbles with room for seven steps make under half as many


def turn_tree(games: Games, index: int, whole: bool) -> Array:
    """NODE structs, breadth first, so that a 7 reaches each outcome in as few parts as it can.

    With `whole`, a 7 is followed to its end and equal outcomes of a card are one node. Without, each legal action is.
    """
    state = take_structs(games.state, [index])
    size = _FIRST_SIZE
    while size <= MAX_NODES:
        nodes = np.zeros(size, NODE)
        nodes["board"][ROOT] = state["board"][0]
        count = _expand(games.tables, state, whole, nodes, np.zeros(2 * size, np.int32), scratch(MOVES))
        if count != NONE:
            return nodes[:count]
        size *= _GROWTH
    raise InputError(f"this turn can be played in over {MAX_NODES:,} ways, which are too many to list")


@kernel
def _expand(table_array: Array, state: Array, whole: bool, nodes: Array, slots: Array, room: Array) -> int:
    """Returns how many nodes there are, or NONE if they do not fit. `slots` is an empty hash table of nodes."""
    tables, game, moves = table_array[0], state[0], room[0]
    count = 1
    parent = ROOT
    while parent < count:
        if parent == ROOT or (whole and nodes[parent].board.steps_left):
            if parent == ROOT:
                list_legal(tables, game, moves)
            else:
                list_moves(tables, nodes[parent].board, game.to_move, 0, moves)
            if count + moves.count > len(nodes):
                return NONE
            for row in range(moves.count):
                node = nodes[count]
                node.parent = parent
                copy(node.move, moves.items[row])
                if parent != ROOT:
                    node.move.card = nodes[parent].move.card
                copy(node.board, nodes[parent].board)
                move_marbles(tables, node.board, node.move)
                if not whole or _enter(tables, nodes, slots, count):
                    count += 1
        parent += 1
    return count


@inline
def _enter(tables: Tables, nodes: Array, slots: Array, new: int) -> bool:
    """Put a node in the hash table, whose size is a power of two. False if its outcome is there already."""
    node = nodes[new]
    last = len(slots) - 1
    slot = _hash(tables, node.board) & last
    while slots[slot] != ROOT:
        old = nodes[slots[slot]]
        same_play = old.move.card == node.move.card and (old.move.kind == DISCARD) == (node.move.kind == DISCARD)
        if same_play and _same_board(tables, old.board, node.board):
            return False
        slot = (slot + 1) & last
    slots[slot] = new
    return True


@inline
def _hash(tables: Tables, board: Board) -> int:
    value = 0
    for colour in range(tables.players):
        for slot in range(tables.marbles):
            value = (value + board.spots[colour, slot]) * 0x2545F4914F6CDD1D
    return value >> 32


@inline
def _same_board(tables: Tables, one: Board, other: Board) -> bool:
    for colour in range(tables.players):
        for slot in range(tables.marbles):
            if one.spots[colour, slot] != other.spots[colour, slot]:
                return False
    same_bans = one.barred == other.barred and one.centre_locked == other.centre_locked
    return same_bans and one.steps_left == other.steps_left and one.fresh == other.fresh
