"""`train`: from a recipe to a folder with a trained policy."""

import os
from collections.abc import Callable, Generator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marbles_agents.loading import names_a_master
from marbles_agents.parts import Part
from marbles_envs import InputError

from .job import study
from .job.algorithm import Algorithm
from .job.checkpoints import checkpoints_in
from .job.folder import SETTINGS, claimed, holds_run, latest_folder, new_folder, no_run_in
from .job.parts import own_parts
from .job.ranks import Ranks, joined_ranks, restarts
from .job.recipe import UNSTORED, Recipe, RecipeLike, given_settings, load_recipe
from .job.result import TrainResult
from .job.run import Run
from .job.settings import new_settings, read_settings, resumed_settings, write_rules, write_settings
from .own_algorithm import OwnAlgorithm
from .ppo import PPO
from .td import TD

if TYPE_CHECKING:
    from marbles_agents.policy.torch_agent import NetworkFactory

ALGORITHMS: dict[str, Algorithm] = {"ppo": PPO(), "td": TD()}


def algorithm_of(given: dict[str, Any]) -> Algorithm:
    """The one that is named, or else the one that made `start_from`, or else PPO."""
    if "algorithm" in given:
        named = load_recipe(algorithm=given["algorithm"]).algorithm
        return OwnAlgorithm(named) if isinstance(named, Part) else ALGORITHMS[named]
    start_from = load_recipe(start_from=given.get("start_from")).start_from
    return ALGORITHMS["td" if start_from and names_a_master(start_from) else "ppo"]


def train(
    recipe: RecipeLike = None,
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    network: "NetworkFactory | None" = None,
    progress: bool = False,
    **settings: Any,
) -> TrainResult | None:
    """Train by self-play, by default with PPO. Under `torchrun`, only the first process gets a result.

    recipe: a TOML file, a mapping or a `Recipe`; `settings` are laid over it.
    out: a new or empty folder; by default the next free one in runs/.
    resume: go on with the run in `out`, or the latest in runs/. Any settings given must be its own.
    network: makes your own policy network from (position features, move features, teams); see `Network`.
    The other parts are settings: `features`, `reward`, `partners`, `opponents`, `callback` and `algorithm`.
    """
    given = given_settings(recipe, settings if network is None else settings | {"network": network})
    with joined_ranks() as ranks:
        return train_among(ranks, given, None if out is None else Path(out), resume, progress)


def train_among(
    ranks: Ranks,
    given: dict[str, Any],
    out: Path | None,
    resume: bool,
    progress: bool,
    told_to_stop: Callable[[], bool] = bool,
) -> TrainResult | None:
    """`train`, for a process that has joined its ranks."""
    with ExitStack() as stack:

        def claim() -> tuple[str, dict[str, Any]]:
            folder, recipe = _claim(given, out, resume, stack)
            write_rules(folder, recipe.rules)
            return str(folder), recipe.as_json()

        folder, settled = ranks.decided(claim)
        # The leader sent only the names of the user's parts. Each rank was given the parts themselves.
        own = {name: given[name] for name in (*own_parts(vars(load_recipe(settled))), *UNSTORED) if name in given}
        recipe = load_recipe(settled | own)
        return Run(algorithm_of(vars(recipe)), recipe, Path(folder), ranks, progress, stack, told_to_stop).go()


def _claim(given: dict[str, Any], out: Path | None, resume: bool, stack: ExitStack) -> tuple[Path, Recipe]:
    """Hold the run's folder, with its settings in it. This comes before anything slow, so that a kill finds a run."""
    earlier = out or latest_folder(SETTINGS)
    if earlier and holds_run(earlier) and (resume or begun_before_restart(given, earlier)):
        stack.enter_context(claimed(earlier, resume=True))
        stored = read_settings(earlier / SETTINGS)
        return earlier, resumed_settings(stored, given, earlier, bool(checkpoints_in(earlier))).recipe
    if resume and not (out and given):  # with both, it may be the same command after a kill in its first moment
        raise no_run_in(out)
    settings = new_settings(algorithm_of(given), given)
    rules = settings.recipe.rules
    spelling = rules.spelling()
    folder = out or new_folder(spelling if isinstance(spelling, str) else rules.game)
    stack.enter_context(claimed(folder, resume))
    write_settings(folder / SETTINGS, settings)
    return folder, settings.recipe


def begun_before_restart(given: dict[str, Any], folder: Path) -> bool:
    """`torchrun` restarts a worker with the same command, which then finds the run that it would have begun."""
    if not (restarts() and holds_run(folder)):
        return False
    stored = read_settings(folder / SETTINGS)
    wanted = new_settings(algorithm_of(given), given).recipe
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
        plan = ranks.decided(partial(_plan_study, given, folder, resume, seeds))
        if plan is None:
            if result := train_among(ranks, given, folder, resume, progress=True):
                yield result, result.folder
            return
        folder = Path(plan["folder"])
        if "seed" in settings:
            raise InputError(f"{folder} holds a study. Name some of its runs with --seeds, or leave out --seed")
        for seed in plan["seeds"]:
            run = study.run_folder(folder, seed)
            ranks.decided(partial(study.begin_planned, run))
            result = train_among(ranks, given | {"seed": seed}, run, resume=True, progress=True)
            stopped = ranks.decided(partial(_was_stopped, result))
            if result:
                yield result, folder
            if stopped:
                return


def _was_stopped(result: TrainResult | None) -> bool:
    return result is not None and not result.finished


def _plan_study(
    given: dict[str, Any], out: Path | None, resume: bool, seeds: list[int] | None
) -> dict[str, Any] | None:
    """The study's folder and seeds, or None if this is a single run."""
    if not seeds:
        earlier = out or latest_folder(SETTINGS, *study.STUDY_FILES)
        if not (resume and earlier and study.holds_study(earlier)) or holds_run(earlier):
            return None
        return {"folder": str(earlier), "seeds": study.resumed_study(given, earlier, None)}
    earlier = out or latest_folder(*study.STUDY_FILES)
    if earlier and study.holds_study(earlier):
        first_run = study.run_folder(earlier, seeds[0])
        if resume or begun_before_restart(given | {"seed": seeds[0]}, first_run):
            return {"folder": str(earlier), "seeds": study.resumed_study(given, earlier, seeds)}
    if resume and not (out and given):
        raise no_run_in(out)
    return {"folder": str(study.new_study(algorithm_of(given), given, out, seeds)), "seeds": seeds}
