"""What cards can do. A card has a list of powers, and its player picks one."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from ..util import typed
from ..util.errors import InputError, blame, show
from .cards import CARDS, read_card

Power: TypeAlias = int | str  # a count, backward if it is negative; "sweep N"; or one of NAMED
Cards: TypeAlias = tuple[tuple[Power, ...], ...]  # the powers of each of CARDS

MOST_POWERS, LONGEST_COUNT, LONGEST_BACKWARD = 4, 20, 9
NAMED = ("out", "steps", "split", "swap", "leap", "wild")
SEVENS = ("steps", "split")
FORWARD_COUNTS = tuple(range(1, LONGEST_COUNT + 1))
SWEEPS = {f"sweep {count}": count for count in range(2, LONGEST_COUNT + 1)}
POWERS: tuple[Power, ...] = ("out", *FORWARD_COUNTS, *range(-1, -LONGEST_BACKWARD - 1, -1), *SWEEPS, *NAMED[1:])
_IN_WORDS = (
    f"a count from 1 to {LONGEST_COUNT}, a backward one from -1 to -{LONGEST_BACKWARD}, "
    f'"sweep 2" to "sweep {LONGEST_COUNT}", or one of: {", ".join(NAMED)}'
)


def in_order(powers: Iterable[Power]) -> tuple[Power, ...]:
    """Each once, in the order of POWERS, so that equal cards are equal values."""
    return tuple(sorted(set(powers), key=POWERS.index))


def read_power(value: object) -> Power:
    """The power that a person means by `value`, such as 11, "11" or "Sweep 13"."""
    text = typed.plain(str(value)).replace("\N{MINUS SIGN}", "-")
    text = re.sub(r"^sweep[\s_-]*", "sweep ", text)
    power = int(float(text)) if re.fullmatch(r"[+-]?[0-9]{1,2}(\.0)?", text) else text
    if power not in POWERS:
        raise InputError(f"{show(value)} is no power. A power is {_IN_WORDS}")
    return power


def read_cards(given: object) -> dict[str, tuple[Power, ...]]:
    """The powers of the cards that a mapping names, by their names in CARDS. A single power needs no list."""
    if not isinstance(given, Mapping):
        raise InputError(f'cards must give each card its powers, as in A = ["out", 1, 11]; got {show(given)}')
    cards: dict[str, tuple[Power, ...]] = {}
    for key, powers in given.items():
        with blame("cards"):
            name = CARDS[read_card(key)]
            if name in cards:
                raise InputError(f'card "{name}" is given twice')
            with blame(name):
                listed = [powers] if isinstance(powers, str) or not isinstance(powers, Iterable) else powers
                cards[name] = in_order(map(read_power, typed.listed(listed, "its list of powers", MOST_POWERS)))
    return cards


def with_wilds_spelt_out(cards: Cards, pack: Iterable[int]) -> Cards:
    """A wild card has every other power of every card of which `pack` has a copy."""
    lent = [power for powers, copies in zip(cards, pack, strict=True) if copies for power in powers]
    return tuple(in_order({*powers, *lent} - {"wild"}) if "wild" in powers else powers for powers in cards)


def goes_forward(power: Power) -> bool:
    return power in FORWARD_COUNTS or power in SWEEPS or power in SEVENS
