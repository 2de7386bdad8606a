"""The sparse features: the master's yes-or-no inputs, as lists of their numbers.

A position lists the inputs that are on. A move lists those that it turns on, and with a minus sign those that it turns
off. Inputs are numbered from 1, and 0 pads a list.
"""

import math

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler import inline, kernel
from marbles_envs.engine.structs import NONE, Array

from ..value.features import FIRST_GROUPS, GROUPS
from ..value.move_inputs import move_inputs
from .feature_set import Features, FeatureSet, Names, Sizes, hands_size

INPUTS = sum(math.prod(GROUPS[group]) for group in FIRST_GROUPS)


@inline
def _count(counts: Array, inputs: Array, sign: int) -> None:
    for number in inputs:
        if number == NONE:
            break
        counts[number] += sign


@inline
def _put_surplus(counts: Array, inputs: Array, sign: int, out: Array, written: int) -> int:
    """List those of `inputs` whose count has this sign, and take them off the count."""
    for number in inputs:
        if number == NONE:
            break
        if counts[number] * sign > 0:
            counts[number] -= sign
            if written < len(out):
                out[written] = sign * (number + 1)
                written += 1
    return written


@kernel
def _list_changes(before: Array, after: Array, owners: Array, counts: Array, moves: Array) -> None:
    """An input may be on several times over, so they are counted. `counts` is all zeros between moves."""
    for move in range(len(moves)):
        _count(counts, after[move], 1)
        _count(counts, before[owners[move]], -1)
        written = _put_surplus(counts, after[move], 1, moves[move], 0)
        _put_surplus(counts, before[owners[move]], -1, moves[move], written)


class Sparse(FeatureSet):
    name = network = "sparse"

    def own_sizes(self, rules: Rules) -> Sizes:
        """Only a rare crowd of marbles has more inputs than this, and its list is then cut short."""
        length = 80 + 5 * rules.players * rules.marbles
        return Sizes(length, length, hands_size(rules))

    def own_features(self, observations: Array, rules: Rules, sizes: Sizes, with_moves: bool) -> Features:
        before = move_inputs(observations, rules, FIRST_GROUPS, with_moves=False).inputs
        positions = np.zeros((len(observations), sizes.position), np.float32)
        positions[:, : before.shape[1]] = before[:, : sizes.position] + 1
        after = move_inputs(observations if with_moves else observations[:0], rules, FIRST_GROUPS)
        legal = after.actions != NONE
        owners = after.owners[legal]
        moves = np.zeros((len(owners), sizes.move), np.float32)
        _list_changes(before, after.inputs[legal], owners, np.zeros(INPUTS, np.int64), moves)
        return Features(positions, moves, owners, after.actions[legal])

    def own_names(self, rules: Rules) -> Names:
        """Of the numbers from 1 up, since a column has no meaning of its own."""
        names = [f"{group}{list(index)}" for group in FIRST_GROUPS for index in np.ndindex(GROUPS[group])]
        return Names(names, list(names))
