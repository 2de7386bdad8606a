"""`train`: from a recipe to a folder with a trained policy."""

import os
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marbles_envs import InputError

from .job import study
from .job.algorithm import Algorithm
from .job.checkpoints import checkpoints_in
from .job.folder import SETTINGS, claimed, holds_run, latest_folder, new_folder, no_run_in
from .job.ranks import Ranks, joined_ranks, restarts
from .job.recipe import Recipe, RecipeLike, given_settings, load_recipe
from .job.result import TrainResult
from .job.run import Run
from .job.settings import new_settings, read_settings, resumed_settings, write_rules, write_settings
from .ppo import PPO

if TYPE_CHECKING:
    from marbles_agents.policy.torch_agent import NetworkFactory

ALGORITHMS: dict[str, Algorithm] = {"ppo": PPO()}


def _algorithm_of(given: dict[str, Any]) -> Algorithm:
    return ALGORITHMS["ppo"]


def train(
    recipe: RecipeLike = None,
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    network: "NetworkFactory | None" = None,
    progress: bool = False,
    **settings: Any,
) -> TrainResult | None:
    """Train by self-play PPO. Under `torchrun`, every process but the first returns None.

    recipe: a TOML file, a mapping or a `Recipe`; `settings` are laid over it.
    out: a new or empty folder; by default the next free one in runs/.
    resume: go on with the run in `out`, or the latest in runs/. Any settings given must be its own.
    network: makes your own policy network from (position features, move features, teams); see `Network`.
    """
    given = given_settings(recipe, settings)
    with joined_ranks() as ranks:
        return _train(given, None if out is None else Path(out), resume, network, progress, ranks)


def _train(
    given: dict[str, Any],
    out: Path | None,
    resume: bool,
    network: "NetworkFactory | None",
    progress: bool,
    ranks: Ranks,
) -> TrainResult | None:
    with ExitStack() as stack:

        def claim() -> tuple[str, dict[str, Any]]:
            folder, recipe = _claim(given, out, resume, network is not None, stack)
            write_rules(folder, recipe)
            return str(folder), recipe.as_json()

        folder, settled = ranks.decided(claim)
        return Run(_algorithm_of(settled), load_recipe(settled), Path(folder), ranks, network, progress, stack).go()


def _claim(
    given: dict[str, Any], out: Path | None, resume: bool, own_network: bool, stack: ExitStack
) -> tuple[Path, Recipe]:
    """Hold the run's folder, with its settings in it. This comes before anything slow, so that a kill finds a run."""
    earlier = out or latest_folder(SETTINGS)
    if earlier and holds_run(earlier) and (resume or _begun_before_restart(given, earlier / SETTINGS)):
        stack.enter_context(claimed(earlier, resume=True))
        stored = read_settings(earlier / SETTINGS)
        return earlier, resumed_settings(stored, given, own_network, earlier, bool(checkpoints_in(earlier))).recipe
    if resume and not (out and given):  # with both, it may be the same command after a kill in its first moment
        raise no_run_in(out)
    settings = new_settings(_algorithm_of(given), given, own_network)
    rules = settings.recipe.rules
    spelling = rules.spelling()
    folder = out or new_folder(spelling if isinstance(spelling, str) else rules.game)
    stack.enter_context(claimed(folder, resume))
    write_settings(folder / SETTINGS, settings)
    return folder, settings.recipe


def _begun_before_restart(given: dict[str, Any], path: Path) -> bool:
    """`torchrun` restarts a worker with the same command, which then finds the run that it would have begun."""
    if not restarts():
        return False
    stored = read_settings(path)
    own_network = stored.network.get("name") == "own"
    wanted = new_settings(_algorithm_of(given), given, own_network).recipe
    return wanted.as_run_with(stored.network) == stored.recipe.as_run_with(stored.network)


def train_all(
    recipe: RecipeLike, out: str | None, resume: bool, seeds: list[int] | None, settings: dict[str, Any]
) -> Generator[tuple[TrainResult, Path], None, None]:
    """What `marbles train` does: one run, or a study's runs until one is stopped.

    Yields each result, with the folder to resume. Under `torchrun`, only the first process gets any.
    """
    if seeds and "seed" in settings:
        raise InputError("give --seed or --seeds, not both")
    given = given_settings(recipe, settings)
    folder = None if out is None else Path(out)
    with joined_ranks() as ranks:
        planned = ranks.decided(lambda: _plan_study(given, folder, resume, seeds))
        if planned is None:
            if result := _train(given, folder, resume, None, True, ranks):
                yield result, result.folder
            return
        folder = Path(planned["folder"])
        for seed in planned["seeds"]:
            run = study.run_folder(folder, seed)
            ranks.decided(lambda: study.begin_planned(run))  # noqa: B023
            if result := _train(given | {"seed": seed}, run, True, None, True, ranks):
                yield result, folder
            if ranks.decided(lambda: result is not None and not result.finished):
                return


def _plan_study(
    given: dict[str, Any], out: Path | None, resume: bool, seeds: list[int] | None
) -> dict[str, Any] | None:
    """The study's folder and seeds, or None if this is a single run."""
    candidates = study.STUDY_FILES if seeds else (SETTINGS, *study.STUDY_FILES)
    earlier = out or latest_folder(*candidates)
    if earlier and study.holds_study(earlier):
        first = study.run_folder(earlier, seeds[0]) / SETTINGS if seeds else None
        restarted = seeds and first and first.exists() and _begun_before_restart(given | {"seed": seeds[0]}, first)
        if resume or restarted:
            return {"folder": str(earlier), "seeds": study.resumed_study(given, earlier, seeds)}
    if not seeds:
        return None
    if resume and not (out and given):
        raise no_run_in(out)
    return {"folder": str(study.new_study(_algorithm_of(given), given, out, seeds)), "seeds": seeds}
