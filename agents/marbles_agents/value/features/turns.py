"""How many turns of its lap a marble has behind it. This measures a spot alike, whatever the cards and the board."""

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler import inline
from marbles_envs.engine.structs import SPOTS, Array

from ...scripted.distance import lone_targets
from .group import ROLES, UNREAD, Group, Inputs, put

PER_TURN = 8  # progress is in eighths of a turn
_HALF_TURNS = 48
_WAIT = 0.5  # what it costs, in turns, to leave a card to another marble

TURNS = Group("turns", ROLES, _HALF_TURNS)
_turns = TURNS.index
LOOKUPS = {"progress": ("i2", (SPOTS,))}


def prepare(rules: Rules, inputs: Inputs) -> None:
    """Value iteration for a lone marble that is offered a random card in each turn, until it is in its home."""
    if inputs["turns"] == inputs["reply"] == UNREAD:
        return
    targets = np.ascontiguousarray(lone_targets(rules).transpose(2, 1, 0))  # [option, card, spot], padded with -1
    shares = np.array(rules.pack)[:, None] / sum(rules.pack)
    turns = np.append(np.zeros(targets.shape[2]), np.inf)
    for _ in range(120):
        turns[:-1] = (np.minimum(1 + turns[targets].min(axis=0), _WAIT + turns[:-1]) * shares).sum(axis=0)
        turns[rules.track + 1 : rules.track + rules.marbles + 1] = 0
    progress = np.rint((turns[0] - turns[:-1]) * PER_TURN).clip(0, _HALF_TURNS * PER_TURN // 2 - 1)
    inputs["progress"][: len(progress)] = progress
    if rules.entrance == 0:  # a marble on that hole has mostly just come out
        inputs["progress"][rules.track] = progress[-1]


@inline
def put_turns(inputs: Inputs, place: int, spot: int, active: Array, count: int) -> int:
    return put(active, count, _turns(inputs, inputs.role[place], inputs.progress[spot] >> 2))
