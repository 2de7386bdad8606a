"""Values as people type them: any letter case, stray spaces, numbers in quotes."""

import functools
import math
import numbers
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .errors import InputError, KeywordError, show, unknown

MAX_SEED = 2**64 - 1
_WHOLE = re.compile(r"[+-]?(?:[0-9]{1,30}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,9})")  # our own messages write 4,000
_FOUR_OR_FOUR_THOUSAND = re.compile(r"\s*[1-9][0-9]{0,2}\.000\s*")
_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def plain(text: str) -> str:
    """`text` in small letters of the usual width, without spaces around it."""
    return unicodedata.normalize("NFKC", text).strip().lower()


def _fold(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", plain(text))


@functools.lru_cache(maxsize=256)
def _by_fold(choices: tuple[str, ...]) -> dict[str, str]:
    return {_fold(choice): choice for choice in choices}


def word_among(value: object, choices: Iterable[str]) -> str | None:
    """The one of `choices` that `value` spells, if any."""
    return _by_fold(tuple(choices)).get(_fold(value).replace("center", "centre")) if isinstance(value, str) else None


def word(value: object, what: str, choices: Iterable[str]) -> str:
    """The one of `choices` that `value` spells."""
    choices = tuple(choices)
    if (found := word_among(value, choices)) is None:
        raise unknown(what, value, choices)
    return found


def keyed(mapping: object, what: str, keys: Iterable[str]) -> dict[str, Any]:
    """`mapping` with each key respelt as one of `keys`."""
    if not isinstance(mapping, Mapping):
        raise InputError(f"expected {what}s with their values, got {show(mapping)}")
    keys = tuple(keys)
    result: dict[str, Any] = {}
    for typed_key, value in mapping.items():
        key = typed_key if typed_key in keys else word(typed_key, what, keys)
        if key in result:
            raise InputError(f'{what} "{key}" is given twice')
        result[key] = value
    return result


def given_keys(mapping: object, keys: Iterable[str], required: Iterable[str] = ()) -> dict[str, Any]:
    """`keyed`, for an object in JSON. A key that is null counts as left out."""
    given = {key: value for key, value in keyed(mapping, "key", keys).items() if value is not None}
    for key in required:
        if key not in given:
            raise InputError(f'"{key}" is missing')
    return given


def keywords(given: Mapping[str, Any], what: str, keys: Iterable[str]) -> dict[str, Any]:
    """`keyed`, for a function's keyword arguments. The error has Python's own words too, which TorchRL looks for."""
    keys = tuple(keys)
    for name in given:
        try:
            word(name, what, keys)
        except InputError as error:
            raise KeywordError(f"{error} (got an unexpected keyword argument {name!r})") from None
    return keyed(given, what, keys)


def _as_float(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        return math.nan
    try:
        return float(value)
    except (ValueError, OverflowError):
        return math.nan


def whole(value: object, what: str, low: int, high: int) -> int:
    """A whole number from `low` to `high`."""
    result = None
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        result = int(value)
    elif isinstance(value, str) and _WHOLE.fullmatch(value.strip()):
        result = int(value.replace(",", ""))
    elif isinstance(value, str) and _FOUR_OR_FOUR_THOUSAND.fullmatch(value):
        raise InputError(f"{what} is {show(value)}, which can be read in two ways. Write it without the point")
    elif _as_float(value).is_integer():
        result = int(_as_float(value))
    if result is None or not low <= result <= high:
        raise InputError(f"{what} must be a whole number from {low:,} to {high:,}, got {show(value)}")
    return result


def number(value: object, what: str, low: float, high: float) -> float:
    """A number from `low` to `high`."""
    result = _as_float(value)
    if not low <= result <= high:
        raise InputError(f"{what} must be a number from {low:g} to {high:g}, got {show(value)}")
    return result


def flag(value: object, what: str) -> bool:
    """True or false."""
    if isinstance(value, int | np.bool_) and value in (0, 1):
        return bool(value)
    if isinstance(value, str) and plain(value) in _FLAGS:
        return _FLAGS[plain(value)]
    raise InputError(f"{what} must be true or false, got {show(value)}")


def listed(value: object, what: str, most: int) -> list[Any]:
    """A list of at most `most` items."""
    if not (isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim)):
        raise InputError(f"{what} must be a list, got {show(value)}")
    if len(value) > most:
        raise InputError(f"{what} has {len(value):,} entries, and there can be at most {most:,}")
    return value.tolist() if isinstance(value, np.ndarray) else list(value)


def seed(value: object) -> int:
    """A seed. None takes a fresh one from the system."""
    if value is None:
        return int(np.random.default_rng().integers(2**53))
    return whole(value, "seed", 0, MAX_SEED)


def version(value: object, what: str, newest: int) -> int:
    """A version that a stored file names. Every earlier one opens, and only a later one is refused."""
    found = whole(value, what, 1, 1_000_000)
    if found > newest:
        words = f"{what.replace('_', ' ')} {found}"
        raise InputError(f"it has {words}, and this release reads up to {newest}. Upgrade marbles-rl")
    return found


def format_version(value: object, newest: int) -> int:
    return version(value, "format_version", newest)
