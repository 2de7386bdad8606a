"""The tree of one turn: every board that the mover can reach, with the move that first leads there."""

from typing import NamedTuple

import numpy as np

from ..compiler import inline, inner, kernel
from ..compiler.intrinsics import copy, on_stack, zero
from ..engine.board import clear, shift
from ..engine.course import find_move, list_legal
from ..engine.moves.listing import list_moves, move_marbles
from ..engine.structs import BASE, BOARD, MOVE, MOVES, NONE, Array, Board, Game, Moves, Tables, new_board, struct
from ..engine.tables import tables_for
from ..rules import Rules
from ..rules.cards import RANKS
from ..util.errors import InputError
from ..util.threads import scratch
from .effects import turn_kind

PARTS = 7  # of a turn, at most
NODE = struct(parent="i4", row="i4", move=MOVE, board=BOARD)  # `board` is the one after `move`; `row` its PATH, or NONE
PATH = struct(end="i4", parts="i4", nodes=("i4", (PARTS,)))  # a whole turn. Its nodes are padded with ROOT
ROOT = 0  # the node of the board as it stands, which has no move
FIRST_SIZE, GROWTH = 128, 4
MAX_NODES = FIRST_SIZE * GROWTH**7  # twenty marbles with room for seven steps make under half as many
BEFORE_HOLES = 3  # an outcome is the turn's kind, its card and the fresh seats, and then each colour's holes
_new_places = on_stack(struct(of=("i4", (RANKS + 2,))))


class Tree(NamedTuple):
    nodes: Array  # NODE, breadth first, so that a 7 reaches each outcome in as few parts as it can
    paths: Array  # PATH, by card
    slots: Array  # int32: a hash table of the nodes, whose size is a power of two


def turn_tree(rules: Rules, state: Array, whole: bool) -> Tree:
    """Of the game `state[0]`.

    With `whole`, a 7 is followed to its end and equal outcomes of a card are one node. Without, each legal action is.
    """
    size = FIRST_SIZE
    while size <= MAX_NODES:
        nodes, paths, slots = np.empty(size, NODE), np.empty(size, PATH), np.empty(2 * size, np.int32)
        count, turns = expand(tables_for(rules), state, whole, nodes, paths, slots, scratch(MOVES))
        if count != NONE:
            return Tree(nodes[:count], paths[:turns], slots)
        size *= GROWTH
    raise InputError(too_many_ways(MAX_NODES))


def too_many_ways(limit: int) -> str:
    return f"this turn can be played in over {limit:,} ways, which are too many to list"


@kernel
def expand(
    table_array: Array, state: Array, whole: bool, nodes: Array, paths: Array, slots: Array, room: Array
) -> tuple[int, int]:
    """Returns how many nodes and paths there are, or NONE twice if they do not fit."""
    tables, game, moves = table_array[0], state[0], room[0]
    for slot in range(len(slots)):
        slots[slot] = ROOT
    zero(nodes[ROOT])
    copy(nodes[ROOT].board, game.board)
    count = 1
    parent = ROOT
    while parent < count:
        if parent == ROOT or (whole and nodes[parent].board.steps_left):
            if parent == ROOT:
                list_legal(tables, game, moves)
            else:
                list_moves(tables, nodes[parent].board, game.to_move, 0, moves)
            if count + moves.count > len(nodes):
                return NONE, NONE
            for row in range(moves.count):
                node = nodes[count]
                node.parent = parent
                copy(node.move, moves.items[row])
                if parent != ROOT:
                    node.move.card = nodes[parent].move.card
                copy(node.board, nodes[parent].board)
                move_marbles(tables, node.board, node.move)
                slot = _slot(tables, nodes, slots, node.board, turn_kind(node.move), node.move.card) if whole else 0
                if slots[slot] == ROOT:
                    slots[slot] = count * whole
                    count += 1
        parent += 1
    return count, _list_paths(nodes, count, paths)


@inline
def _list_paths(nodes: Array, count: int, paths: Array) -> int:
    """A counting sort of the finished turns by card, with a fold first."""
    places = _new_places()
    zero(places)
    for index in range(1, count):
        places.of[nodes[index].move.card + 2] += nodes[index].board.steps_left == 0
    for card in range(RANKS + 1):
        places.of[card + 1] += places.of[card]
    for index in range(count):
        node = nodes[index]
        node.row = NONE if index == ROOT or node.board.steps_left else places.of[node.move.card + 1]
        if node.row != NONE:
            places.of[node.move.card + 1] += 1
            path, above = paths[node.row], index
            zero(path)
            while above != ROOT:
                for part in range(path.parts, 0, -1):
                    path.nodes[part] = path.nodes[part - 1]
                path.nodes[0], above = above, nodes[above].parent
                path.parts += 1
            path.end = index
    return int(places.of[RANKS + 1])


@inner
def _slot(tables: Tables, nodes: Array, slots: Array, board: Board, kind: int, card: int) -> int:
    """Where the hash table has this outcome, or else has room for it. A `kind` or `board.fresh` of NONE fits any."""
    last = len(slots) - 1
    slot = _hash(tables, board) & last
    while slots[slot] != ROOT:
        old = nodes[slots[slot]]
        same_play = old.move.card == card and (kind == NONE or turn_kind(old.move) == kind)
        if same_play and _same_board(tables, old.board, board):
            break
        slot = (slot + 1) & last
    return slot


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
    return same_bans and one.steps_left == other.steps_left and (other.fresh == NONE or one.fresh == other.fresh)


@kernel
def follow(table_array: Array, state: Array, nodes: Array, slots: Array, actions: Array, room: Array) -> int:
    """The row of the turn that some actions come to, or NONE unless they are one whole turn."""
    return row_after(table_array[0], state[0], nodes, slots, actions, room[0])


@inner
def row_after(tables: Tables, game: Game, nodes: Array, slots: Array, actions: Array, moves: Moves) -> int:
    board, kind, card = new_board(), NONE, NONE
    copy(board, game.board)
    list_legal(tables, game, moves)
    for part in range(len(actions)):
        index = find_move(moves, actions[part])
        if index == NONE:
            return NONE
        move = moves.items[index]
        kind, card = turn_kind(move), card if part else move.card
        move_marbles(tables, board, move)
        moves.count = 0
        if board.steps_left:
            list_moves(tables, board, game.to_move, 0, moves)
    return int(nodes[slots[_slot(tables, nodes, slots, board, kind, card)]].row) if len(actions) else NONE


@kernel
def find_turns(table_array: Array, nodes: Array, slots: Array, outcomes: Array, rows: Array) -> int:
    """Write the row of each of int32 `outcomes`, which lie end to end. Returns the first that is no turn, or NONE."""
    tables, board = table_array[0], new_board()
    for index in range(len(rows)):
        outcome = outcomes[index * (BEFORE_HOLES + tables.players * tables.marbles) :]
        clear(board)
        for colour in range(tables.players):
            for slot in range(tables.marbles):
                shift(tables, board, colour, BASE, outcome[BEFORE_HOLES + colour * tables.marbles + slot])
        board.fresh = outcome[2]
        rows[index] = nodes[slots[_slot(tables, nodes, slots, board, outcome[0], outcome[1])]].row
        if rows[index] == NONE:
            return index
    return NONE
