"""Rules as the tables that kernels read."""

import functools
import math
from typing import Any

import numpy as np

from ..rules import CHOICES, Rules
from ..rules.cards import RANKS
from .board import BLOCKS
from .course import DESCRIPTIONS
from .structs import BASE, CENTRE, CORNERS, MAX_HAND, OBSERVATION_FIELDS, TABLES, Array


def field_shapes(rules: Rules) -> dict[str, tuple[int, ...]]:
    """The fields of a state, in order. An observation is the part before "hands"."""
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(OBSERVATION_FIELDS, (rules.players,))
    shapes |= {
        "marbles": (rules.players, rules.marbles),
        "partner_hands": (rules.team_size - 1, RANKS),
        "hands": (rules.players, RANKS),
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
    if rules.centre:
        table["corners"] = np.arange(CORNERS) * rules.section + rules.corner
        table["leads_to_centre"][table["corners"]] = True


def _lay_out_grid(rules: Rules, table: Any) -> None:
    """The values that `encode` can write, as (divisor, most) for each field."""
    marbles = rules.players * rules.marbles
    grids = {
        "marbles": (table["last_spot"] + 1, table["last_spot"] + table["centre"]),
        "in_base": (rules.marbles, rules.marbles),
        "at_home": (rules.marbles, rules.marbles),
        "hand": (1, MAX_HAND),
        "partner_hands": (1, MAX_HAND if rules.open_hands else 0),
        "unseen": (table["copies"], table["copies"]),
        "hand_sizes": (MAX_HAND, MAX_HAND),
        "passed": (1, 1),
        "to_move": (1, 1),
        "dealer": (1, 1),
        "round": (table["rounds"], table["rounds"] - 1),
        "steps_left": (7, 6),
        "barred": (marbles, marbles),
        "centre_locked": (1, table["centre"]),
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
    own: dict[str, Any] = DESCRIPTIONS[rules.game](rules)
    passes = own.pop("passes")
    first_target = BLOCKS * own["block"]
    first_pass = first_target + own["slots"] * rules.players * rules.marbles
    values = {name: getattr(rules, name) for name in TABLES.names or () if hasattr(rules, name)} | own
    values |= {
        "help_partner": CHOICES["help_partner"].index(rules.help_partner),
        "forced_entry": rules.home_entry == "forced",
        "deals": np.pad(rules.deals, (0, RANKS - len(rules.deals))),
        "rounds": max(1, len(rules.deals)),
        "start_spot": rules.entrance,
        "last_spot": rules.track + rules.marbles,
        "first_target_action": first_target,
        "first_pass_action": first_pass,
        "actions": first_pass + passes,
        "at": tuple(np.cumsum([0, *map(math.prod, field_shapes(rules).values())])[:-1]),
    }
    for name, value in values.items():
        table[name] = value
    _lay_out_board(rules, table)
    _lay_out_grid(rules, table)
    tables.flags.writeable = False
    return tables
