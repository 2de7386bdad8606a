"""`compare`: runs and studies side by side."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from marbles_agents import Agent, load, policy
from marbles_agents.parts import OwnPart
from marbles_agents.spec import spell_path
from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.progress import progress_bar

from ..arena import match
from ..arena.matches import MAX_GAMES
from ..arena.writing import write_page
from ..job.folder import RESULT
from ..job.parts import names_code
from ..job.result import read_result
from ..settings import short_name
from .grid import MAX_RUNS
from .groups import Group, StoredRun, differing_settings, groups_in
from .strength import Strength

FORMAT_VERSION = 1
GAMES = 2000


@dataclass(frozen=True)
class Comparison:
    """Runs side by side.

    Attributes:
        runs: a row for each run, study, or combination of a sweep, with its `win_rate`, `low` and `high`, its `lead`
            over the first, its `curve`, how many games were `cut_off`, and its `missing_seeds`.
        settings: the names of those that differ. Each row has its values.
        not_begun: the combinations of which no run has begun.
    """

    runs: list[dict[str, Any]]
    settings: list[str]
    against: str
    seed: int
    not_begun: list[str]

    def as_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION} | vars(self)

    def notes(self) -> list[str]:
        """What a reader must know of some rows."""
        notes = [f"{name} has not begun, and is left out." for name in self.not_begun]
        for row in self.runs:
            if seeds := ", ".join(map(str, row["missing_seeds"])):
                notes.append(f"{row['run']} has not finished. These of its seeds have not begun: {seeds}.")
            elif not row["finished"]:
                notes.append(f"{row['run']} has not finished.")
            if row["cut_off"]:
                notes.append(f"{row['run']} had {row['cut_off']:,} games cut off, each of which counts as par.")
            if most := max(row["curve"]["cut_off_share"], default=0):
                notes.append(f"In the curve of {row['run']}, up to {most:.0%} of a rating's games were cut off.")
            if not row["shared_deals"]:
                cause = "plays by code of your own, so this is its own last match, on other deals"
                notes.append(f"{row['run']} {cause}. --features and --network name such code.")
            if not row["counts_cpu_time"]:
                notes.append(f"{row['run']} counted no CPU time, so the clock's stands for it.")
            if row["rated_against"] != self.against:
                notes.append(f"The curve of {row['run']} is against {row['rated_against']}.")
        return notes

    def write_report(self, where: str | os.PathLike[str]) -> Path:
        """Write report.html and comparison.json to a folder, or only the page to a name that ends in .html."""
        from .page import comparison_page

        return write_page(where, comparison_page(self), "comparison.json", self.as_json())


def compare(
    runs: Any,
    games: int = GAMES,
    seed: int = 0,
    *,
    against: str = "expert",
    features: Any = None,
    network: Any = None,
    threads: int | None = 1,
    progress: bool = False,
) -> Comparison:
    """The settings that differ, the learning curves, and each best policy against one agent on the same deals.

    Args:
        runs: one or a list of runs, studies and sweeps, as folders or as what `train` and `sweep` returned.
        games: for each run, under its own rules.
        against: whom they all play.
        features: your own, for the runs that were trained with them. Without, those show their own last match.
        network: likewise.
        threads: cores to use, which never changes the result.
    """
    games = typed.whole(games, "games", 1, MAX_GAMES)
    seed = typed.seed(seed)
    listed = runs if isinstance(runs, Sequence) and not isinstance(runs, str) else [runs]
    groups = [group for given in typed.listed(listed, "runs", MAX_RUNS) for group in groups_in(given)]
    not_begun, groups = [group.name for group in groups if not group.runs], [group for group in groups if group.runs]
    if not groups:
        raise InputError("there are no runs to compare")
    for name, part in (("features", features), ("network", network)):
        if part is not None and not any(name in _needs(group.runs[0]) for group in groups):
            raise InputError(f"none of these runs has its own {name}. Leave out --{name}")
    strengths = []
    with progress_bar(sum(len(group.runs) for group in groups), progress, unit=" runs", delay=2) as bar:
        for group in groups:
            players = [_player(run, features, network) for run in group.runs]
            if any(player is None for player in players):
                strengths.append(Strength.on_own_deals([_own_result(run, against) for run in group.runs]))
                bar.update(len(players))
                continue
            results = []
            for player in players:
                results.append(match(player, against, group.settings.run.rules, games, seed, threads=threads))
                bar.update()
            strengths.append(Strength.on_shared_deals(results))
    differing = differing_settings(groups)
    rows = []
    for place, (group, strength) in enumerate(zip(groups, strengths, strict=True)):
        same_rules = group.settings.run.rules == groups[0].settings.run.rules
        lead = strength.lead_over(strengths[0]) if place and same_rules else None
        row = _row(group, strength) | {"settings": {name: values[place] for name, values in differing.items()}}
        rows.append(row | dict(zip(("lead", "lead_low", "lead_high"), lead or [None] * 3, strict=True)))
    name = spell_path(against) if isinstance(against, os.PathLike) else str(getattr(against, "name", against))
    return Comparison(rows, list(differing), name, seed, not_begun)


def _needs(run: StoredRun) -> set[str]:
    """The parts of the user's that its policy cannot play without."""
    needs = {"features": names_code(run.settings.recipe.get("features")), "network": run.settings.has_own_network}
    return {name for name, needed in needs.items() if needed}


def _player(run: StoredRun, features: Any, network: Any) -> Agent | Path | None:
    """None if it needs code that the caller has not given."""
    if run.agent:
        return run.agent
    recipe = run.settings.run
    if needs := _needs(run):
        if features and short_name(OwnPart.of(features, "features")) != short_name(run.settings.recipe["features"]):
            features = None
        parts = {name: part for name, part in (("features", features), ("network", network)) if name in needs}
        return None if None in parts.values() else policy.load_policy(run.folder, recipe.rules, **parts)
    if isinstance(recipe.algorithm, OwnPart):
        try:
            load(run.folder, recipe.rules)
        except InputError:  # only its own learner can play its files
            return None
    return run.folder


def _own_result(run: StoredRun, against: str) -> dict[str, Any]:
    result = read_result(run.folder)
    if result is None or (run.settings.run.opponent or "expert") != against:
        raise InputError(
            f"{run.folder} plays by code of your own, which no file starts. Name it with --features or --network, "
            "or in Python pass what train returned"
        )
    return result


def _row(group: Group, strength: Strength) -> dict[str, Any]:
    recipe = group.settings.run
    low, high = strength.interval()
    row: dict[str, Any] = {"run": group.name, "seeds": group.seeds}
    row |= {"win_rate": strength.win_rate, "low": low, "high": high, "by_seed": strength.by_seed}
    row |= {"games": strength.games, "cut_off": strength.cut_off, "missing_seeds": group.missing_seeds}
    row["shared_deals"] = strength.by_deal is not None
    row["finished"] = not group.missing_seeds and all(_is_finished(run) for run in group.runs)
    row["samples"] = round(np.mean([run.spent("samples") for run in group.runs]))
    row["cpu_seconds"] = float(np.mean([run.spent("cpu_seconds") for run in group.runs]))
    row["counts_cpu_time"] = all(run.counts_cpu_time for run in group.runs)
    return row | {"rated_against": recipe.opponent or "expert", "curve": group.curve()}


def _is_finished(run: StoredRun) -> bool:
    spent = (run.spent(name) for name in ("samples", "seconds", "cpu_seconds"))
    return (run.folder / RESULT).exists() or run.settings.run.progress(*spent) == 1
