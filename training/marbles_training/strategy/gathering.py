"""Finding one player's games among files of records, without replaying any."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from marbles_envs import InputError
from marbles_envs.record import Record
from marbles_envs.record.json_form import read_record_keys
from marbles_envs.record.storing import record_entries
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show, unknown

MAX_FILES = 100_000
_MOST_NAMED = 12  # players, in a message
Source = str | os.PathLike[str] | Record


class Entry(NamedTuple):
    """A game's JSON, and the seats in which the player sat."""

    where: str
    data: Any
    seats: list[int]


def record_files(path: str | os.PathLike[str]) -> list[Path]:
    """A file by itself, or the .json and .jsonl files in a folder."""
    if not os.path.isdir(path):
        return [Path(path)]
    files = [file for file in sorted(Path(path).iterdir()) if file.suffix.lower() in (".json", ".jsonl")]
    if not (files := [file for file in files if not file.name.startswith(".")]):
        raise InputError(f"{path}: this folder has no .json or .jsonl file")
    return files


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Gathered:
    """The `games` of `player`, to be read once more one at a time. `left_out` counts the others, by the reason."""

    def __init__(self, sources: Sequence[Source], player: str | None) -> None:
        if others := [source for source in sources if not isinstance(source, str | os.PathLike | Record)]:
            raise InputError(f"records are given as files, folders or Record objects, got {show(others[0])}")
        found = [
            one for source in sources for one in ([source] if isinstance(source, Record) else record_files(source))
        ]
        self._sources = typed.listed(found, "the list of records", MAX_FILES)
        self.left_out: Counter[str] = Counter()
        tables = Counter(agents for _, _, agents in self._distinct(self.left_out))
        self.player = _chosen(list(dict.fromkeys(name for agents in tables for name in agents)), player)
        self.games = sum(count for agents, count in tables.items() if self._seats(agents))
        self.left_out["without the player"] = tables.total() - self.games

    def _entries(self) -> Iterator[tuple[object, Any]]:
        for number, source in enumerate(self._sources, start=1):
            yield from (
                [(f"record {number}", source.as_json())] if isinstance(source, Record) else record_entries(source)
            )

    def _distinct(self, left_out: Counter[str]) -> Iterator[tuple[str, Any, tuple[str, ...]]]:
        """A game that is given twice would make the intervals too narrow."""
        seen = set()
        for where, data in self._entries():
            with blame(where):
                given = read_record_keys(data)
                agents = tuple(map(str, typed.listed(given["agents"], "agents", given["rules"].players)))
            key = hash((given["rules"], agents, repr([given["seed"], given["position"], given["turns"]])))
            if key in seen:
                left_out["given twice"] += 1
            else:
                seen.add(key)
                yield str(where), data, agents

    def _seats(self, agents: Sequence[str]) -> list[int]:
        return [seat for seat, name in enumerate(agents) if _folded(name) == _folded(self.player)]

    def __iter__(self) -> Iterator[Entry]:
        for where, data, agents in self._distinct(Counter()):
            if seats := self._seats(agents):
                yield Entry(where, data, seats)


def _chosen(names: list[str], player: str | None) -> str:
    by_fold = {_folded(name): name for name in reversed(names)}
    if player is None and len(by_fold) == 1:
        return names[0]
    if player is None:
        some = ", ".join(map(show, names[:_MOST_NAMED]))
        raise InputError(f"these games have {len(by_fold):,} players. Choose one with --player, such as {some}")
    if not isinstance(player, str) or _folded(player) not in by_fold:
        raise unknown("player", player, [show(name)[1:-1] for name in names[: 10 * _MOST_NAMED]])
    return by_fold[_folded(player)]
