"""Small pieces of English that moves, pictures, the rulebook and the table share."""

from collections.abc import Iterable, Sequence

from ..engine.structs import CENTRE
from ..rules import Rules
from .holes import hole_name

Marble = tuple[int, int]  # colour, hole


def listed(items: Iterable[object], last_word: str = "and") -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} {last_word} {last}" if others else last


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def place_words(rules: Rules, hole: int) -> str:
    return "the centre" if hole == CENTRE else str(hole_name(rules, hole))


def whose(names: Sequence[str] | None, seat: int, colour: int, own: str) -> str:
    """A colour's owner as `seat` would say it. `own` is the word for its own, such as "your" or "the"."""
    if colour == seat:
        return own
    return f"{names[colour]}'s" if names else f"seat {colour}'s"


def marble_words(rules: Rules, names: Sequence[str] | None, seat: int, marble: Marble, own: str) -> str:
    """A marble as `seat` would name it. `own` is as for `whose`."""
    colour, hole = marble
    return f"{whose(names, seat, colour, own)} marble {'on' if hole < rules.track else 'in'} {place_words(rules, hole)}"
