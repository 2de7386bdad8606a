"""The one error type for bad input, and the wording its messages share."""

import difflib
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_short = reprlib.Repr()
_short.maxstring = 60
_short.maxother = 60


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message names the cause."""


class KeywordError(InputError, TypeError):
    """A keyword argument that is not known. Libraries try one out, and go on without it after a TypeError."""


def show(value: object) -> str:
    """Quote a user's value for a message, cut short and free of control characters."""
    try:
        text = _short.repr(value)
    except ValueError:  # an integer of more digits than Python will print
        return "a huge number"
    return f'"{text[1:-1]}"' if isinstance(value, str) else text


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with the nearest one if any is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    typed_name = show(name).strip('"').lower()
    near = difflib.get_close_matches(typed_name, by_lower, n=1)
    hint = f'Did you mean "{by_lower[near[0]]}"?' if near else f"Choose from: {', '.join(by_lower.values())}."
    return InputError(f"unknown {what} {show(name)}. {hint}")


@contextmanager
def blame(where: object) -> Iterator[None]:
    """Put `where`, a file or a key, in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        place = str(where)  # a path may come from another person's file
        plain = place.isprintable() and 0 < len(place) <= 500
        raise InputError(f"{place if plain else show(place)}: {error}") from None
