"""The rules in force. An option turns an input on where it is not plain, so that the commonest rules cost least."""

from marbles_envs import Rules
from marbles_envs.compiler import inline
from marbles_envs.engine.structs import Array
from marbles_envs.engine.tables import tables_for

from .group import LONGEST_SECTION, Group, Inputs, put

_PLAIN_OPTIONS = {
    "players": 4, "teams": 2, "marbles": 4, "section": 14, "entrance": 2, "corner": 5, "centre": 1, "help_partner": 0,
    "knock_own": 0, "back_past_entrance": 1, "forced_entry": 1, "joker_optional": 0, "open_hands": 0,
}  # fmt: skip
_PLAIN_FAMILY = {
    "passing": 0, "guard": 0, "swap_guarded": 1, "bumps": 0, "home_entry": 2, "short_win": 0, "folds": 1, "splits": 0,
    "exchange": 0,
}  # fmt: skip

BIAS = Group("bias", 1)
OPTION = Group("option", len(_PLAIN_OPTIONS), LONGEST_SECTION + 1)  # an option, and its value
FAMILY = Group("family", len(_PLAIN_FAMILY), 3)  # more of them
LOOKUPS = {"constant_count": "i8", "constant": ("i4", (BIAS.size + len(_PLAIN_OPTIONS) + len(_PLAIN_FAMILY),))}


def prepare(rules: Rules, inputs: Inputs) -> None:
    tables = tables_for(rules)[0]
    own = {"corner": rules.corner * rules.centre, "forced_entry": rules.home_entry != "optional"}
    rows = [inputs["bias"]]
    for group, options in ((OPTION, _PLAIN_OPTIONS), (FAMILY, _PLAIN_FAMILY)):
        for index, (name, plain) in enumerate(options.items()):
            value = int(tables[name] if name in tables.dtype.names else own.get(name, getattr(rules, name, 0)))
            if value != plain:
                rows.append(inputs[group.name] + index * group.shape[1] + value)
    inputs["constant"][: len(rows)] = rows
    inputs["constant_count"] = len(rows)


@inline
def list_options(inputs: Inputs, active: Array, count: int) -> int:
    for index in range(inputs.constant_count):
        count = put(active, count, inputs.constant[index])
    return count
