"""Features: what a policy's network is given, as a torch-free function of the observation."""

from typing import NamedTuple

import numpy as np

from marbles_envs import Rules, load_rules
from marbles_envs.engine.records import MAX_MOVES, Array
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import checked_observations, refuse_row
from marbles_envs.rules import RulesLike

from .kernels import features as kernels
from .kernels.distance import distances_for

FEATURES_VERSION = 1
_USUAL_MOVES = 16


class Features(NamedTuple):
    """A batch of positions, and the legal moves of them all in one list."""

    positions: Array  # float32[rows, position features]
    moves: Array  # float32[moves, move features]
    owners: Array  # int64[moves], the row that each move belongs to, ascending
    actions: Array  # int64[moves], each move's action number


def feature_sizes(rules: Rules) -> tuple[int, int]:
    """How many features a position has, and how many a move."""
    return kernels.position_size(rules.players, rules.marbles), kernels.MOVE_SIZE


def move_features(observations: Array, rules: RulesLike, with_moves: bool = True) -> Features:
    """The features of float32[rows, observation]. A player who is not to move has no moves."""
    rules = load_rules(rules)
    observations = checked_observations(rules, observations)
    position_size, move_size = feature_sizes(rules)
    positions = np.empty((len(observations), position_size), np.float32)
    pieces: list[tuple[Array, Array, Array]] = []
    done = 0
    while not pieces or done < len(observations):  # again only if there are unusually many moves
        room = with_moves * ((len(observations) - done) * _USUAL_MOVES + MAX_MOVES)
        moves, owners, actions = np.empty((room, move_size), np.float32), *np.empty((2, room), np.int64)
        rows, count = kernels.describe(
            tables_for(rules), distances_for(rules), observations[done:], positions[done:], moves, owners, actions
        )
        if rows < 0:
            refuse_row(rules, done - 1 - rows)
        pieces.append((moves[:count], owners[:count] + done, actions[:count]))
        done += rows
    return Features(positions, *(pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))))
