"""Two marbles within a card's reach of each other, and how likely the one is to land on the other."""

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler import inline, inner
from marbles_envs.engine.bits import lowest_bit, up_to_first, without_lowest
from marbles_envs.engine.structs import BACKWARD, MAX_PLAYERS, PASS_NONE, SPOTS, Array, Game, Tables
from marbles_envs.engine.tables import tables_for

from .cards import as_set
from .group import HALF_STAGES, KINS, NEXT, OTHER, STAGES, UNREAD, Group, Inputs, put, put_if
from .perspective import GAPS, Perspective, marbles_behind, marbles_from, unseen_among

_PAIRS = KINS * KINS + 2  # of two marbles' kins; two partners or two other opponents may be one colour or two
_ODDS = 8

CHASED = Group("chased", _PAIRS, GAPS, HALF_STAGES)  # two neighbours, their gap, and the stage of the one in front
CHASING = Group("chasing", _PAIRS, GAPS, HALF_STAGES)  # likewise, with the stage of the one behind
THREAT = Group("threat", 2, KINS, _ODDS, STAGES)  # how likely a foe or a friend is to hold a card that lands on it
_chased, _chasing, _threat = CHASED.index, CHASING.index, THREAT.index
LOOKUPS = {
    "in_sight": "i8",  # the gaps that count, one bit for each from 1 up
    "back_gap": "i8",  # the longest backward count
    "pair": ("i1", (MAX_PLAYERS, MAX_PLAYERS)),  # by places
    "cards_going": ("i2", (GAPS,)),  # the cards that can go this far forward; backward at 0
    "to_go": ("u1", (SPOTS,)),  # how far a marble is likely to go along the track
}


def prepare(rules: Rules, inputs: Inputs) -> None:
    places, kin = np.arange(rules.players), inputs["kin"][: rules.players]
    two_colours = (kin[:, None] == kin) & (places[:, None] != places)
    pairs = np.where(two_colours, KINS * KINS + (kin == OTHER), kin[:, None] * KINS + kin)
    inputs["pair"][: rules.players, : rules.players] = pairs
    inputs["back_gap"] = inputs["back_steps"].max()
    inputs["cards_going"] = [as_set(inputs["counts"] >> gap & 1) for gap in range(GAPS)]
    inputs["cards_going"][0] = as_set(tables_for(rules)["counts"][0, BACKWARD] >> inputs["back_gap"])
    longest = max(inputs["back_gap"], int(inputs["counts"].max()).bit_length() - 1)
    inputs["in_sight"] = (1 << min(longest, GAPS - 1)) - 1
    inputs["to_go"][1 : rules.track + 1] = np.arange(rules.track)[::-1]
    if rules.entrance == 0:  # a marble on that hole has mostly just come out
        inputs["to_go"][rules.track] = rules.track


@inline
def weigh_threats(tables: Tables, inputs: Inputs, game: Game, view: Perspective) -> None:
    """For each gap, the fitting cards that each hand is expected to hold, in sixths. The mover's count as none."""
    share = (6 << 10) // max(view.all_unseen, 1)
    for gap in range(GAPS if inputs.threat != UNREAD else 0):
        fitting = unseen_among(view, inputs.cards_going[gap])
        for colour in range(tables.players):
            view.threat_odds[colour, gap] = min((fitting * game.hand_sizes[colour] * share + 900) >> 10, _ODDS - 1)
        view.threat_odds[view.seat, gap] = 0


@inline
def _put_threat(
    inputs: Inputs, view: Perspective, chaser: int, gap: int, colour: int, stage: int, active: Array, count: int
) -> int:
    kin, odds = view.kin[colour], view.threat_odds[chaser, gap]
    friend = (view.kin[chaser] < NEXT) == (kin < NEXT)
    return put_if(active, count, _threat(inputs, friend, kin, odds, stage), (odds > 0) & (chaser != colour))


@inline
def _put_pair(tables: Tables, inputs: Inputs, view: Perspective, hole: int, gap: int, active: Array, count: int) -> int:
    """The marble on `hole`, which may be a lap out, and the one `gap` ahead of it."""
    hole += tables.track * (hole < 0)
    ahead = hole + gap - tables.track * (hole + gap >= tables.track)
    rear, front = view.ring[hole] - 1, view.ring[ahead] - 1
    rear_spot = tables.spot_of[rear, hole]
    rear_stage, front_stage = inputs.stage[rear_spot], inputs.stage[tables.spot_of[front, ahead]]
    pair = inputs.pair[view.place[rear], view.place[front]]
    count = put(active, count, _chased(inputs, pair, gap, front_stage >> 1))
    count = put(active, count, _chasing(inputs, pair, gap, rear_stage >> 1))
    if inputs.threat != UNREAD:
        if gap <= inputs.to_go[rear_spot]:  # or it would be past its entrance
            count = _put_threat(inputs, view, rear, gap, front, front_stage, active, count)
        if gap == inputs.back_gap:
            count = _put_threat(inputs, view, front, 0, rear, rear_stage, active, count)
    return count


@inline
def _neighbours(tables: Tables, inputs: Inputs, gaps: int) -> int:
    """Of the gaps to other marbles, those in sight; and where nothing passes, only the nearest."""
    gaps &= inputs.in_sight
    return gaps & up_to_first(gaps) if tables.passing == PASS_NONE else gaps


@inline
def list_ahead(tables: Tables, inputs: Inputs, view: Perspective, hole: int, active: Array, count: int) -> int:
    """The pairs in which the marble on a track hole is the one behind."""
    gaps = _neighbours(tables, inputs, marbles_from(view, hole + 1))
    while gaps:
        count = _put_pair(tables, inputs, view, hole, lowest_bit(gaps) + 1, active, count)
        gaps = without_lowest(gaps)
    return count


@inner
def list_around(
    tables: Tables, inputs: Inputs, view: Perspective, hole: int, own: Array, owns: int, parted: Array, parteds: int
) -> tuple[int, int]:
    """The pairs that the marble on a track hole is in, and where nothing passes, the pair that it stands between."""
    ahead = _neighbours(tables, inputs, marbles_from(view, hole + 1))
    behind = _neighbours(tables, inputs, marbles_behind(tables, view, hole))
    if tables.passing == PASS_NONE and ahead and behind:
        back = lowest_bit(behind) + 1
        gap = back + lowest_bit(ahead) + 1
        if inputs.in_sight >> (gap - 1):
            parteds = _put_pair(tables, inputs, view, hole - back, gap, parted, parteds)
    gaps = ahead | behind << GAPS
    while gaps:
        bit = lowest_bit(gaps)
        gap = (bit & (GAPS - 1)) + 1
        owns = _put_pair(tables, inputs, view, hole - gap * (bit >= GAPS), gap, own, owns)
        gaps = without_lowest(gaps)
    return owns, parteds
