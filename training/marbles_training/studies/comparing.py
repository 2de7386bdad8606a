"""`compare`: runs and studies side by side."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from marbles_agents import Agent, load
from marbles_agents.parts import Part
from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.files import write_atomically
from marbles_envs.util.progress import progress_bar

from ..arena import match
from ..arena.matches import MAX_GAMES
from ..job.folder import RESULT
from ..job.result import read_result
from ..job.settings import short_name
from .groups import Group, StoredRun, differing_settings, groups_in
from .plan import MAX_RUNS
from .strength import Strength

FORMAT_VERSION = 1
GAMES = 2000


@dataclass(frozen=True)
class Comparison:
    """`runs` has a row for each run, study, or combination of a sweep. `settings` names those that differ."""

    runs: list[dict[str, Any]]
    settings: list[str]
    against: str
    seed: int

    def as_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION} | vars(self)

    def notes(self) -> list[str]:
        """What a reader must know of some rows."""
        notes = []
        for row in self.runs:
            if not row["finished"]:
                notes.append(f"{row['run']} has not finished.")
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

        page = Path(where)
        if page.suffix.lower() != ".html":
            page.mkdir(parents=True, exist_ok=True)
            write_atomically(page / "comparison.json", json.dumps(self.as_json(), indent=1, allow_nan=False) + "\n")
            page /= "report.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(page, comparison_page(self, self.notes()))
        return page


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

    runs: one or a list of runs, studies and sweeps, as folders or as what `train` and `sweep` returned.
    games: for each run, under its own rules.
    features, network: your own, for the runs that were trained with them.
    """
    games = typed.whole(games, "games", 1, MAX_GAMES)
    seed = typed.seed(seed)
    listed = runs if isinstance(runs, Sequence) and not isinstance(runs, str) else [runs]
    groups = [group for given in typed.listed(listed, "runs", MAX_RUNS) for group in groups_in(given)]
    if not groups:
        raise InputError("there are no runs to compare")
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
                results.append(match(player, against, group.settings.recipe.rules, games, seed, threads=threads))
                bar.update()
            strengths.append(Strength.on_shared_deals(results))
    differing = differing_settings(groups)
    rows = []
    for place, (group, strength) in enumerate(zip(groups, strengths, strict=True)):
        same_rules = group.settings.recipe.rules == groups[0].settings.recipe.rules
        lead = strength.lead_over(strengths[0]) if place and same_rules else None
        row = _row(group, strength) | {"settings": {name: values[place] for name, values in differing.items()}}
        rows.append(row | dict(zip(("lead", "lead_low", "lead_high"), lead or [None] * 3, strict=True)))
    return Comparison(rows, list(differing), str(getattr(against, "name", against)), seed)


def _player(run: StoredRun, features: Any, network: Any) -> Agent | Path | None:
    """None if it needs code that the caller has not given."""
    if run.agent:
        return run.agent
    recipe = run.settings.recipe
    needs_features = isinstance(recipe.features, Part)
    needs_network = run.settings.network.get("name") == "own"
    if needs_features or needs_network:
        has_features = features is not None and short_name(Part.of(features, "features")) == short_name(recipe.features)
        if (needs_features and not has_features) or (needs_network and network is None):
            return None
        from marbles_agents.policy import load_policy

        factory = network if needs_network else None
        return load_policy(run.folder, recipe.rules, factory, features=features if needs_features else None)
    if isinstance(recipe.algorithm, Part):
        try:
            load(run.folder, recipe.rules)
        except InputError:  # only its own learner can play its files
            return None
    return run.folder


def _own_result(run: StoredRun, against: str) -> dict[str, Any]:
    result = read_result(run.folder)
    if result is None or (run.settings.recipe.opponent or "expert") != against:
        raise InputError(
            f"{run.folder} plays by code of your own, which no file starts. Name it with --features or --network, "
            "or in Python pass what train returned"
        )
    return result


def _row(group: Group, strength: Strength) -> dict[str, Any]:
    recipe = group.settings.recipe
    low, high = strength.interval()
    row: dict[str, Any] = {"run": group.name, "seeds": group.seeds}
    row |= {"win_rate": strength.win_rate, "low": low, "high": high, "by_seed": strength.by_seed}
    row["games"] = None if strength.by_deal is None else len(strength.by_deal) * recipe.rules.teams
    row["shared_deals"] = strength.by_deal is not None
    row["finished"] = all(_is_finished(run) for run in group.runs)
    row["samples"] = round(np.mean([run.spent("samples") for run in group.runs]))
    row["cpu_seconds"] = float(np.mean([run.spent("cpu_seconds") for run in group.runs]))
    row["counts_cpu_time"] = all(run.counts_cpu_time for run in group.runs)
    return row | {"rated_against": recipe.opponent or "expert", "curve": group.curve()}


def _is_finished(run: StoredRun) -> bool:
    spent = (run.spent(name) for name in ("samples", "seconds", "cpu_seconds"))
    return (run.folder / RESULT).exists() or run.settings.recipe.progress(*spent) == 1
