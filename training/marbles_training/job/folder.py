"""A run's folder: finding one, and the lock that keeps it to one process."""

import itertools
import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import tomli_w

from marbles_envs import InputError, Rules
from marbles_envs.util.parsing import read_json
from marbles_envs.util.writing import locked, write_atomically

RUNS = Path("runs")
SETTINGS = "settings.json"
RULES = "rules.toml"
RESULT = "result.json"  # there only while the run is finished
POLICIES = "policies"


def new_folder(name: str) -> Path:
    """Make the first of runs/NAME-1, runs/NAME-2, ... that does not exist."""
    RUNS.mkdir(exist_ok=True)
    for number in itertools.count(1):
        folder = RUNS / f"{name}-{number}"
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def check_unused(folder: Path) -> None:
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise InputError(f"{folder} is a file, or already holds other files. Give --out a new or empty folder")


def holds_run(folder: Path) -> bool:
    return (folder / SETTINGS).exists()


def latest_folder(*patterns: str) -> Path | None:
    """The folder in runs/ with the newest file that one of `patterns` matches."""
    paths = [path for pattern in patterns for path in RUNS.glob(f"*/{pattern}")]
    if not paths:
        return None
    newest = max(paths, key=lambda path: path.stat().st_mtime_ns)
    return RUNS / newest.relative_to(RUNS).parts[0]


def no_run_in(folder: Path | None) -> InputError:
    if folder is None:
        return InputError(f"there is no run in {RUNS} to resume. Give its folder with --out")
    return InputError(f"there is no run in {folder} to resume. Leave out --resume to begin one")


def held(folder: Path) -> AbstractContextManager[None]:
    """The system frees the lock however the process ends."""
    return locked(folder / ".lock", f"another process is training in {folder}. Stop it, or give --out another folder")


@contextmanager
def claimed(folder: Path, resume: bool) -> Iterator[None]:
    """Hold a run's folder."""
    if not holds_run(folder):
        check_unused(folder)
    if resume and not folder.is_dir():
        raise no_run_in(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with held(folder):
        if holds_run(folder) and not resume:
            raise InputError(f"{folder} already holds a run. Go on with it with --resume, or give --out a new folder")
        for place in (folder, folder / "checkpoints", folder / POLICIES):
            for draft in place.glob(".*.tmp"):
                draft.unlink()  # left by a process that was killed while writing
        yield


def note_network(folder: Path, architecture: dict[str, Any]) -> None:
    """What a learner or a user's factory makes is known only once it has been called."""
    write_atomically(folder / SETTINGS, json.dumps(read_json(folder / SETTINGS) | {"network": architecture}, indent=2))


def write_rules(folder: Path, rules: Rules) -> None:
    """As a file that `--rules` takes."""
    if not (folder / RULES).exists():
        write_atomically(folder / RULES, tomli_w.dumps({"format_version": 1} | rules.options()))
