"""A run's folder: its settings, and the lock that keeps it to one process. Imports no torch, to be quick."""

import importlib.metadata
import itertools
import json
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.files import locked, read_json, write_atomically

from .recipe import FREE_ON_RESUME, Recipe, laid_over, load_recipe

FORMAT_VERSION = 1
RUNS, SETTINGS, RULES, _LOCK = Path("runs"), "settings.json", "rules.toml", ".lock"
_PACKAGES = ("marbles-rl", "numpy", "numba", "torch")


def new_folder(name: str) -> Path:
    """Make the first of runs/NAME-1, runs/NAME-2, ... that does not exist."""
    for number in itertools.count(1):
        folder = RUNS / f"{name}-{number}"
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            if RUNS.is_dir():
                continue
            raise
        break
    return folder


def latest_folder() -> Path:
    """The run in runs/ that was begun last."""
    settings = sorted(RUNS.glob(f"*/{SETTINGS}"), key=lambda path: path.stat().st_mtime_ns)
    if not settings:
        raise InputError(f"there is no run in {RUNS} to resume. Give its folder with --out")
    return settings[-1].parent


@contextmanager
def claimed(folder: Path, resume: bool) -> Iterator[None]:
    """Hold the folder. The system frees the lock however the process ends."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a new folder")
    if resume and not folder.is_dir():
        raise InputError(f"there is no run in {folder} to resume. Leave out --resume to begin one")
    if folder.is_dir() and not (folder / SETTINGS).exists() and any(p.name[0] != "." for p in folder.iterdir()):
        raise InputError(f"{folder} already holds other files, and no run. Give --out a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / _LOCK, f"another process is training in {folder}. Stop it, or give --out another folder"):
        if (folder / SETTINGS).exists() and not resume:
            raise InputError(f"{folder} already holds a run. Go on with it with --resume, or give --out a new folder")
        for draft in itertools.chain(folder.glob(".*.tmp"), folder.glob("checkpoints/.*.tmp")):
            draft.unlink()  # left by a process that was killed while writing
        yield


def settle_recipe(folder: Path, given: dict[str, Any], processes: int) -> Recipe:
    """The recipe of the run in a claimed folder. A new run's is written down; an old one's must agree with `given`."""
    path = folder / SETTINGS
    if not path.exists():
        recipe = load_recipe(given)
        versions = {"python": platform.python_version()} | {
            name: importlib.metadata.version(name) for name in _PACKAGES
        }
        settings = {"format_version": FORMAT_VERSION, "recipe": recipe.as_json(), "processes": processes}
        write_atomically(path, json.dumps(settings | {"versions": versions, "platform": platform.platform()}, indent=2))
        options = recipe.rules.options().items()
        write_atomically(folder / RULES, "".join(f"{key} = {json.dumps(value)}\n" for key, value in options))
        return recipe
    stored = read_json(path)
    with blame(path):
        if not (isinstance(stored, dict) and isinstance(stored.get("recipe"), dict)):
            raise InputError("these are not the settings of a run")
        typed.format_version(stored.get("format_version"), FORMAT_VERSION)
        old = load_recipe(stored["recipe"])
    recipe = load_recipe(laid_over(vars(old), given))
    if old.start_from and old.foresight:  # the policy that the run began with decided this
        recipe = load_recipe(recipe, foresight=True)
    pairs = {name: (value, getattr(recipe, name)) for name, value in vars(old).items() if name not in FREE_ON_RESUME}
    pairs["processes"] = stored.get("processes"), processes
    if differences := [f"{name} was {was} and is now {now}" for name, (was, now) in pairs.items() if was != now]:
        raise InputError(
            f"--resume needs the run's own settings, but {'; '.join(differences)}. "
            f"Leave those out, or begin a new run from this one with --start-from {os.fspath(folder)}"
        )
    return recipe
