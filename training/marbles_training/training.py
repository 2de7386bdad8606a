"""`train`: from a recipe to a folder with a trained policy."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from marbles_envs import InputError
from marbles_envs.util import typed

from .job.checkpoints import checkpoints_in
from .job.folder import SETTINGS, claimed, holds_run, latest_folder, new_folder, no_run_in, write_rules
from .job.ranks import Ranks, joined_ranks, restarts
from .job.result import TrainResult
from .job.run import Run
from .recipes import RecipeLike, algorithm_named, given_settings, load_recipe, own_parts
from .settings import first_difference, new_settings, read_settings, renew_digests, resumed_recipe, write_settings


def train(
    recipe: RecipeLike = None,
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    network: Any = None,
    progress: bool = False,
    **settings: Any,
) -> TrainResult | None:
    """Train by self-play, by default with PPO. Under `torchrun`, only the first process gets a result.

    Args:
        recipe: a TOML file, a mapping or a `Recipe`.
        out: a new or empty folder; by default the next free one in runs/.
        resume: go on with the run in `out`, or the latest in runs/. Any settings given must be its own, except for
            `threads`, `device`, `checkpoint_seconds` and `callback`. Parts of your own must be given again.
        network: makes your own torch network: for PPO from (position features, move features, teams), and for td from
            (inputs, teams).
        progress: whether to show a bar on standard error.
        settings: those of `RunConfig` and of the algorithm's config, which are laid over the recipe. One that would
            have no effect is refused.
    """
    settings |= {} if network is None else {"network": network}
    given = given_settings(recipe, settings)
    flags = typed.keyed(settings, "setting", given)
    with joined_ranks() as ranks:
        return train_among(ranks, given, flags, None if out is None else Path(out), resume, progress)


def train_among(
    ranks: Ranks,
    given: dict[str, Any],
    flags: Collection[str],
    out: Path | None,
    resume: bool,
    progress: bool,
    told_to_stop: Callable[[], bool] = bool,
) -> TrainResult | None:
    """`train`, for a process that has joined its ranks. `flags` are the names that were laid over the recipe."""
    with within_memory("use fewer games or threads. What was saved before is intact"), ExitStack() as stack:

        def claim() -> tuple[str, dict[str, Any]]:
            folder, recipe = _claim(given, flags, out, resume, stack)
            write_rules(folder, recipe.rules)
            return str(folder), recipe.as_json()

        folder, settled = ranks.decided(claim)
        # The leader sent only the names of the user's parts. Each rank was given the parts themselves.
        recipe = load_recipe(settled | {name: given[name] for name in own_parts(given)})
        return Run(algorithm_named(recipe.algorithm), recipe, Path(folder), ranks, progress, stack, told_to_stop).go()


@contextmanager
def within_memory(way_out: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(f"there is not enough memory. Close other programs, or {way_out}") from None


def _claim(
    given: dict[str, Any], flags: Collection[str], out: Path | None, resume: bool, stack: ExitStack
) -> tuple[Path, Any]:
    """Hold the run's folder, with its settings in it. This comes before anything slow, so that a kill finds a run."""
    earlier = out or latest_folder(SETTINGS)
    if earlier and holds_run(earlier) and (resume or _begun_before_restart(given, flags, earlier)):
        stack.enter_context(claimed(earlier, resume=True))
        stored = read_settings(earlier / SETTINGS)
        recipe = resumed_recipe(stored, given, earlier, bool(checkpoints_in(earlier)))
        renew_digests(earlier, stored, recipe)
        return earlier, recipe
    if resume and not (out and given):  # with both, it may be the same command after a kill in its first moment
        raise no_run_in(out)
    recipe, settings = new_settings(given, flags)
    spelling = recipe.rules.spelling()
    folder = out or new_folder(spelling if isinstance(spelling, str) else recipe.rules.game)
    stack.enter_context(claimed(folder, resume))
    write_settings(folder / SETTINGS, settings)
    return folder, recipe


def _begun_before_restart(given: dict[str, Any], flags: Collection[str], folder: Path) -> bool:
    """`torchrun` restarts a worker with the same command, which then finds the run that it would have begun."""
    if not restarts():
        return False
    stored, (recipe, wanted) = read_settings(folder / SETTINGS), new_settings(given, flags)
    return stored.run.seed == recipe.seed and not first_difference(stored, wanted)
