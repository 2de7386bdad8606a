"""Features: what a policy's network is given, as a torch-free function of the observation."""

from typing import NamedTuple

import numpy as np

from marbles_envs import InputError, load_rules
from marbles_envs.engine.structs import MAX_MOVES, Array
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import checked_observations, refuse_row
from marbles_envs.rules import RulesLike

from ..measures.distance import distances_for
from . import basic as kernels
from . import foresight as further

FEATURES_VERSION = 1
_USUAL_MOVES = 16


class Features(NamedTuple):
    """A batch of positions, and the legal moves of them all in one list."""

    positions: Array  # float32[rows, position features]
    moves: Array  # float32[moves, move features]
    owners: Array  # int64[moves], the row that each move belongs to, ascending
    actions: Array  # int64[moves], each move's action number

    def of(self, rows: Array) -> "Features":
        """Those of the rows where bool[rows] is true."""
        kept = rows[self.owners]
        return Features(
            self.positions[rows], self.moves[kept], (rows.cumsum() - 1)[self.owners[kept]], self.actions[kept]
        )


def feature_sizes(rules: RulesLike, foresight: bool = False) -> tuple[int, int]:
    """How many features a position has, and how many a move."""
    rules = load_rules(rules)
    if foresight and rules.game != "tock":
        raise InputError(f"foresight is for tock only. Leave it out for {rules}")
    return (
        kernels.position_size(rules.players, rules.marbles) + foresight * further.POSITION_SIZE,
        kernels.MOVE_SIZE + foresight * further.MOVE_SIZE,
    )


def move_features(
    observations: Array, rules: RulesLike, with_moves: bool = True, *, foresight: bool = False
) -> Features:
    """The features of float32[rows, observation]. A player who is not to move has no moves.

    foresight: add the further features that a policy trained with this setting needs.
    """
    rules = load_rules(rules)
    observations = checked_observations(rules, observations)
    position_size, move_size = feature_sizes(rules, foresight)
    tables = tables_for(rules), distances_for(rules)
    positions = np.empty((len(observations), position_size), np.float32)
    pieces: list[tuple[Array, Array, Array]] = []
    done = 0
    while not pieces or done < len(observations):  # again only if there are unusually many moves
        room = with_moves * ((len(observations) - done) * _USUAL_MOVES + MAX_MOVES)
        moves, owners, actions = np.empty((room, move_size), np.float32), *np.empty((2, room), np.int64)
        rows, count = kernels.describe(*tables, observations[done:], positions[done:], moves, owners, actions)
        if rows < 0:
            refuse_row(rules, done - 1 - rows)
        if foresight:
            further.foresee(*tables, observations[done : done + rows], positions[done:], moves)
        pieces.append((moves[:count], owners[:count] + done, actions[:count]))
        done += rows
    return Features(positions, *(pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))))
