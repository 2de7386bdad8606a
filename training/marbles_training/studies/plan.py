"""A sweep's plan, sweep.json: the settings of every combination, written whole before any run begins.

A combination has a folder such as DIR/entropy=0.01,width=64, with a run for each seed. A study is a sweep over nothing,
whose one combination is DIR itself.
"""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.parsing import read_json
from marbles_envs.util.writing import write_atomically

from ..job.folder import SETTINGS, holds_run, latest_folder
from ..job.migration import STUDY_FILES, upgraded_names
from ..settings import Settings, read_settings, settings_from, settings_json

FORMAT_VERSION = 2
SWEEP = "sweep.json"
STUDY = "."  # the name of a study's one combination
MAX_SEEDS = 100
_MAX_CHARACTERS = 20_000_000
_FOLDER_NAME = re.compile(r"\.|\w[\w.=,+~-]*", re.ASCII)


@dataclass(frozen=True)
class Plan:
    swept: list[str]  # the settings' names
    seeds: list[int]
    combinations: dict[str, Settings]  # by folder


def run_folder(combination: Path, seed: int) -> Path:
    return combination / f"seed-{seed}"


def holds_sweep(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in (SWEEP, *STUDY_FILES))


def latest_sweep(*others: str) -> Path | None:
    """In runs/. With patterns of `others`, it may also be a folder with such a file."""
    return latest_folder(SWEEP, *STUDY_FILES, f"*/seed-*/{SETTINGS}", *others)


def resumes_a_sweep(out: str | os.PathLike[str] | None) -> bool:
    """Whether `out`, or else the latest folder in runs/, holds a sweep and not a single run."""
    folder = latest_sweep(SETTINGS) if out is None else Path(out)
    return folder is not None and holds_sweep(folder) and not holds_run(folder)


def write_plan(folder: Path, plan: Plan) -> None:
    combinations = {name: settings_json(settings) for name, settings in plan.combinations.items()}
    stored = {"format_version": FORMAT_VERSION, "swept": plan.swept, "seeds": plan.seeds, "combinations": combinations}
    write_atomically(folder / SWEEP, json.dumps(stored, indent=1))


def read_plan(folder: Path) -> Plan:
    """Seeds with no plan beside them are a study with the recipe of the lowest."""
    if not (folder / SWEEP).exists():
        runs = {each.run.seed: each for pattern in STUDY_FILES for each in map(read_settings, folder.glob(pattern))}
        return Plan([], sorted(runs), {STUDY: runs[min(runs)]})
    stored = read_json(folder / SWEEP, _MAX_CHARACTERS)
    with blame(folder / SWEEP):
        if isinstance(stored, dict):
            typed.format_version(stored.get("format_version"), FORMAT_VERSION)
        if not (isinstance(stored, dict) and isinstance(stored.get("combinations"), dict) and stored["combinations"]):
            raise InputError("this is not the plan of a sweep")
        if not all(map(_FOLDER_NAME.fullmatch, stored["combinations"])):  # it must never lead out of its folder
            raise InputError("it names a combination that is no plain folder")
        swept = upgraded_names(typed.listed(stored.get("swept"), "swept", 100))
        combinations = {name: settings_from(settings) for name, settings in stored["combinations"].items()}
        return Plan(swept, read_seeds(stored.get("seeds")), combinations)


def read_seeds(seeds: Any) -> list[int]:
    """A list, a range, or text such as "1,2,3"."""
    seeds = seeds.replace(",", " ").split() if isinstance(seeds, str) else seeds
    listed = typed.listed(list(seeds[: MAX_SEEDS + 1]) if isinstance(seeds, range) else seeds, "seeds", MAX_SEEDS)
    if not listed:
        raise InputError("seeds is empty. Give at least one")
    return list(dict.fromkeys(typed.whole(seed, "seed", 0, typed.MAX_SEED) for seed in listed))
