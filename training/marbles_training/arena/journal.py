"""The finished batches of a tournament, kept in a file until its end so that it can resume."""

import functools
import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from marbles_agents.bots import command_in
from marbles_envs.engine.structs import NONE
from marbles_envs.util.files import locked

from .batches import Batch, Played
from .sides import name_of, path_in

FORMAT_VERSION = 1


def _files_of(spelling: str) -> list[Path]:
    """What a spelling is loaded from: a file, a run's folder, the module of a user's factory, or a bot's files."""
    path = path_in(spelling)
    if words := command_in(path):
        return [Path(word) for word in (shutil.which(words[0]) or "", *words[1:]) if os.path.isfile(word)]
    if os.path.exists(path):
        return sorted(Path(path).glob("*.safetensors")) if os.path.isdir(path) else [Path(path)]
    source = getattr(sys.modules.get(path.partition(":")[0]), "__file__", None) if ":" in path else None
    return [Path(source)] if source else []


def _fingerprint(spelling: str) -> list[str]:
    return [version("marbles-rl"), *(hashlib.sha256(file.read_bytes()).hexdigest() for file in _files_of(spelling))]


class Journal:
    """A line for each batch, under a key that changes with the rules, the deals, the agents and the agents' files."""

    def __init__(self, file: BinaryIO | None) -> None:
        self._file = file
        self._fingerprint = functools.cache(_fingerprint)
        self._lines: dict[str, Any] = {}
        for line in file or ():
            with suppress(ValueError, TypeError, KeyError, RecursionError):  # a line that was cut short is played again
                entry = json.loads(line)
                if entry["format_version"] == FORMAT_VERSION:
                    self._lines[entry["key"]] = np.array(entry["winners"]), np.array(entry["turns"])

    def _key(self, batch: Batch) -> str:
        sides = [[(name_of(m), self._fingerprint(name_of(m))) for m in side.members] for side in (batch.a, batch.b)]
        settings = [batch.rules.options(), batch.seed, batch.first, batch.games, sides]
        return hashlib.sha256(json.dumps(settings).encode()).hexdigest()

    def find(self, batch: Batch) -> Played | None:
        arrays = self._lines.get(self._key(batch)) if self._file and batch.spelled else None
        shape = (len(batch.deal_seeds), batch.rules.teams)
        if arrays is None or any(array.shape != shape or array.dtype.kind != "i" for array in arrays):
            return None
        return Played(*arrays) if NONE <= arrays[0].min() <= arrays[0].max() < batch.rules.teams else None

    def add(self, batch: Batch, played: Played) -> None:
        if self._file and batch.spelled:  # nothing tells whether an object is the one that played before
            outcome = {"winners": played.winners.tolist(), "turns": played.turns.tolist()}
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
