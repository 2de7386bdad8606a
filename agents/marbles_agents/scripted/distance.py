"""How far a marble is from home, counted in turns."""

import functools
from typing import Any, TypeAlias

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler import inline, kernel
from marbles_envs.engine.board import clear, counted_spot, shift
from marbles_envs.engine.moves.listing import list_moves
from marbles_envs.engine.moves.out import make_fresh
from marbles_envs.engine.structs import (
    ALONG,
    BASE,
    CENTRE,
    FOLD,
    MAX_MARBLES,
    MOVES,
    NONE,
    OUT,
    PART,
    SPOTS,
    SWEEP,
    Array,
    Board,
    Move,
    Tables,
    new_board,
    struct,
)
from marbles_envs.engine.tables import tables_for
from marbles_envs.rules.cards import RANKS
from marbles_envs.util.threads import scratch

# Each table is indexed by a marble's rank and spot. The marble of rank r is bound for the r-th hole from a home's end.
_TABLE = ("f4", (MAX_MARBLES, SPOTS))
DISTANCES = struct(turns=_TABLE, patient=_TABLE, holes=_TABLE, entry=_TABLE)
Distances: TypeAlias = Any
_WAIT, _PATIENT_WAIT = 0.5, 0.1
_MOST_TARGETS = 8 * 70  # of a wild card, by each way out of the centre
LONGEST_LOOK = 15
PER_TURN = 0.2  # turns are scaled to about the size of the other features


@inline
def target_spot(tables: Tables, move: Move) -> int:
    return tables.fresh_spot if move.kind == OUT else tables.spot_of[move.colour, move.target]


@kernel
def _lone_moves(table_array: Array, targets: Array, room: Array) -> None:
    """Ask the engine where each card takes a lone marble: `targets[spot, card]` gets the spots."""
    tables, board, moves = table_array[0], new_board(), room[0]
    for spot in range(len(targets)):
        if spot == tables.last_spot + 1 and not tables.centre:
            continue
        hole = tables.hole_of[0, tables.start_spot if spot == tables.fresh_spot else spot]
        clear(board)
        shift(tables, board, 0, BASE, hole)
        if spot == tables.fresh_spot:
            make_fresh(tables, board, 0)
        for card in range(RANKS):
            list_moves(tables, board, 0, 1 << card, moves)
            found = 0
            for index in range(moves.count):
                move = moves.items[index]
                if move.kind < FOLD and (move.kind != PART or move.steps == 7) and move.origin == hole:
                    targets[spot, card, found] = target_spot(tables, move)
                    found += 1


def lone_targets(rules: Rules) -> Array:
    """int16[spots, cards, any]: the spots to which each card takes a lone marble, padded with -1."""
    tables = tables_for(rules)
    spots = max(rules.track + rules.marbles + 1, tables[0]["fresh_spot"]) + 1
    targets = np.full((spots, RANKS, _MOST_TARGETS), NONE, np.int16)
    _lone_moves(tables, targets, scratch(MOVES))
    return targets[..., targets.max(axis=(0, 1)) != NONE]


def _expected_turns(targets: Array, shares: Array, goal: int, wait: float) -> Array:
    """Value iteration. Each turn offers a random card: using it costs 1, and leaving it to another marble `wait`."""
    turns = np.zeros(len(targets))
    for _ in range(400):
        used = 1 + np.append(turns, np.inf)[targets].min(axis=2)
        turns = np.minimum(np.minimum(used, wait + turns[:, None]) @ shares, 100)
        turns[goal] = 0
    return turns


@functools.lru_cache(maxsize=64)
def distances_for(rules: Rules) -> Array:
    """One DISTANCES struct, in an array."""
    tables, last = tables_for(rules), rules.track + rules.marbles
    targets = lone_targets(rules)
    spots = np.arange(len(targets))
    shares = tables[0]["copies"] / tables[0]["copies"].sum()
    distances = np.zeros(1, DISTANCES)
    for rank in range(rules.marbles):
        goal = last - rank
        taken = (spots > goal) & (spots <= last)
        allowed = np.where((targets > goal) & (targets <= last), NONE, targets)
        holes = (goal - spots).astype(float)
        holes[[0, last + 1]] = goal + 4, rules.marbles - rank + rules.section - rules.corner
        holes[last + 2 :] = goal
        values = {
            "turns": _expected_turns(allowed, shares, goal, _WAIT),
            "patient": _expected_turns(allowed, shares, goal, _PATIENT_WAIT),
            "holes": holes / 10,
            "entry": ((allowed > rules.track) & (allowed <= last)).any(axis=2) @ shares,
        }
        for name, value in values.items():
            distances[0][name][rank, spots] = np.where(taken, 0, value)
    distances.flags.writeable = False
    return distances


@inline
def rank_of(tables: Tables, board: Board, colour: int, slot: int) -> int:
    """The order in which a colour's marbles will fill its home. A marble in the centre comes after those at home."""
    if board.colour_at[CENTRE] != colour or slot > board.at_home[colour]:
        return slot
    return slot - 1 if slot else int(board.at_home[colour])


@inline
def turns_to_go(tables: Tables, distances: Distances, board: Board, colour: int) -> float:
    total = 0.0
    for slot in range(tables.marbles):
        spot = counted_spot(tables, board, colour, board.spots[colour, slot])
        total += distances.turns[rank_of(tables, board, colour, slot), spot]
    return total


@inline
def stake(tables: Tables, distances: Distances, board: Board, colour: int, spot: int) -> float:
    """The turns that a marble outside its home loses by going back to base."""
    rank = board.at_home[colour]
    return distances.turns[rank, 0] - distances.turns[rank, counted_spot(tables, board, colour, spot)]


@inline
def rank_on(tables: Tables, board: Board, colour: int, spot: int) -> int:
    """The rank of the marble on `spot`, supposing that if it is not home yet, it will be the next."""
    if not tables.track < spot <= tables.last_spot:
        return int(board.at_home[colour])
    rank = 0
    for slot in range(tables.marbles):
        rank += spot < board.spots[colour, slot] <= tables.last_spot
    return rank


@inline
def _landing_gain(tables: Tables, distances: Distances, board: Board, colour: int, hole: int) -> float:
    other = board.colour_at[hole]
    if other == NONE:
        return 0.0
    lost = stake(tables, distances, board, other, tables.spot_of[other, hole])
    if tables.team_of[other] != tables.team_of[colour]:
        return lost / (tables.teams - 1)
    return (stake(tables, distances, board, other, tables.track) if tables.bumps else 0.0) - lost


@inline
def _passing_gain(tables: Tables, distances: Distances, board: Board, move: Move, gain: float) -> float:
    """`gain`, and the turns that a sweep or a run of steps gains by the marbles on its way."""
    first = tables.spot_of[move.colour, move.first]
    for spot in range(first, first + move.steps - 1):
        lap = tables.track * (spot > tables.track and move.route != ALONG)
        gain += _landing_gain(tables, distances, board, move.colour, tables.hole_of[move.colour, spot - lap])
    return gain


@inline
def quick_gain(tables: Tables, distances: Distances, board: Board, move: Move) -> tuple[float, float]:
    """The turns that a plain move saves its marble, and gains by what it hits. An estimate: nothing is moved."""
    colour = move.colour
    origin = tables.spot_of[colour, move.origin]
    turns = distances.turns[rank_on(tables, board, colour, origin)]
    saved = turns[counted_spot(tables, board, colour, origin)] - turns[target_spot(tables, move)]
    hits = _landing_gain(tables, distances, board, colour, move.target)
    return saved, _passing_gain(tables, distances, board, move, hits) if move.kind == SWEEP else hits


@inline
def side_gain(tables: Tables, distances: Distances, board: Board, move: Move) -> float:
    """The turns that a move gains its team by the marbles that it knocks off, which each of seven steps may do."""
    gain = _landing_gain(tables, distances, board, move.colour, move.target)
    return _passing_gain(tables, distances, board, move, gain) if move.kind == PART else gain


@inline
def gap_ahead(tables: Tables, board: Board, colour: int, spot: int) -> int:
    """How far it is from `spot` to the next marble, or to the end of the home, as far as LONGEST_LOOK."""
    limit = min(LONGEST_LOOK, tables.last_spot - spot)
    for count in range(1, limit):
        if board.colour_at[tables.hole_of[colour, spot + count]] != NONE:
            return count
    return limit
