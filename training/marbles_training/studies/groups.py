"""The runs that are compared as one: a run alone, or the seeds of a study. What their folders say, without playing."""

import itertools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from marbles_agents import Agent
from marbles_agents.spec import spell_path
from marbles_agents.weights import BEST
from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show

from ..job.digests import comparable
from ..job.folder import SETTINGS, holds_run
from ..job.metrics import METRICS, read_metrics
from ..job.result import TrainResult
from ..settings import Settings, first_difference, read_settings
from .plan import SWEEP, holds_sweep, read_plan
from .sweeping import SweepResult

_DIGITS = 6  # of a digest, to tell two versions of a part apart


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    settings: Settings
    rows: list[dict[str, Any]]  # of metrics.csv
    agent: Agent | None = None  # if the caller has it already

    @classmethod
    def read(cls, folder: Path, agent: Agent | None = None) -> "StoredRun":
        rows = read_metrics(folder / METRICS)[1] if (folder / METRICS).exists() else []
        return cls(folder, read_settings(folder / SETTINGS), rows, agent)

    @property
    def counts_cpu_time(self) -> bool:
        return all("cpu_seconds" in row for row in self.rows)

    def column(self, name: str, rows: list[dict[str, Any]]) -> list[float]:
        """A run of a release that counted no CPU time gives the clock's."""
        name = "seconds" if name == "cpu_seconds" and not self.counts_cpu_time else name
        with blame(self.folder / METRICS):
            return [typed.number(row.get(name), name, 0, 1e15) for row in rows]

    def spent(self, name: str) -> float:
        return sum(self.column(name, self.rows[-1:]))

    def rated(self, name: str) -> list[float]:
        rows = [row | {"cut_off_share": row.get("cut_off_share") or 0} for row in self.rows if row.get("win_rate")]
        return self.column(name, rows)


@dataclass(frozen=True)
class Group:
    name: str
    runs: list[StoredRun]
    missing_seeds: list[int]  # those of its plan that have no policy yet

    @property
    def settings(self) -> Settings:
        return self.runs[0].settings

    @property
    def seeds(self) -> list[int]:
        return [run.settings.run.seed for run in self.runs]

    def curve(self) -> dict[str, list[float]]:
        """The win rate at each rating, which seeds of one recipe have at like moments.

        Its band runs from the lowest seed to the highest. A run alone has its ratings' 95% intervals.
        """
        count = min(len(run.rated("win_rate")) for run in self.runs)

        def by_seed(name: str) -> Any:
            return np.array([run.rated(name)[:count] for run in self.runs])

        curve = {name: by_seed(name).mean(axis=0) for name in ("samples", "cpu_seconds", "win_rate")}
        if len(self.runs) > 1:
            curve |= {"low": by_seed("win_rate").min(axis=0), "high": by_seed("win_rate").max(axis=0)}
        else:
            curve |= {"low": by_seed("win_rate_low")[0], "high": by_seed("win_rate_high")[0]}
        curve["cut_off_share"] = by_seed("cut_off_share").mean(axis=0)
        return {name: values.tolist() for name, values in curve.items()}


def groups_in(given: Any) -> list[Group]:
    """Of a run, a study or a sweep, as its folder or as what `train` or `sweep` returned. Some may have no runs yet."""
    if isinstance(given, TrainResult):
        return [Group(spell_path(given.folder), [StoredRun.read(given.folder, given.agent)], [])]
    if not isinstance(given, str | os.PathLike | SweepResult):
        raise InputError(f"a run or a study is given by its folder, got {show(given)}")
    folder = given.folder if isinstance(given, SweepResult) else Path(given)
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. To compare other agents, use marbles tournament")
    groups = []
    if holds_run(folder):
        groups = [_group(folder, [folder], [])]
    elif holds_sweep(folder):
        plan = read_plan(folder)
        whole = read_plan(folder.parent) if (folder.parent / SWEEP).exists() else plan
        seeds = whole.seeds if folder.name in whole.combinations else plan.seeds
        studies = [folder / name for name in plan.combinations]
        groups = [_group(study, [path.parent for path in study.glob(f"seed-*/{SETTINGS}")], seeds) for study in studies]
    if not any(group.runs for group in groups):
        raise InputError(f"{folder} holds no run that has begun. Give the folder that marbles train wrote")
    return groups


def _group(study: Path, folders: list[Path], seeds: list[int]) -> Group:
    runs = [StoredRun.read(folder) for folder in folders if (folder / BEST).exists()]
    runs.sort(key=lambda run: run.settings.run.seed)
    for run in runs[1:]:
        if setting := first_difference(runs[0].settings, run.settings):
            raise InputError(f"the runs in {study} differ in {setting}, and not in their seeds alone. Name each one")
    return Group(spell_path(study), runs, sorted(set(seeds) - {run.settings.run.seed for run in runs}))


def differing_settings(groups: list[Group]) -> dict[str, list[Any]]:
    """Each setting that is not the same in all, with its value in each."""
    every = []
    for group in groups:
        settings = group.settings
        values = settings.recipe | {"rules": str(settings.run.rules), "processes": settings.processes}
        values["seed"] = group.seeds if len(group.runs) > 1 else group.seeds[0]
        values["network"] = settings.network.get("class")
        every.append(values)
    for name in {label for group in groups for label in comparable(group.settings.digests)}:
        setting = name.partition(" ")[0]
        digests = [str(comparable(group.settings.digests).get(name, "")) for group in groups]
        spellings = [str(values.get(setting)) for values in every]
        if len(set(zip(spellings, digests, strict=True))) > len(set(spellings)):  # one name for two things
            for values, spelling, digest in zip(every, spellings, digests, strict=True):
                values[setting] = f"{spelling} ({digest[-_DIGITS:]})" if digest else spelling
    columns = {name: [values.get(name) for values in every] for name in dict.fromkeys(itertools.chain(*every))}
    return {name: column for name, column in columns.items() if any(value != column[0] for value in column)}
