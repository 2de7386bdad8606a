"""What every module that lists inputs works with: the board as the mover sees it, and lists of rows."""

from typing import Any, TypeAlias

from marbles_envs.compiler import inline
from marbles_envs.compiler.intrinsics import on_stack
from marbles_envs.compiler.vectors import loading
from marbles_envs.engine.structs import HOLES, MAX_MARBLES, MAX_PLAYERS, Array, struct

from .inputs import GAPS

# Each of 40 marbles has at most 15 neighbours ahead, and a pair 4 inputs. A move can touch a pair as each of its two
# holes is emptied and filled. All other groups together stay under 8,000, most of them for the moves of a full hand.
MOST_ON = 4 * (MAX_PLAYERS * MAX_MARBLES * (GAPS - 1) * 4) + 8000
new_list = on_stack(struct(rows=("u2", (MOST_ON,))))

# What the mover sees, turned its way. `ring` is the track three times over, so that no look along it wraps round.
SIGHT = struct(
    seat="i8",
    cards="i8",  # in its hand, one bit for each
    place=("i1", (MAX_PLAYERS,)),  # of each colour
    odds=("i1", (MAX_PLAYERS, GAPS)),  # that a colour's player holds a card that goes this far; backward at 0
    ring=("i1", (3 * HOLES,)),  # 1 + the colour in each hole
)
new_sight = on_stack(SIGHT)
Sight: TypeAlias = Any
load_window = loading(GAPS)


@inline
def put(rows: Array, count: int, row: int) -> int:
    """Every function that adds to a list takes its length, and returns the new one."""
    rows[count] = row
    return count + 1


@inline
def put_if(rows: Array, count: int, row: int, wanted: bool) -> int:
    """Without a branch, which the CPU could not foresee."""
    rows[count] = row
    return count + wanted
