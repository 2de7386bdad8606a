"""A sweep's plan, sweep.json: the settings of every combination, written whole before any run begins.

A combination is a study of seeds in a folder of its own, such as DIR/entropy=0.01,width=64.
"""

import itertools
import json
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from marbles_agents.parts import Part
from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show
from marbles_envs.util.files import read_json, write_atomically

from ..job.checkpoints import checkpoints_in
from ..job.folder import SETTINGS, latest_folder
from ..job.parts import own_parts
from ..job.recipe import Recipe, given_settings
from ..job.settings import Settings, in_words, new_settings, resumed_settings, settings_from, settings_json
from ..job.study import MAX_SEEDS, STUDY_FILES, run_folder
from ..training import algorithm_of

FORMAT_VERSION = 1
SWEEP = "sweep.json"
MAX_RUNS = 1000
_MAX_CHARACTERS = 20_000_000
_LONGEST_NAME = 120
_FOLDER_NAME = re.compile(r"\w[\w.=,+~-]*", re.ASCII)
_READERS = {setting.name: setting.metadata["read"] for setting in fields(Recipe)}


@dataclass(frozen=True)
class Plan:
    swept: list[str]  # the settings' names
    seeds: list[int]
    combinations: dict[str, Settings]  # by folder


def read_sweep_flags(flags: Sequence[str]) -> dict[str, list[str]]:
    """Each is SETTING=X,X,..."""
    over: dict[str, list[str]] = {}
    for flag in flags:
        name, equals, values = flag.partition("=")
        if not equals:
            raise InputError(f"--sweep takes a setting and its values, as in entropy=0.01,0.05, got {show(flag)}")
        name = typed.word(name, "setting", _READERS)
        if name in over:
            raise InputError(f"{name} is swept twice. Give all its values in one --sweep")
        over[name] = values.split(",")
    return over


def sweep_to_resume(out: str | os.PathLike[str] | None) -> Path | None:
    """`out` if it holds a sweep. Without one, the latest folder in runs/ if that does."""
    folder = latest_folder(SETTINGS, *STUDY_FILES, SWEEP, f"*/seed-*/{SETTINGS}") if out is None else Path(out)
    return folder if folder and (folder / SWEEP).is_file() else None


def combinations_of(over: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each combination of the values, by the name of its folder."""
    values = {name: _read_values(name, given) for name, given in typed.keyed(over, "setting", _READERS).items()}
    if not values:
        raise InputError('a sweep needs settings to go over, as in {"entropy": [0.01, 0.05]}')
    _check_size(math.prod(map(len, values.values())))
    combinations: dict[str, dict[str, Any]] = {}
    taken = set()  # in small letters, as some file systems compare names
    for chosen in itertools.product(*values.values()):
        combination = dict(zip(values, chosen, strict=True))
        words = ",".join(f"{name}={in_words(value)}" for name, value in combination.items())
        name = re.sub(r"[^\w.=,+-]+", "_", words, flags=re.ASCII)[:_LONGEST_NAME].rstrip("._")
        if name.lower() in taken:
            name += f"~{len(combinations) + 1}"
        taken.add(name.lower())
        combinations[name] = combination
    return combinations


def _read_values(name: str, given: Any) -> list[Any]:
    if name == "seed":
        raise InputError("seeds are no setting to sweep. Give them with --seeds")
    listed = typed.listed(list(given) if isinstance(given, range) else given, f"the values of {name}", MAX_RUNS)
    values = [None if value is None else _READERS[name](value, name) for value in listed]
    if not values:
        raise InputError(f"the sweep has no values for {name}")
    for place, value in enumerate(values):
        if value in values[:place] and not isinstance(value, Part):  # two functions may share a name
            raise InputError(f"the sweep has {name} = {in_words(value)} twice")
    return values


def _check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"this sweep has {runs:,} runs or more, and the limit is {MAX_RUNS:,}")


def new_plan(given: dict[str, Any], combinations: dict[str, dict[str, Any]], seeds: list[int] | None) -> Plan:
    """Every combination is checked before any is trained."""
    settled = {}
    for name, combination in combinations.items():
        with blame(name):
            wanted = given_settings(given, combination)
            settled[name] = settings = new_settings(algorithm_of(wanted), wanted)
            for setting, value in combination.items():
                if settings.recipe.start_from and value is not None and getattr(settings.recipe, setting) != value:
                    raise InputError(f"start_from decides {setting}. Leave out one of the two")
    seeds = seeds or [settings.recipe.seed]
    _check_size(len(settled) * len(seeds))
    return Plan(list(combination), seeds, settled)


def check_resumed(
    plan: Plan, folder: Path, given: dict[str, Any], combinations: dict[str, dict[str, Any]] | None, seeds: list[int]
) -> None:
    """`given` has none of the swept settings. `combinations` are None unless the caller gave them again."""
    if combinations is not None and list(combinations) != list(plan.combinations):
        names = ", ".join(itertools.islice(plan.combinations, 4)) + ", ..." * (len(plan.combinations) > 4)
        raise InputError(f"{folder} holds another sweep: {names}. Leave out --sweep, or give --out a new folder")
    _check_size(len(plan.combinations) * len({*seeds, *plan.seeds}))
    for name, settings in plan.combinations.items():
        if combinations is None and (own := own_parts(vars(settings.recipe)).keys() & plan.swept):
            raise InputError(f"{folder} sweeps over {min(own)} of your own, which no file starts. Give --sweep again")
        wanted = given_settings(given, combinations[name] if combinations else {}) | {"seed": settings.recipe.seed}
        begun = all(checkpoints_in(run_folder(folder / name, seed)) for seed in seeds)
        resumed_settings(settings, wanted, folder / name, begun)


def write_plan(folder: Path, plan: Plan) -> None:
    combinations = {name: settings_json(settings) for name, settings in plan.combinations.items()}
    stored = {"format_version": FORMAT_VERSION, "swept": plan.swept, "seeds": plan.seeds, "combinations": combinations}
    write_atomically(folder / SWEEP, json.dumps(stored, indent=1))


def read_plan(folder: Path) -> Plan:
    stored = read_json(folder / SWEEP, _MAX_CHARACTERS)
    with blame(folder / SWEEP):
        if isinstance(stored, dict):
            typed.format_version(stored.get("format_version"), FORMAT_VERSION)
        if not (isinstance(stored, dict) and isinstance(stored.get("combinations"), dict)):
            raise InputError("this is not the plan of a sweep")
        if not all(map(_FOLDER_NAME.fullmatch, stored["combinations"])):  # it must never lead out of its folder
            raise InputError("it names a combination that is no plain folder")
        swept = [typed.word(name, "setting", _READERS) for name in typed.listed(stored.get("swept"), "swept", 100)]
        combinations = {name: settings_from(settings) for name, settings in stored["combinations"].items()}
        return Plan(swept, checked_seeds(stored.get("seeds")), combinations)


def checked_seeds(seeds: Any) -> list[int]:
    listed = typed.listed(list(seeds) if isinstance(seeds, range) else seeds, "seeds", MAX_SEEDS)
    if not listed:
        raise InputError("seeds is empty. Give at least one")
    return list(dict.fromkeys(typed.whole(seed, "seed", 0, typed.MAX_SEED) for seed in listed))
