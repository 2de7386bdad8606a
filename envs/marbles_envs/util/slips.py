"""The usual slips in typed JSON and TOML: mend the harmless ones, and name the rest."""

import re

_ODD_SPACE = re.compile("[\u00a0\u2000-\u200b\u202f\u3000]")
_BOOLEAN = re.compile(r"(?im)(=[ \t]*+)(true|false)(?=[ \t]*+(?:[#,}]|$))")
_BACKSLASH_IN_VALUE = re.compile(r"""[^#]*=[ \t]*+(?:"[^"]*|[^'"#][^#]*)\\""")
_ESCAPES = {"\b": r"\b", "\t": r"\t", "\n": r"\n", "\f": r"\f", "\r": r"\r"}
PATH_ADVICE = r"Write a path in single quotes, as 'runs\tock-1', or with /"
UNDECODED = "\N{REPLACEMENT CHARACTER}"
ENCODING_ADVICE = "The file may be in another encoding, such as cp1252 (ANSI): save it as UTF-8"
# What the text at a parser's complaint looks like, and the way out.
_SHARED = {
    UNDECODED: ENCODING_ADVICE,
    r"```": "Remove the ``` lines that were copied with it",
    r"[\u201c\u201d\u201e\u2018\u2019]": 'Use straight quotes: "',
}
_ADVICE = {
    "JSON": {
        r"//|/\*|#": "JSON has no comments",
        r"\\": "Write a path with /",
        r",?\s*[\]}]": "Look for a comma after the last item, or a bracket that does not match",
        r"None|True|False": "JSON spells these null, true and false",
        r"'|[A-Za-z]": "Put text in double quotes",
        r"\Z": "It ends too soon. In a .jsonl file, each value must be on one line",
        r"\{": "For several values, put one on each line of a .jsonl file",
    },
    "TOML": {
        r"//|;": "A comment begins with #",
        r":": "Write key = value",
        r",[0-9]": "Write a number as 4000 or 0.5, and a list as [5, 5, 4]",
        r"[A-Za-z]": "Write key = value, with text in double quotes",
    },
}


def with_plain_spaces(text: str) -> str:
    """Text copied from a web page has no-break spaces."""
    return _ODD_SPACE.sub(" ", text)


def with_small_booleans(toml: str) -> str:
    return _BOOLEAN.sub(lambda match: match[1] + match[2].lower(), toml)


def unmeant_escape(value: object, toml: str) -> str | None:
    """The escape, such as \\t, that a Windows path in double quotes has put into this value. No setting wants one."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return next(filter(None, (unmeant_escape(item, toml) for item in items)), None)
    if not isinstance(value, str):
        return None
    return next((escape for control, escape in _ESCAPES.items() if control in value and escape in toml), None)


def toml_advice(line: str, column: int) -> str:
    """`advice` for a fault at this place."""
    rest = line[column:]
    if _BACKSLASH_IN_VALUE.match(line[:500]):
        return f". {PATH_ADVICE}"
    return advice("TOML", rest)


def advice(language: str, rest: str) -> str:
    """A sentence to follow a syntax error, or nothing. `rest` is the text from the fault on."""
    known = _SHARED | _ADVICE[language]
    return next((f". {way_out}" for slip, way_out in known.items() if re.match(slip, rest[:200])), "")
