"""What results share as they are written out: users' names, tables as text, and where a report goes."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from marbles_envs import InputError
from marbles_envs.util.writing import write_atomically

_LONGEST_LABEL = 32
_JOINERS = "\u200c\u200d"  # invisible, but part of ordinary words and emoji


def printable(name: str) -> str:
    return "".join(letter if letter.isprintable() or letter in _JOINERS else ascii(letter)[1:-1] for letter in name)


def label(name: str, longest: int = _LONGEST_LABEL) -> str:
    text = printable(name)
    half = longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}"


def table_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first column is set to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(["", name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip() for name, *cells in rows
    ]


def write_page(where: str | os.PathLike[str], page: str, data_name: str, data: Any) -> Path:
    """Write report.html and the data as JSON to a folder, or only the page to a name that ends in .html."""
    path = Path(where)
    if path.suffix.lower() != ".html":
        if path.is_file():
            raise InputError(f"{path} is a file. For a report, name a folder, or a file that ends in .html")
        path.mkdir(parents=True, exist_ok=True)
        write_atomically(path / data_name, json.dumps(data, indent=1, allow_nan=False) + "\n")
        path /= "report.html"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, page)
    return path
