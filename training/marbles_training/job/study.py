"""A study: one recipe with several seeds, each a run in DIR/seed-S.

A run's settings are written down when the study begins, in DIR/planned, and move to its folder when its turn comes.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from marbles_envs import InputError
from marbles_envs.util import typed

from .algorithm import Algorithm
from .checkpoints import checkpoints_in
from .folder import PLANNED, SETTINGS, claimed, holds_run, new_folder, no_run_in, taken
from .recipe import load_recipe
from .settings import Settings, new_settings, read_settings, resumed_settings, write_settings

MAX_SEEDS = 100
STUDY_FILES = (f"seed-*/{SETTINGS}", f"{PLANNED}/seed-*.json")


def read_seeds(text: str) -> list[int]:
    words = typed.listed(text.replace(",", " ").split(), "--seeds", MAX_SEEDS)
    return list(dict.fromkeys(map(typed.seed, words or [""])))


def holds_study(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in STUDY_FILES)


def run_folder(study: Path, seed: int) -> Path:
    return study / f"seed-{seed}"


def _plan_of(run: Path) -> Path:
    return run.parent / PLANNED / f"{run.name}.json"


def _plan(run: Path, settings: Settings, seed: int) -> None:
    _plan_of(run).parent.mkdir(parents=True, exist_ok=True)
    write_settings(_plan_of(run), replace(settings, recipe=load_recipe(settings.recipe, seed=seed)))


def new_study(algorithm: Algorithm, given: dict[str, Any], out: Path | None, seeds: list[int]) -> Path:
    settings = new_settings(algorithm, given)
    study = out or new_folder("seeds")
    if study.is_file():
        raise InputError(f"{study} is a file. Give --out a new folder")
    for seed in seeds:
        if holds_run(run_folder(study, seed)):
            raise taken(run_folder(study, seed))
    for seed in seeds:
        _plan(run_folder(study, seed), settings, seed)
    return study


def resumed_study(given: dict[str, Any], study: Path, seeds: list[int] | None) -> list[int]:
    """The seeds to run: by default all that the study has. One that is new to it gets the recipe of the others."""
    paths = [path for pattern in reversed(STUDY_FILES) for path in sorted(study.glob(pattern))]
    known = {settings.recipe.seed: settings for settings in map(read_settings, paths)}
    if not known:
        raise no_run_in(study)
    seeds = seeds or sorted(known)
    stored = {seed: known.get(seed, known[min(known)]) for seed in seeds}
    for seed, settings in stored.items():  # all are checked before any is trained
        run = run_folder(study, seed)
        wanted = given | {"seed": settings.recipe.seed}
        resumed_settings(settings, wanted, run, begun=bool(checkpoints_in(run)))
    for seed in stored.keys() - known.keys():
        _plan(run_folder(study, seed), stored[seed], seed)
    return seeds


def begin_planned(run: Path) -> None:
    """Make a planned run one that can be resumed."""
    if not holds_run(run):
        with claimed(run, resume=False):
            _plan_of(run).replace(run / SETTINGS)
        with suppress(OSError):  # unless this was the last, others are still planned
            _plan_of(run).parent.rmdir()
