"""Files of records. A .json file holds one, and a .jsonl file many."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..util import typed
from ..util.errors import InputError, blame
from ..util.parsing import read_json, read_json_lines
from ..util.writing import atomic_file
from .json_form import holds_many
from .record import Record

MAX_CHARACTERS = 20_000_000  # of one record: about 100,000 turns


def record_entries(path: str | os.PathLike[str]) -> Iterator[tuple[object, Any]]:
    """Each record's JSON, with where it was found."""
    if holds_many(path):
        yield from ((f"{path}: line {line}", data) for line, data in read_json_lines(path, MAX_CHARACTERS))
    else:
        yield path, read_json(path, MAX_CHARACTERS)


def read_records(path: str | os.PathLike[str]) -> Iterator[Record]:
    """Stream the game in a .json file, or each game in a .jsonl file."""
    for where, data in record_entries(path):
        with blame(where):
            record = Record.from_json(data)
        yield record


def read_record(path: str | os.PathLike[str], game: int = 1) -> Record:
    """One game of a file, counting from 1. The games before it are not replayed."""
    game = typed.whole(game, "game", 1, 10**9)
    count = 0
    for count, (where, data) in enumerate(record_entries(path), start=1):
        if count == game:
            with blame(where):
                return Record.from_json(data)
    raise InputError(f"{path}: there is no game {game:,}, as the file holds {count:,}")


@contextmanager
def record_file(path: str | os.PathLike[str]) -> Iterator[Callable[[str], object]]:
    """A function that takes each `Record.line()`. The .jsonl file appears whole at the end, or not at all."""
    target = Path(path)
    if not holds_many(target):
        raise InputError(f"{target}: a file of many games must end in .jsonl")
    if target.is_dir():
        raise InputError(f"{target}: this is a folder")
    with atomic_file(target) as file:
        yield lambda line: file.write(line.encode())


def write_records(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    """Write a .jsonl file, atomically."""
    with record_file(path) as write:
        for record in records:
            write(record.line())
