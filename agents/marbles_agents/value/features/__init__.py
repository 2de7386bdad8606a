"""The master's inputs: thousands of yes-or-no facts about an afterstate, of which a few dozen are active at a time.

A module holds a group, or a few that are worked out together: its shape and index function, the LOOKUPS that `prepare`
fills for a set of rules, and the kernel that lists it. To add one, append it to `_IN_ORDER` and call it in `listing`.
A group's meaning and place never change, since files and exports name the groups that they read.
"""

import functools
import itertools

import numpy as np

from marbles_envs import Rules
from marbles_envs.engine.structs import Array, struct

from . import (
    aims,
    cards,
    gifts,
    held,
    marbles,
    neighbours,
    options,
    perspective,
    plans,
    reach,
    replies,
    seats,
    tallies,
    turns,
    unseen,
)
from .group import UNREAD

_IN_ORDER = (
    *(options.BIAS, options.OPTION, seats.SEAT, seats.ROUND, unseen.UNSEEN, unseen.OPEN, marbles.WAY, marbles.PLACE),
    *(tallies.TALLY, tallies.LAP, neighbours.CHASED, neighbours.CHASING, neighbours.THREAT, held.HELD, held.HAND),
    *(reach.REACH, reach.HIT, held.STUCK, tallies.FINISH, plans.PLAN, aims.AIM, aims.SWEEP, options.FAMILY),
    *(tallies.FRESH, gifts.GIFT, gifts.GIFT_REACH),
    *(seats.WAITING, turns.TURNS, held.HELD_POWER, held.STUCK_POWER, unseen.UNSEEN_POWER, unseen.OPEN_POWER),
    *(gifts.GIFT_POWER, replies.REPLY, replies.REPLY_HIT, replies.REPLY_AIM),
)
# Each after those whose lookups it reads.
_PREPARED = (perspective, cards, options, unseen, turns, marbles, tallies, neighbours, reach, aims, replies)

GROUPS = {group.name: group.shape for group in _IN_ORDER}
FIRST_GROUPS = tuple(GROUPS)[: list(GROUPS).index("waiting")]  # all that a network of version 1 can read
BY_POWERS = "_power"  # a group that tells cards by their names has a twin with this ending, which tells what they do
_NEEDED = ("bias", "seat", "round", "way", "tally", "held", "hand")
OPTIONAL_GROUPS = tuple(group for group in GROUPS if group not in _NEEDED and not group.endswith(BY_POWERS))
*_FIRST_ROWS, ROWS = itertools.accumulate((group.size for group in _IN_ORDER), initial=0)
ROWS_OF = {group.name: slice(row, row + group.size) for group, row in zip(_IN_ORDER, _FIRST_ROWS, strict=True)}
INPUTS = struct(**dict.fromkeys(GROUPS, "i8"), **{k: v for module in _PREPARED for k, v in module.LOOKUPS.items()})


@functools.lru_cache(maxsize=256)
def inputs_for(rules: Rules, groups: tuple[str, ...]) -> Array:
    """One read-only INPUTS struct, in an array: what kernels need to list these groups under these rules."""
    array = np.zeros(1, INPUTS)
    for group in GROUPS:
        array[group] = ROWS_OF[group].start if group in groups else UNREAD
    for module in _PREPARED:
        module.prepare(rules, array[0])
    array.flags.writeable = False
    return array
