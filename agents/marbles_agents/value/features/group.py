"""What every group of inputs is made of, and the coarse terms that let all tables share them.

- A seat's *role* is how far it sits to the mover's left, and whether it is a partner. Its *kin* is coarser: the mover,
  a partner, the opponent who moves next, or another opponent.
- A marble's *stage* is its share of the lap.
"""

import math
from typing import Any, TypeAlias

from marbles_envs.compiler import inline
from marbles_envs.compiler.intrinsics import indexer
from marbles_envs.engine.structs import MAX_HAND, MAX_MARBLES, MAX_PLAYERS, Array

ROLES, KINS = 2 * MAX_PLAYERS - 1, 4
MOVER, PARTNER, NEXT, OTHER = range(KINS)
STAGES, HALF_STAGES = 8, 4
COUNTS, HAND_SIZES = MAX_MARBLES + 1, MAX_HAND + 1
LONGEST_SECTION = 24
UNREAD = -(1 << 30)  # the first row of a group that a network does not read, so that all its rows are negative

Inputs: TypeAlias = Any  # the struct INPUTS: each group's first row under its name, and every module's LOOKUPS


class Group:
    """An array of yes-or-no inputs. In kernels, `index(inputs, i, j, ...)` is the embedding's row for one of them."""

    def __init__(self, name: str, *shape: int) -> None:
        self.name = name
        self.shape = shape
        self.size = math.prod(shape)
        self.index = indexer(name, shape)


@inline
def put(active: Array, count: int, row: int) -> int:
    """Add an input to a list, if the network reads it. Whatever adds to a list takes its length, and returns it."""
    active[count] = row
    return count + (row >= 0)


@inline
def put_if(active: Array, count: int, row: int, wanted: bool) -> int:
    """`put`, without a branch that the CPU could not foresee."""
    active[count] = row
    return count + (wanted & (row >= 0))
