"""The folder of saved games. A game is its record, NAME.json, and NAME.table for what a record has no place for."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import platformdirs

from marbles_envs import CARDS, InputError, Rules
from marbles_envs.record import Record, read_record
from marbles_envs.record.json_form import read_record_keys
from marbles_envs.record.storing import MAX_CHARACTERS
from marbles_envs.rules import MAX_TURNS
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show
from marbles_envs.util.parsing import read_json
from marbles_envs.util.writing import locked, write_atomically

from .seating import Seat, read_seats

FORMAT_VERSION = 3  # 2 added "identities" and "flags", and 3 "picks", "hints" and "take_back"
OWNER_ONLY = 0o600  # a record gives away every hand
_KEYS = ("format_version", "seats", "strict", "laid", "picks", "identities", "flags", "hints", "take_back")
_NAME = re.compile(r"[\w-]{1,80}", re.ASCII)


@dataclass(frozen=True)
class Sitting:
    """`laid` is (turns finished, card), and `picks` has the gifts that were picked early, by the same count. Each
    lapses with its turn, so no move has to write both files at once.

    `identities` has the identity of each agent's spelling as the game began, which holds in any working folder.
    `flags` is the `PlayOptions.digest` of the command under which the game was last played.
    """

    seats: list[Seat]
    strict: bool = False
    laid: tuple[int, str] | None = None
    identities: dict[str, str] = field(default_factory=dict)
    flags: str | None = None
    picks: dict[int, str] = field(default_factory=dict)
    hints: bool = True
    take_back: bool = False  # of whole turns

    def spellings(self, seat: int) -> list[str]:
        """The ways to know a seat's agent, the surest first."""
        player = self.seats[seat].player
        return [self.identities.get(player, player), player]

    @property
    def people(self) -> list[int]:
        return [number for number, seat in enumerate(self.seats) if seat.is_person]


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} must be text, got {show(value)}")
    return value


def _object(given: dict[str, Any], key: str) -> dict[str, Any]:
    value = given.get(key) or {}
    if not isinstance(value, dict):
        raise InputError(f"{key} must be an object, got {show(value)}")
    return value


def _turn(rules: Rules, value: object, what: str) -> int:
    return typed.whole(value, what, 0, rules.max_turns + rules.players)


def read_sitting(path: Path, rules: Rules) -> Sitting:
    data = read_json(path)
    with blame(path):
        if isinstance(data, dict):
            typed.format_version(data.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
        given = typed.keyed(data, "key", _KEYS)
        seats = read_seats(rules, given.get("seats"))
        identities, picks = _object(given, "identities"), _object(given, "picks")
        sitting = Sitting(
            seats=seats,
            strict=typed.flag(given.get("strict", False), "strict"),
            identities={agent: _text(identity, "each of identities") for agent, identity in identities.items()},
            flags=_text(given.get("flags") or "", "flags") or None,
            picks={_turn(rules, turn, "picks"): typed.word(card, "card", CARDS) for turn, card in picks.items()},
            hints=typed.flag(given.get("hints", True), "hints"),
            take_back=typed.flag(given.get("take_back", sum(seat.is_person for seat in seats) == 1), "take_back"),
        )
        if given.get("laid") is None:
            return sitting
        turn, card = [*typed.listed(given["laid"], "laid", 2), None, None][:2]
        return replace(sitting, laid=(_turn(rules, turn, "laid"), typed.word(card, "card", CARDS)))


@dataclass(frozen=True)
class Summary:
    """What a list of games needs. It takes the record's word for its result, since a replay of each would be slow."""

    name: str
    time: float
    rules: Rules
    sitting: Sitting
    agents: list[str]
    turns: int
    over: bool
    winner: int | None
    taken_back: bool


class Saves:
    """By default in the user's data folder. Only their owner may read the files."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder or platformdirs.user_data_path("marbles-rl", appauthor=False) / "games")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other tables out, since two would write over each other's turns."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        busy = f"another table is saving to {self.folder}. Stop it, or give --saves FOLDER"
        with locked(self.folder / ".lock", busy):
            for name in self.names():  # which an earlier release, or a copy, has left for all to read
                for suffix in (".json", ".table"):
                    with suppress(OSError):  # it is another's, or on a disk that knows no owners
                        self.path(name, suffix).chmod(OWNER_ONLY)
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
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        text = json.dumps({"format_version": FORMAT_VERSION} | asdict(sitting))
        write_atomically(self.path(name, ".table"), text, OWNER_ONLY)

    def write_record(self, name: str, record: Record) -> None:
        write_atomically(self.path(name), record.text(), OWNER_ONLY)

    def _record_path(self, name: str) -> Path:
        if not self.path(name).is_file():
            raise InputError(f"there is no saved game {show(name)} in {self.folder}")
        return self.path(name)

    def make_last(self, name: str) -> None:
        """This is the game to come back to."""
        os.utime(self._record_path(name))

    def read(self, name: str) -> tuple[Record, Sitting]:
        record = read_record(self._record_path(name))
        return record, read_sitting(self.path(name, ".table"), record.rules)

    def summary(self, name: str) -> Summary:
        path = self._record_path(name)
        data = read_json(path, MAX_CHARACTERS)
        with blame(path):
            given = read_record_keys(data)
            rules = given["rules"]
            stated = given.get("result") or Record.from_json(data).result()
            result = typed.keyed(stated, "key", ("status", "winner", "turns", "marbles"))
            winner = result.get("winner")
            if winner is not None:
                winner = typed.whole(winner, "winner", 0, rules.teams - 1)
            agents = [str(agent) for agent in typed.listed(given["agents"], "agents", rules.players)]
            turns = len(typed.listed(given["turns"], "turns", MAX_TURNS))
        over = winner is not None or result.get("status") == "cut off"
        sitting = read_sitting(self.path(name, ".table"), rules)
        return Summary(name, path.stat().st_mtime, rules, sitting, agents, turns, over, winner, "taken_back" in given)

    def summaries(self) -> dict[str, Summary | InputError]:
        """Every game by its name, the last played first. One that cannot be read has the cause in its place."""
        found: dict[str, Summary | InputError] = {}
        for name in self.names():
            try:
                found[name] = self.summary(name)
            except InputError as error:
                found[name] = error
        return found

    def last(self) -> Summary | None:
        """The game played last. If it is damaged it is left alone, and the list of games gives the cause."""
        for name in self.names()[:1]:
            with suppress(InputError):
                return self.summary(name)
        return None
