"""The folder of saved games. A game is its record, NAME.json, and NAME.table for what a record has no place for."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import platformdirs

from marbles_envs import CARDS, InputError, Rules
from marbles_envs.record import Record, read_record
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show
from marbles_envs.util.files import locked, read_json, write_atomically

from .seating import Seat, read_seats

FORMAT_VERSION = 1
_NAME = re.compile(r"[\w-]{1,80}", re.ASCII)


@dataclass(frozen=True)
class Sitting:
    """`laid` is (turns finished, card). It lapses with that turn, so no change has to write both files at once."""

    seats: list[Seat]
    strict: bool = False
    laid: tuple[int, str] | None = None


def read_sitting(path: Path, rules: Rules) -> Sitting:
    data = read_json(path)
    with blame(path):
        if isinstance(data, dict):
            typed.format_version(data.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
        given = typed.keyed(data, "key", ("format_version", "seats", "strict", "laid"))
        sitting = Sitting(read_seats(rules, given.get("seats")), typed.flag(given.get("strict", False), "strict"))
        if given.get("laid") is None:
            return sitting
        turn, card = [*typed.listed(given["laid"], "laid", 2), None, None][:2]
        return replace(sitting, laid=(typed.whole(turn, "laid", 0, rules.max_turns), typed.word(card, "card", CARDS)))


class Saves:
    """By default in the user's data folder."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder or platformdirs.user_data_path("marbles-rl", appauthor=False) / "games")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other tables out, since two would write over each other's turns."""
        self.folder.mkdir(parents=True, exist_ok=True)
        busy = f"another table is saving to {self.folder}. Stop it, or give --saves FOLDER"
        with locked(self.folder / ".lock", busy):
            yield

    def path(self, name: str, suffix: str = ".json") -> Path:
        if not _NAME.fullmatch(name):
            raise InputError(f"there is no saved game {show(name)}")
        return self.folder / f"{name}{suffix}"

    def names(self) -> list[str]:
        """The saved games, the last played first."""
        records = (path.with_suffix(".json") for path in self.folder.glob("*.table") if _NAME.fullmatch(path.stem))
        return [path.stem for path in sorted(filter(Path.is_file, records), key=os.path.getmtime, reverse=True)]

    def fresh_name(self, rules: Rules) -> str:
        name = stem = f"{rules.game}-{time.strftime('%Y%m%d-%H%M%S')}"
        count = 1
        while self.path(name).exists():
            count += 1
            name = f"{stem}-{count}"
        return name

    def write_sitting(self, name: str, sitting: Sitting) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path(name, ".table"), json.dumps({"format_version": FORMAT_VERSION} | asdict(sitting)))

    def read(self, name: str) -> tuple[Record, Sitting]:
        if not self.path(name).is_file():
            raise InputError(f"there is no saved game {show(name)} in {self.folder}")
        record = read_record(self.path(name))
        return record, read_sitting(self.path(name, ".table"), record.rules)
