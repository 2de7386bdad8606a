"""Small pieces of English that the log, the review and the reasons share."""

from collections.abc import Iterable, Sequence

from marbles_envs import Rules
from marbles_envs.engine.structs import CENTRE
from marbles_envs.position.holes import hole_name

Marble = tuple[int, int]  # colour, hole


def listed(items: Iterable[object], last_word: str = "and") -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} {last_word} {last}" if others else last


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"


def marble_words(rules: Rules, names: Sequence[str], seat: int, marble: Marble, own: str) -> str:
    """A marble as `seat` would name it. `own` is the word for one of its own: "your" or "the"."""
    colour, hole = marble
    owner = own if colour == seat else f"{names[colour]}'s"
    where = "the centre" if hole == CENTRE else hole_name(rules, hole)
    return f"{owner} marble {'on' if hole < rules.track else 'in'} {where}"
