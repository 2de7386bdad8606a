"""`sweep`: every combination of some settings, times every seed, with a core for each run."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from marbles_agents.parts import Part
from marbles_envs import InputError
from marbles_envs.util.files import locked
from marbles_envs.util.threads import usable_cores

from ..arena.sides import portable
from ..arena.workers import can_start_processes, process_pool
from ..job.console import Console
from ..job.folder import SETTINGS, claimed, holds_run, new_folder
from ..job.parts import agents_in, own_parts
from ..job.ranks import Ranks, joined_ranks, restarts
from ..job.recipe import RecipeLike, given_settings, load_recipe
from ..job.result import read_result
from ..job.settings import write_settings
from ..job.study import run_folder
from ..training import train_among
from .plan import (
    SWEEP,
    Plan,
    check_resumed,
    checked_seeds,
    combinations_of,
    new_plan,
    read_plan,
    sweep_to_resume,
    write_plan,
)

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class SweepResult:
    """`runs` has a row for each finished run: its swept `settings`, and what `marbles train --json` prints.

    A run that fails, as by a NaN, stops no other. `failures` has its cause, by folder.
    """

    folder: Path
    runs: list[dict[str, Any]]
    failures: dict[str, str]
    finished: bool


@dataclass(frozen=True)
class _Task:
    folder: Path
    combination: str
    given: dict[str, Any]  # what the caller gave for this run, which must agree with its settings


def sweep(
    recipe: RecipeLike = None,
    out: str | os.PathLike[str] | None = None,
    *,
    over: Mapping[str, Sequence[Any]] | None = None,
    seeds: Sequence[int] | None = None,
    resume: bool = False,
    progress: bool = False,
    **settings: Any,
) -> SweepResult | None:
    """Train every combination of the values in `over`, once for each seed. The other arguments are those of `train`.

    `threads` is the cores for the whole sweep. On `resume`, `over` may be left out, and `seeds` may add some.
    """
    flags = given_settings(None, settings)
    if seeds is not None and "seed" in flags:
        raise InputError("give --seed or --seeds, not both")
    if "seed" in flags:
        seeds = [flags["seed"]]
    wanted_seeds = None if seeds is None else checked_seeds(seeds)
    combinations = None if over is None else combinations_of(over)
    given = given_settings(recipe, settings)
    with joined_ranks() as ranks, ExitStack() as stack:

        def claim() -> tuple[str, list[str], list[str], list[int]]:
            folder, plan = _claim(out, resume, given, flags, combinations, wanted_seeds, stack)
            return str(folder), plan.swept, list(plan.combinations), wanted_seeds or plan.seeds

        place, swept, names, all_seeds = ranks.decided(claim)
        folder = Path(place)
        plan = read_plan(folder) if ranks.leads else Plan(swept, all_seeds, {})
        shared = {name: value for name, value in given.items() if name not in swept}
        tasks = []
        for seed in all_seeds:  # seed by seed, so that a sweep which is cut short still compares every combination
            for name in names:
                own = given_settings(shared, combinations[name] if combinations else {})
                tasks.append(_Task(run_folder(folder / name, seed), name, own | {"seed": seed}))
        done = ranks.decided(lambda: [read_result(task.folder) is not None for task in tasks])
        waiting = [task for task, is_done in zip(tasks, done, strict=True) if not is_done]
        console = Console(progress and ranks.leads)
        console.say(f"Sweeping in {folder}: {len(waiting)} of {len(tasks)} runs to go.")
        cores = load_recipe(threads=shared.get("threads")).threads or usable_cores()
        if ranks.world_size == 1 and min(cores, len(waiting)) > 1 and _can_be_sent(waiting, plan):
            failures = _in_processes(waiting, plan, cores, console)
        else:
            failures = _one_by_one(waiting, plan, ranks, progress)
        return _result(folder, plan, tasks, failures) if ranks.leads else None


def _claim(
    out: str | os.PathLike[str] | None,
    resume: bool,
    given: dict[str, Any],
    flags: dict[str, Any],
    combinations: dict[str, dict[str, Any]] | None,
    seeds: list[int] | None,
    stack: ExitStack,
) -> tuple[Path, Plan]:
    """Hold the sweep's folder, with its plan in it."""
    earlier = sweep_to_resume(out) if resume or restarts() else None
    if earlier:
        stack.enter_context(_held(earlier))
        plan = read_plan(earlier)
        _refuse_given_twice(flags, plan.swept)
        shared = {name: value for name, value in given.items() if name not in plan.swept}
        check_resumed(plan, earlier, shared, combinations, seeds or plan.seeds)
        if not set(seeds or ()) <= set(plan.seeds):
            plan = replace(plan, seeds=checked_seeds(list(dict.fromkeys(plan.seeds + (seeds or [])))))
            write_plan(earlier, plan)
        return earlier, plan
    if resume and not (out and combinations):  # with both, it may be the same command after a kill in its first moment
        raise InputError(f"there is no sweep in {out or 'runs'} to resume. Give its folder with --out")
    combinations = combinations or combinations_of({})
    _refuse_given_twice(flags, next(iter(combinations.values())))
    plan = new_plan(given, combinations, seeds)
    folder = new_folder("sweep") if out is None else Path(out)
    if (folder / SWEEP).exists():
        raise InputError(f"{folder} already holds a sweep. Go on with it with --resume, or give --out a new folder")
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise InputError(f"{folder} is a file, or holds other files and no sweep. Give --out a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    stack.enter_context(_held(folder))
    write_plan(folder, plan)
    return folder, plan


def _held(folder: Path) -> AbstractContextManager[None]:
    return locked(folder / ".lock", f"another process is training in {folder}. Stop it, or give --out another folder")


def _refuse_given_twice(flags: Mapping[str, Any], swept: Iterable[str]) -> None:
    if both := [name for name in swept if name in flags]:
        raise InputError(f"{both[0]} is swept, so it cannot be given a value of its own too")


def _begin(task: _Task, plan: Plan) -> None:
    """Make it a run that can be resumed."""
    if not holds_run(task.folder):
        settings = plan.combinations[task.combination]
        with claimed(task.folder, resume=False):
            recipe = load_recipe(settings.recipe, seed=task.given["seed"])
            write_settings(task.folder / SETTINGS, replace(settings, recipe=recipe))


def _train(task: _Task, ranks: Ranks, progress: bool, told_to_stop: Callable[[], bool] = bool) -> bool:
    """Returns whether the run was finished."""
    result = train_among(ranks, task.given, task.folder, True, progress, told_to_stop)
    return ranks.decided(lambda: result is not None and result.finished)


def _one_by_one(tasks: list[_Task], plan: Plan, ranks: Ranks, progress: bool) -> dict[str, str]:
    failures = {}
    for task in tasks:
        ranks.decided(partial(_begin, task, plan))
        try:
            if not _train(task, ranks, progress):
                break
        except InputError as error:
            if ranks.world_size > 1:  # the other ranks may not have failed with this one
                raise
            failures[str(task.folder)] = str(error)
    return failures


def _can_be_sent(tasks: list[_Task], plan: Plan) -> bool:
    """Another process can find a part by its name, but knows no object of this one's."""
    settings = [vars(load_recipe(plan.combinations[task.combination].recipe, **task.given)) for task in tasks]
    parts = [part for some in settings for value in own_parts(some).values() for part in agents_in(value)]
    objects = any(isinstance(part, Part) and part.folder is None for part in parts)
    return can_start_processes() and not objects and all(map(portable, parts))


def _in_processes(tasks: list[_Task], plan: Plan, cores: int, console: Console) -> dict[str, str]:
    workers = min(cores, len(tasks))
    failures = {}
    with ExitStack() as stack:
        stop = Path(stack.enter_context(tempfile.TemporaryDirectory()), "stop")  # the workers stop once it exists
        stack.enter_context(console.listening(alone=True))
        pool = process_pool(workers)
        stack.callback(pool.shutdown, kill_workers=True)
        sent = {}
        for task in tasks:
            shared = replace(task, given=task.given | {"threads": cores // workers})
            own_plan = replace(plan, combinations={task.combination: plan.combinations[task.combination]})
            sent[pool.submit(_in_worker, shared, own_plan, stop)] = task
        while sent:
            if console.stop_asked:
                stop.touch()
            ended = len(tasks) - len(sent)
            console.show(ended / len(tasks), f"{ended} of {len(tasks)} runs, {workers} at a time")
            for future in wait(sent, _POLL_SECONDS, FIRST_COMPLETED).done:
                task = sent.pop(future)
                try:
                    if not future.result():
                        stop.touch()
                except InputError as error:
                    failures[str(task.folder)] = str(error)
                except BrokenExecutor:
                    cause = "a worker process died, maybe for lack of memory"
                    raise InputError(f"{cause}. Go on with --resume, and fewer --threads") from None
    return failures


def _in_worker(task: _Task, plan: Plan, stop: Path) -> bool:
    if stop.exists():
        return False
    _begin(task, plan)
    return _train(task, Ranks(), False, stop.exists)


def _result(folder: Path, plan: Plan, tasks: list[_Task], failures: dict[str, str]) -> SweepResult:
    runs = []
    for name, settings in plan.combinations.items():
        values = settings.recipe.as_json() | {"network": settings.network, "callback": settings.callback}
        values["rules"] = settings.recipe.rules.spelling()
        results = [read_result(task.folder) for task in tasks if task.combination == name]
        runs += [{"settings": {key: values[key] for key in plan.swept}} | result for result in results if result]
    return SweepResult(folder, runs, failures, finished=len(runs) == len(tasks))
