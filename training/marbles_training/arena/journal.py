"""The finished batches of a tournament, kept in a file until its end so that it can resume."""

import functools
import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

import numpy as np

from marbles_agents.spec import AgentSpec
from marbles_envs.engine.structs import NONE
from marbles_envs.util.writing import locked

from .batches import Batch, Played

FORMAT_VERSION = 1


def _fingerprint(member: AgentSpec) -> list[str]:
    digests = (hashlib.sha256(file.read_bytes()).hexdigest() for file in member.files)
    return [str(member), version("marbles-rl"), *digests]


class Journal:
    """A line for each batch, under a key that changes with the rules, the deals, the agents and the agents' files."""

    def __init__(self, file: BinaryIO | None) -> None:
        self._file = file
        self._fingerprint = functools.cache(_fingerprint)
        self._lines: dict[str, Played] = {}
        for line in file or ():
            with suppress(ValueError, TypeError, KeyError, RecursionError):  # a line that was cut short is played again
                entry = json.loads(line)
                if entry["format_version"] == FORMAT_VERSION:
                    self._lines[entry["key"]] = Played(
                        np.array(entry["winners"]), np.array(entry["turns"]), bool(entry["twins"])
                    )

    def _key(self, batch: Batch) -> str:
        sides = [list(map(self._fingerprint, side.members)) for side in (batch.a, batch.b)]
        settings = [batch.rules.options(), batch.seed, batch.deals.start, batch.games, batch.own_deals, sides]
        return hashlib.sha256(json.dumps(settings).encode()).hexdigest()

    def find(self, batch: Batch) -> Played | None:
        played = self._lines.get(self._key(batch)) if self._file and batch.spelled else None
        if not played or any(
            (one.shape, one.dtype.kind) != (batch.seeds.shape, "i") for one in (played.winners, played.turns)
        ):
            return None
        return played if NONE <= played.winners.min() <= played.winners.max() < batch.rules.teams else None

    def add(self, batch: Batch, played: Played) -> None:
        if self._file and batch.spelled:  # nothing tells whether an object is the one that played before
            outcome = {"winners": played.winners.tolist(), "turns": played.turns.tolist(), "twins": played.twins}
            line = json.dumps({"format_version": FORMAT_VERSION, "key": self._key(batch)} | outcome)
            self._file.write(f"\n{line}".encode())
            self._file.flush()


@contextmanager
def open_journal(path: Path | None, resume: bool) -> Iterator[Journal]:
    """The file is removed if the block ends well."""
    if path is None:
        yield Journal(None)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = path.with_suffix(".lock")
    with locked(lock, f"another tournament is using {path}. Wait for it, or give this one another folder"):
        with open(path, "a+b" if resume else "w+b") as file:
            file.seek(0)
            yield Journal(file)
        path.unlink()
    with suppress(OSError):
        lock.unlink()
