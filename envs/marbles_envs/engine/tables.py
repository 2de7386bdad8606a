"""Rules as the tables that kernels read."""

import functools
import math
from typing import Any

import numpy as np

from ..rules import CHOICES, Rules
from ..rules.cards import RANKS
from ..rules.powers import LONGEST_COUNT
from .numbering import Numbering
from .structs import (
    BACKWARD,
    BASE,
    CENTRE,
    FORWARD,
    MAX_HAND,
    NONE,
    OBSERVATION_FIELDS,
    OUT,
    SWEEP,
    TABLES,
    Array,
)


def field_shapes(rules: Rules) -> dict[str, tuple[int, ...]]:
    """The fields of a state, in order. An observation is the part before "hands". Some rules leave some empty."""
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(OBSERVATION_FIELDS, (rules.players,))
    shapes |= {
        "marbles": (rules.players, rules.marbles),
        "partner_hands": (rules.team_size - 1, RANKS),
        "hands": (rules.players, RANKS),
        "fresh": (rules.players * rules.fresh_matters,),
        **dict.fromkeys(("giving", "gift_held"), (int(rules.exchange),)),
        **dict.fromkeys(("gave", "got"), (RANKS * rules.exchange,)),
    }
    singles = dict.fromkeys(("round", "steps_left", "barred", "centre_locked"), (1,))
    return shapes | dict.fromkeys(("hand", "unseen"), (RANKS,)) | singles


def _lay_out_board(rules: Rules, table: Any) -> None:
    for colour in range(rules.players):
        entrance = colour * rules.section - rules.entrance
        track = (entrance + 1 + np.arange(rules.track)) % rules.track
        home = rules.track + colour * rules.marbles + np.arange(rules.marbles)
        holes = np.concatenate([[BASE], track, home, [CENTRE]])
        table["hole_of"][colour] = BASE
        table["hole_of"][colour, : len(holes)] = holes
        table["spot_of"][colour, holes] = np.arange(len(holes))
        table["team_of"][colour] = colour % rules.teams
        team = range(colour % rules.teams, rules.players, rules.teams)
        table["bumped_by"][colour] = sum(2 << other for other in team if other != colour and table["bumps"])
    track = np.arange(rules.track)
    starts = track[:: rules.section]
    table["start_of"] = NONE
    table["start_of"][starts] = np.arange(rules.players)
    table["to_start"][track] = -track % rules.section
    if rules.centre:
        table["corners"][: rules.players] = starts + rules.corner
        table["leads_to_centre"][starts + rules.corner] = True
        for count in range(1, LONGEST_COUNT + 1):
            table["centre_counts"][track] |= np.isin((track + count - 2) % rules.track, starts + rules.corner) << count


def _lay_out_cards(rules: Rules, table: Any) -> None:
    numbering = Numbering(rules)
    for card in range(RANKS):
        for use in numbering.uses(card):
            table["cards_with"][use.kind] |= 1 << card
            table["counts"][use.kind, card] |= 1 << use.steps
    table["plain_cards"] = np.bitwise_or.reduce(table["cards_with"][[OUT, FORWARD, BACKWARD, SWEEP]])
    table["seven_card"] = numbering.seven_card
    for index, (block, size) in enumerate(numbering.blocks()):
        table["action_of"][block.kind, block.card, block.steps] = table["actions"]
        if index < RANKS:
            table["action_of"][OUT, block.card, 0] = table["actions"]
        table["actions"] += size
    table["routes"] = len(numbering.routes)
    table["route_column"][numbering.routes] = np.arange(len(numbering.routes))
    table["exit_routes"] = len(numbering.exit_routes)
    table["first_exit"] = numbering.slots * len(numbering.routes)
    table["partner_slots"] = rules.marbles if numbering.slots > rules.marbles else 0
    table["most_moves"] = numbering.most_moves()


def _lay_out_grid(rules: Rules, table: Any) -> None:
    """The values that `encode` can write, as (divisor, most) for each field."""
    marbles = rules.players * rules.marbles
    grids = {
        "marbles": (table["last_spot"] + 1, table["last_spot"] + table["centre"]),
        "in_base": (rules.marbles, rules.marbles),
        "at_home": (rules.marbles, rules.marbles),
        "hand": (1, MAX_HAND),
        "partner_hands": (1, MAX_HAND if rules.open_hands else 0),
        "unseen": (np.maximum(table["copies"], 1), table["copies"]),
        "hand_sizes": (MAX_HAND, MAX_HAND),
        "passed": (1, 1),
        "to_move": (1, 1),
        "dealer": (1, 1),
        "round": (table["rounds"], table["rounds"] - 1),
        "steps_left": (7, 6 if rules.seven else 0),
        "barred": (marbles, marbles),
        "centre_locked": (1, table["centre"]),
        **dict.fromkeys(("fresh", "giving", "gave", "got", "gift_held"), (1, 1)),
    }
    shapes = field_shapes(rules)
    for name, (divisor, most) in grids.items():
        begin = table["at"][name]
        field = slice(begin, begin + math.prod(shapes[name]))
        table["divisor"][field] = divisor
        table["most"][field] = most


@functools.lru_cache(maxsize=256)
def tables_for(rules: Rules) -> Array:
    """One read-only TABLES struct, in an array."""
    tables = np.zeros(1, TABLES)
    table = tables[0]
    values = {name: getattr(rules, name) for name in TABLES.names or () if hasattr(rules, name)}
    values |= {name: CHOICES[name].index(value) for name, value in values.items() if name in CHOICES}
    values |= {
        "bumps": rules.partner_hit == "entrance",
        "splits": rules.seven == "split",
        "draws": not rules.deals,
        "folds": rules.stuck == "fold",
        "dealer_moves_each_round": rules.dealer_moves == "round",
        "copies": rules.pack,
        "deals": np.pad(rules.deals, (0, RANKS - len(rules.deals))),
        "rounds": max(1, len(rules.deals)),
        "start_spot": rules.entrance or rules.track,
        "last_spot": rules.track + rules.marbles,
        "fresh_spot": rules.entrance or rules.track + rules.marbles + 2,
        "at": tuple(np.cumsum([0, *map(math.prod, field_shapes(rules).values())])[:-1]),
    }
    for name, value in values.items():
        table[name] = value
    _lay_out_board(rules, table)
    _lay_out_cards(rules, table)
    _lay_out_grid(rules, table)
    tables.flags.writeable = False
    return tables
