"""The master's inputs: thousands of yes-or-no facts about a position, of which a few dozen hold at a time.

They come from the board, the cards and the rules' tables, and are named so that tables can share them:

- A seat's *role* is how far it sits to the mover's left, and whether it is a partner. Its *kin* is coarser: the mover,
  a partner, the opponent who moves next, or another opponent.
- A marble's *way* is how far it is from home, exact when near and coarser beyond. Its *stage* is its share of the lap.

A group's meaning never changes. Append new facts as a new group: a file names the groups that it reads.
"""

import functools
import math
from typing import Any, TypeAlias

import numpy as np

from marbles_envs import Rules
from marbles_envs.engine.structs import (
    BACKWARD,
    FORWARD,
    LEAP,
    MAX_HAND,
    MAX_MARBLES,
    MAX_PLAYERS,
    OUT,
    PART,
    SPOTS,
    SWAP,
    SWEEP,
    Array,
    struct,
)
from marbles_envs.engine.tables import tables_for
from marbles_envs.rules.cards import RANKS

ROLES, KINS = 2 * MAX_PLAYERS - 1, 4
MOVER, PARTNER, NEXT, OTHER = range(KINS)
PAIRS = KINS * KINS + 2  # of two marbles' kins; two partners or two other opponents may be one colour or two
GAPS = 16  # neighbours are at most 15 holes apart
STAGES, ODDS = 8, 8
HELD_CARDS = RANKS + 6  # what is left of a 7 counts as a card
COUNTS = MAX_MARBLES + 1
HAND_SIZES = MAX_HAND + 1
_EXACT_WAY, _COARSE_WAY, _LONGEST_TRACK, _LONGEST_SECTION = 32, 4, 192, 24
_TRACK_WAYS = _EXACT_WAY + (_LONGEST_TRACK - _EXACT_WAY) // _COARSE_WAY
WAYS = _TRACK_WAYS + MAX_MARBLES + 2  # then the home from its far end, the centre and the base
_FIRST_SPOTS = 12
TARGETS = _FIRST_SPOTS + WAYS  # like a way, but exact at both ends of the lap
LAPS = 8
FINISHES = 24  # a marble is near its last hole within this many
PLAN_CARDS, PLAN_WAYS = 4, 4  # one, two or three cards, or no plan; from home, or from 12, 24 or more holes away
_NEAR_AIMS = 10
AIMS = _NEAR_AIMS + STAGES + 2  # near the entrance in steps of two, the stages, a backward move from it, and the centre

# An option turns an input on where it differs from this value, so that the commonest rules cost the fewest.
_PLAIN_OPTIONS = {
    "players": 4, "teams": 2, "marbles": 4, "section": 14, "entrance": 2, "corner": 5, "centre": 1, "help_partner": 0,
    "knock_own": 0, "back_past_entrance": 1, "forced_entry": 1, "joker_optional": 0, "open_hands": 0,
}  # fmt: skip
_PLAIN_FAMILY = {
    "passing": 0, "guard": 0, "swap_guarded": 1, "bumps": 0, "home_entry": 2, "short_win": 0, "folds": 1, "splits": 0,
    "exchange": 0,
}  # fmt: skip

GROUPS: dict[str, tuple[int, ...]] = {
    "bias": (1,),
    "option": (len(_PLAIN_OPTIONS), _LONGEST_SECTION + 1),
    "seat": (ROLES, HAND_SIZES, 2),  # its cards, and whether it passed
    "round": (4, MAX_PLAYERS),  # the rounds before the next shuffle, and who deals
    "unseen": (RANKS, 5),  # in quarters of a card's copies
    "open": (RANKS,),  # a card that the next partner is seen to hold
    "way": (ROLES, WAYS),
    "place": (KINS, KINS, _LONGEST_SECTION),  # a marble, whose section it is in, and where in it
    "tally": (ROLES, COUNTS, COUNTS),  # marbles in base, and marbles not yet home
    "lap": (KINS, LAPS, COUNTS),  # marbles in base, by the length of the track
    "chased": (PAIRS, GAPS, STAGES // 2),  # two neighbours, their gap, and the stage of the one in front
    "chasing": (PAIRS, GAPS, STAGES // 2),  # likewise, with the stage of the one behind
    "threat": (2, KINS, ODDS, STAGES),  # how likely a foe or a friend is to hold a card that lands on this marble
    "held": (HELD_CARDS, 4),
    "hand": (HAND_SIZES, HAND_SIZES),  # the cards kept, and how many of them have no plain move
    "reach": (2, TARGETS),  # where a card in hand could take a marble
    "hit": (2, KINS, STAGES),  # whom it would land on
    "stuck": (RANKS,),  # a card with no plain move
    "finish": (
        KINS,
        COUNTS,
        FINISHES,
    ),  # marbles not yet packed at the home's far end, and the next one's way there
    "plan": (3, 2, 2, PLAN_CARDS, PLAN_CARDS, PLAN_WAYS),  # the cards in hand that would take a marble home
    "aim": (KINS, AIMS, STAGES // 2),  # a marble that a swap or a leap in hand could take
    "sweep": (2, KINS, 7, STAGES // 2),  # a marble that a seven in hand, or its rest, could reach
    "family": (len(_PLAIN_FAMILY), 3),  # more options
    "fresh": (ROLES, 2),  # a colour has a fresh marble; and whether that stands on its entrance
    "gift": (4, RANKS),  # a card being given; one that the partner still holds; one that it got; one with no plain move
    "gift_reach": (TARGETS + KINS * STAGES,),  # where a card being given could take a marble, and whom it would land on
}
OPTIONAL_GROUPS = tuple(
    group for group in GROUPS if group not in ("bias", "seat", "round", "way", "tally", "held", "hand")
)
FIRST_ROWS = dict(zip(GROUPS, np.cumsum([0, *map(math.prod, GROUPS.values())]).tolist(), strict=False))
ROWS = sum(map(math.prod, GROUPS.values()))

INPUTS = struct(
    uses=struct(**dict.fromkeys(GROUPS, "?")),
    nothing_passes="?",
    lap="i8",
    in_sight="i8",  # the gaps that count, one bit for each from 1 up
    flexible="i8",  # the cards whose moves are not plain, one bit for each
    **dict.fromkeys(("bringing_out", "backing", "aiming", "sevens", "tame"), "i8"),  # more sets of cards
    counts=("i8", (RANKS,)),  # how far forward each card can take a marble, one bit for each count
    back_gap="i8",  # the backward count that threats reckon with
    entrance="i8",
    back_steps=("i1", (RANKS,)),
    constant_count="i8",
    constant=("u2", (len(_PLAIN_OPTIONS) + len(_PLAIN_FAMILY) + 1,)),  # the rows that are always on
    role=("i1", (MAX_PLAYERS,)),  # like the next two, by the places to the mover's left
    kin=("i1", (MAX_PLAYERS,)),
    pair=("i1", (MAX_PLAYERS, MAX_PLAYERS)),
    cards_going=("i2", (GAPS,)),  # the cards that can go this far forward, one bit for each; backward at 0
    stage=("i1", (SPOTS,)),
    to_go=("u1", (SPOTS,)),  # how far a marble is likely to go along the track
    way=("i1", (SPOTS,)),
    target=("i1", (SPOTS,)),
    aim=("i1", (SPOTS,)),
    place_row=("u2", (MAX_PLAYERS, SPOTS)),
)
Inputs: TypeAlias = Any


def rows_of(group: str) -> slice:
    return slice(FIRST_ROWS[group], FIRST_ROWS[group] + math.prod(GROUPS[group]))


def _row(group: str, *index: Any) -> Any:
    return FIRST_ROWS[group] + np.ravel_multi_index(index, GROUPS[group])


def _name_seats(rules: Rules, inputs: Inputs) -> None:
    places = np.arange(rules.players)
    partner = (places % rules.teams == 0) & (places > 0)
    kin = np.select([places == 0, partner, places == 1], [MOVER, PARTNER, NEXT], OTHER)
    two_colours = (kin[:, None] == kin) & (places[:, None] != places)
    inputs["role"][places] = places + partner * (MAX_PLAYERS - 1)
    inputs["kin"][places] = kin
    pairs = np.where(two_colours, KINS * KINS + (kin == OTHER), kin[:, None] * KINS + kin)
    inputs["pair"][: rules.players, : rules.players] = pairs


def _name_spots(rules: Rules, inputs: Inputs) -> None:
    track = np.arange(1, rules.track + 1)
    to_go = rules.track - track
    last = rules.track + rules.marbles
    inputs["way"][0] = WAYS - 1
    inputs["way"][track] = np.minimum(to_go, _EXACT_WAY + (to_go - _EXACT_WAY) // _COARSE_WAY * (to_go >= _EXACT_WAY))
    inputs["way"][rules.track + 1 : last + 1] = _TRACK_WAYS + np.arange(rules.marbles)[::-1]
    inputs["way"][last + 1] = WAYS - 2
    inputs["target"] = inputs["way"]
    first = track[: min(_FIRST_SPOTS, rules.section)]
    inputs["target"][first] = WAYS + first - 1
    inputs["stage"][track] = (track - 1) * STAGES // rules.track
    inputs["to_go"][track] = to_go
    if rules.entrance == 0:  # a marble on that hole has mostly just come out
        inputs["stage"][rules.track] = 0
        inputs["to_go"][rules.track] = rules.track
    inputs["stage"][last + 1] = STAGES * 3 // 4
    inputs["aim"][track] = np.where(to_go < 2 * _NEAR_AIMS, to_go // 2, _NEAR_AIMS + inputs["stage"][track])
    inputs["aim"][1 : inputs["back_gap"] + 1] = AIMS - 2
    inputs["aim"][last + 1] = AIMS - 1
    sections, offsets = np.divmod(track - 1, rules.section)
    for place in range(rules.players):
        owners = inputs["kin"][(place + sections) % rules.players]
        inputs["place_row"][place, track] = _row("place", inputs["kin"][place], owners, offsets)


def _members(bits: int) -> list[int]:
    return [bit for bit in range(int(bits).bit_length()) if bits >> bit & 1]


def _name_cards(rules: Rules, inputs: Inputs) -> None:
    tables = tables_for(rules)[0]
    cards_with, counts = tables["cards_with"], tables["counts"]
    wild = sum(1 << card for card, powers in enumerate(rules.cards) if "wild" in powers)
    inputs["tame"] = ~wild  # what a wild card could do is too much to list, and says little
    inputs["bringing_out"] = cards_with[OUT]
    inputs["backing"] = cards_with[BACKWARD]
    inputs["aiming"] = cards_with[SWAP] | cards_with[LEAP]
    inputs["sevens"] = cards_with[PART]
    inputs["flexible"] = wild | cards_with[PART] | inputs["aiming"] & ~tables["plain_cards"]
    inputs["counts"] = counts[FORWARD] | counts[SWEEP] | 0b11111110 * (cards_with[PART] >> np.arange(RANKS) & 1)
    for card in range(RANKS):
        inputs["back_steps"][card] = max(_members(counts[BACKWARD, card]), default=0)
        inputs["cards_going"][_members(inputs["counts"][card] & ((1 << GAPS) - 1))] |= 1 << card
    inputs["back_gap"] = inputs["back_steps"].max()
    inputs["cards_going"][0] = sum(1 << card for card in range(RANKS) if counts[BACKWARD, card] >> inputs["back_gap"])
    longest = max(inputs["back_gap"], *_members(np.bitwise_or.reduce(inputs["counts"])))
    inputs["in_sight"] = (1 << min(longest, GAPS - 1)) - 1


def _constant_rows(rules: Rules, groups: tuple[str, ...]) -> list[int]:
    tables = tables_for(rules)[0]
    own = {"corner": rules.corner * rules.centre, "forced_entry": rules.home_entry != "optional"}
    rows = [FIRST_ROWS["bias"]]
    for group, options in (("option", _PLAIN_OPTIONS), ("family", _PLAIN_FAMILY)):
        for index, (name, plain) in enumerate(options.items()):
            value = int(tables[name] if name in tables.dtype.names else own.get(name, getattr(rules, name, 0)))
            if value != plain and group in groups:
                rows.append(_row(group, index, value))
    return rows


@functools.lru_cache(maxsize=256)
def inputs_for(rules: Rules, groups: tuple[str, ...]) -> Array:
    """One read-only INPUTS struct, in an array: what kernels need to list these groups under these rules."""
    array = np.zeros(1, INPUTS)
    inputs = array[0]
    for group in groups:
        inputs["uses"][group] = True
    _name_cards(rules, inputs)
    _name_seats(rules, inputs)
    _name_spots(rules, inputs)
    inputs["nothing_passes"] = rules.passing == "none"
    inputs["entrance"] = rules.entrance
    inputs["lap"] = min(rules.track // 18, LAPS) - 1
    constant = _constant_rows(rules, groups)
    inputs["constant"][: len(constant)] = constant
    inputs["constant_count"] = len(constant)
    array.flags.writeable = False
    return array
