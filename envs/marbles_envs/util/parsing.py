"""Reading the text files that people write, within limits."""

import io
import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from . import slips
from .errors import InputError, blame, show

MAX_CHARACTERS = 1_000_000  # of a file, or of one line of a .jsonl
MAX_NESTING = 32

_TOO_DEEP = f"it is nested deeper than the limit of {MAX_NESTING} levels"
_STRING_COMMENT_OR_BRACKET = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|#.*|[\[\]{}]')
_DEEP_TOML_KEY = re.compile(rf"^(?:[^.=#\n]*+\.){{{MAX_NESTING}}}", re.MULTILINE)


@contextmanager
def _opened(path: str | os.PathLike[str], errors: str = "strict") -> Iterator[TextIO]:
    try:
        with open(path, "rb") as raw:
            yield io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)), errors)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror or error}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"it is not valid {error.encoding.upper()}. {slips.ENCODING_ADVICE}") from None
    except InputError:
        raise
    except ValueError:  # a null, or half a character
        raise InputError("this is not a file name") from None


def _too_long(limit: int) -> InputError:
    return InputError(f"it is longer than the limit of {limit:,} characters")


def read_text(path: str | os.PathLike[str], limit: int = MAX_CHARACTERS, errors: str = "strict") -> str:
    """A whole file, in UTF-8, -16 or -32, with any line ends. `errors` is as for `open`."""
    with _opened(path, errors) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise _too_long(limit)
    return text


def _check_nesting(text: str) -> None:
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return
    depth = 0
    for token in _STRING_COMMENT_OR_BRACKET.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > MAX_NESTING:
            raise InputError(_TOO_DEEP)


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = {}
    for key, value in pairs:
        if key in result:
            raise InputError(f"key {show(key)} is given twice")
        result[key] = value
    return result


def parse_json(text: str) -> Any:
    """JSON text as Python values. Repeated keys are refused."""
    if not text.strip():
        raise InputError("it is empty")
    _check_nesting(text)
    try:
        return json.loads(text, object_pairs_hook=_no_repeats)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        if (mended := slips.with_plain_spaces(text)) != text:
            return parse_json(mended)
        line = f"line {error.lineno}, " if "\n" in text.strip() else ""
        advice = slips.advice("JSON", text[error.pos :])
        raise InputError(f"not valid JSON: {error.msg} ({line}column {error.colno}){advice}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None


def read_json(path: str | os.PathLike[str], limit: int = MAX_CHARACTERS) -> Any:
    """The value in a JSON file."""
    with blame(path):
        return parse_json(read_text(path, limit))


def read_json_lines(path: str | os.PathLike[str], limit: int = MAX_CHARACTERS) -> Iterator[tuple[int, Any]]:
    """Stream a .jsonl file as (line number, value), passing over blank lines."""
    with blame(path), _opened(path) as file:
        empty = True
        for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), start=1):
            with blame(f"line {number}"):
                if len(line) > limit:
                    raise _too_long(limit)
                text = line.lstrip("\ufeff").strip()  # files joined end to end keep their byte-order marks
                if not text:
                    continue
                value = parse_json(text)
            empty = False
            yield number, value
        if empty:
            raise InputError("it is empty")


def parse_toml(text: str) -> dict[str, Any]:
    _check_nesting(text)
    if _DEEP_TOML_KEY.search(text):
        raise InputError(_TOO_DEEP)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # Only now, so that no string in a valid file is ever altered.
        if (mended := slips.with_small_booleans(slips.with_plain_spaces(text))) != text:
            return parse_toml(mended)
        place = re.search(r"at line (\d+), column (\d+)\)$", str(error))
        line = text.split("\n")[int(place[1]) - 1 if place else -1]
        column = int(place[2]) - 1 if place else len(line)
        raise InputError(f"not valid TOML: {error}{slips.toml_advice(line, column)}") from None
    for key, value in table.items():
        if slips.UNDECODED in text and slips.UNDECODED in repr({key: value}):
            raise InputError(f"{show(key)} has a byte that is not UTF-8. {slips.ENCODING_ADVICE}")
        if escape := slips.unmeant_escape(value, text):
            problem = f"{show(key)} has {escape} in double quotes, where it is not a backslash and a letter"
            raise InputError(f"{problem}. {slips.PATH_ADVICE}")
    return table


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The table in a TOML file. `True` and `FALSE` are taken as booleans."""
    with blame(path):
        # Another person's position or record may name this path, and a pipe or a terminal would wait for ever.
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError("it is a folder, a pipe or a device. Name an ordinary file")
        return parse_toml(read_text(path, errors="replace"))  # a stray byte in a comment does no harm
