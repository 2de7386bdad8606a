"""`sweep`: every combination of some settings, times every seed, with a core for each run."""

import os
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from marbles_agents.parts import OwnPart
from marbles_agents.spec import parse_agent
from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.threads import usable_cores

from ..arena.workers import can_start_processes, process_pool
from ..job.checkpoints import checkpoints_in
from ..job.config import read_setting
from ..job.console import Console
from ..job.folder import SETTINGS, check_unused, claimed, held, holds_run, new_folder
from ..job.migration import begin_planned_runs
from ..job.ranks import Ranks, joined_ranks, restarts
from ..job.result import read_result
from ..recipes import BUILT_IN, RecipeLike, algorithm_in, given_settings, known_settings, own_parts
from ..settings import Settings, first_difference, new_settings, read_settings, resumed_recipe, write_settings
from ..training import train_among
from .grid import check_size, combinations_of, listed_values
from .plan import STUDY, Plan, holds_sweep, latest_sweep, read_plan, read_seeds, run_folder, write_plan

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class SweepResult:
    """What a sweep or a study came to.

    Attributes:
        folder: where it is, which `compare` takes.
        runs: a row for each finished run: its swept `settings`, and what `marbles train --json` prints.
        failures: by folder, the cause of each run that failed, as by a NaN. That stops no other.
        finished: whether every run is.
    """

    folder: Path
    runs: list[dict[str, Any]]
    failures: dict[str, str]
    finished: bool


@dataclass(frozen=True)
class _Request:
    """What the caller asks for. `combinations` are a study's one where no values were given."""

    recipe: RecipeLike
    flags: dict[str, Any]
    combinations: dict[str, dict[str, Any]]
    seeds: list[int] | None

    def given(self, combination: Mapping[str, Any]) -> dict[str, Any]:
        if both := [name for name in combination if name in self.flags]:
            raise InputError(f"{both[0]} is swept, so it cannot be given a value of its own too")
        return given_settings(self.recipe, self.flags | dict(combination))


@dataclass(frozen=True)
class _Task:
    folder: Path
    given: dict[str, Any]  # what the caller gave for this run, which must agree with its settings
    settings: Settings | None  # of its combination, which only the leader has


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
    """Train every combination of some settings' values, once for each seed. The other arguments are those of `train`.

    `threads` is the cores for the whole sweep, whose runs go side by side. They take turns in a study, under
    `torchrun`, where `threads` is swept, and where a part is an object and not a `module:name`.

    Args:
        over: the values of each swept setting, for up to 1,000 runs. With none it is a study: one recipe, many seeds.
        seeds: up to 100.
        resume: go on with the sweep in `out`, or the latest in runs/. `over` may be left out, and `seeds` may add some.
    """
    request = _read_request(recipe, {} if over is None else over, seeds, settings)
    with joined_ranks() as ranks, ExitStack() as stack:

        def claim() -> tuple[str, list[int], dict[str, Any]]:
            folder, plan = _claim(request, None if out is None else Path(out), resume, stack)
            return str(folder), request.seeds or plan.seeds, _stored_combinations(plan)

        place, all_seeds, stored = ranks.decided(claim)
        folder = Path(place)
        plan = read_plan(folder) if ranks.leads else Plan([], all_seeds, {})
        given = {name: request.given(request.combinations.get(name, values)) for name, values in stored.items()}
        tasks = [  # seed by seed, so that a sweep which is cut short still compares every combination
            _Task(run_folder(folder / name, seed), given[name] | {"seed": seed}, plan.combinations.get(name))
            for seed in all_seeds
            for name in given
        ]
        done = ranks.decided(lambda: [read_result(task.folder) is not None for task in tasks])
        waiting = [task for task, is_done in zip(tasks, done, strict=True) if not is_done]
        console = Console(progress and ranks.leads)
        console.say(f"{len(waiting)} of {len(tasks)} runs to go in {folder}.")
        cores = read_setting(BUILT_IN["threads"], tasks[0].given.get("threads")) or usable_cores()
        side_by_side = ranks.world_size == 1 and plan.swept and "threads" not in plan.swept
        if side_by_side and min(cores, len(waiting)) > 1 and _can_be_sent(waiting):
            failures = _in_processes(waiting, cores, console)
        else:
            failures = _one_by_one(waiting, ranks, progress)
        return _result(folder, plan, all_seeds, failures) if ranks.leads else None


def _read_request(recipe: RecipeLike, over: Mapping[str, Any], seeds: Any, settings: dict[str, Any]) -> _Request:
    algorithms = listed_values("algorithm", algorithm_in(over) or [])
    known = known_settings(algorithm_in(settings) or algorithm_in(recipe), *algorithms)
    flags, over = typed.keywords(settings, "setting", known), typed.keyed(over, "setting", known)
    ways = [seeds, over.pop("seed", None), [flags.pop("seed")] if "seed" in flags else None]
    ways = [read_seeds(way) for way in ways if way is not None]
    if len(ways) > 1:
        raise InputError("give --seed or --seeds, not both")
    return _Request(recipe, flags, combinations_of(over, known), ways[0] if ways else None)


def _stored_combinations(plan: Plan) -> dict[str, dict[str, Any]]:
    return {
        name: {setting: settings.recipe[setting] for setting in plan.swept if setting in settings.recipe}
        for name, settings in plan.combinations.items()
    }


def _claim(request: _Request, out: Path | None, resume: bool, stack: ExitStack) -> tuple[Path, Plan]:
    """Hold the sweep's folder, with its plan in it."""
    earlier = out or (latest_sweep() if resume or restarts() else None)
    if earlier and holds_sweep(earlier):
        stack.enter_context(held(earlier))
        plan = read_plan(earlier)
        if resume or not (obstacle := _obstacle(plan, _new_plan(request))):
            return earlier, _resumed_plan(request, plan, earlier)
        if out:
            raise InputError(f"{out} already holds a {'sweep' if plan.swept else 'study'}{obstacle}")
    # With a folder and settings, it may be the same command after a kill in its first moment.
    if resume and not (out and (STUDY not in request.combinations or request.given({}))):
        raise InputError(f"there is no sweep or study in {out or 'runs'} to resume. Give its folder with --out")
    plan = _new_plan(request)
    folder = out or new_folder("sweep" if plan.swept else "seeds")
    check_unused(folder)
    folder.mkdir(parents=True, exist_ok=True)
    stack.enter_context(held(folder))
    write_plan(folder, plan)
    return folder, plan


def _new_plan(request: _Request) -> Plan:
    """Every combination is checked before any is trained."""
    check_size(len(request.combinations) * len(request.seeds or [0]))
    settled: dict[str, Settings] = {}
    for name, combination in request.combinations.items():
        with blame(name) if combination else ExitStack():
            recipe, settled[name] = new_settings(request.given(combination), [*request.flags, *combination])
            for setting in combination.keys() & set(recipe.passed_on if recipe.start_from else ()):
                if combination[setting] not in (None, getattr(recipe, setting)):
                    raise InputError(f"start_from decides {setting}. Leave out one of the two")
    return Plan(list(combination), request.seeds or [recipe.seed], settled)


def _obstacle(stored: Plan, wanted: Plan) -> str | None:
    """Without `resume`, the same plan may add seeds, or be that of a worker which `torchrun` has started anew."""
    if list(stored.combinations) != list(wanted.combinations):
        return " over other values. Give --out a new folder"
    for name, settings in stored.combinations.items():
        if setting := first_difference(settings, wanted.combinations[name]):
            return f" with another {setting}. Its runs share one recipe, so give --out a new folder"
    if set(stored.seeds) & set(wanted.seeds) and not restarts():
        return ". Go on with it with --resume, or give --out a new folder"
    return None


def _resumed_plan(request: _Request, plan: Plan, folder: Path) -> Plan:
    """With any new seeds. Every run is checked before any is trained."""
    if list(request.combinations) not in ([STUDY], list(plan.combinations)):
        names = ", ".join(list(plan.combinations)[:4]) + ", ..." * (len(plan.combinations) > 4)
        other = f"another sweep: {names}" if plan.swept else "a study"
        raise InputError(f"{folder} holds {other}. Leave out --sweep, or give --out a new folder")
    seeds = read_seeds(list(dict.fromkeys(plan.seeds + (request.seeds or []))))
    check_size(len(plan.combinations) * len(seeds))
    begin_planned_runs(folder)
    for name, values in _stored_combinations(plan).items():
        if name not in request.combinations and (own := own_parts(values)):
            raise InputError(f"{folder} sweeps over {min(own)} of your own, which no file starts. Give --sweep again")
        given = request.given(request.combinations.get(name, values))
        for seed in request.seeds or plan.seeds:
            run = run_folder(folder / name, seed)
            stored = read_settings(run / SETTINGS) if holds_run(run) else plan.combinations[name]
            resumed_recipe(stored, given | {"seed": stored.run.seed}, run, bool(checkpoints_in(run)))
    if seeds != plan.seeds:
        plan = replace(plan, seeds=seeds)
        write_plan(folder, plan)
    return plan


def _begin(task: _Task) -> None:
    """Make it a run that can be resumed."""
    if task.settings and not holds_run(task.folder):
        with claimed(task.folder, resume=False):
            recipe = task.settings.recipe | {"seed": task.given["seed"]}
            write_settings(task.folder / SETTINGS, replace(task.settings, recipe=recipe))


def _train(task: _Task, ranks: Ranks, progress: bool, told_to_stop: Callable[[], bool] = bool) -> bool:
    """Returns whether the run was finished."""
    ranks.decided(partial(_begin, task))
    result = train_among(ranks, task.given, (), task.folder, True, progress, told_to_stop)
    return ranks.decided(lambda: result is not None and result.finished)


def _one_by_one(tasks: list[_Task], ranks: Ranks, progress: bool) -> dict[str, str]:
    failures = {}
    for task in tasks:
        try:
            if not _train(task, ranks, progress):
                break
        except InputError as error:
            if ranks.world_size > 1:  # the other ranks may not have failed with this one
                raise
            failures[str(task.folder)] = str(error)
    return failures


def _can_be_sent(tasks: Collection[_Task]) -> bool:
    """Another process can find a part by its name, but knows no object of this one's."""
    parts = [part for task in tasks for some in own_parts(task.given).values() for part in some]
    objects = any(isinstance(part, OwnPart) and part.folder is None for part in parts)
    return can_start_processes() and not objects and all(parse_agent(part).portable for part in parts)


def _in_processes(tasks: list[_Task], cores: int, console: Console) -> dict[str, str]:
    workers = min(cores, len(tasks))
    failures = {}
    with ExitStack() as stack:
        stop = Path(stack.enter_context(tempfile.TemporaryDirectory()), "stop")  # the workers stop once it exists
        stack.enter_context(console.listening(alone=True))
        pool = process_pool(workers)
        stack.callback(pool.shutdown, kill_workers=True)
        share = {"threads": cores // workers}
        sent = {pool.submit(_in_worker, replace(task, given=task.given | share), stop): task for task in tasks}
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


def _in_worker(task: _Task, stop: Path) -> bool:
    return not stop.exists() and _train(task, Ranks(), False, stop.exists)


def _result(folder: Path, plan: Plan, seeds: list[int], failures: dict[str, str]) -> SweepResult:
    runs = []
    for name, settings in plan.combinations.items():
        values = settings.recipe | {"network": settings.network.get("factory"), "callback": settings.callback}
        values["rules"] = settings.run.rules.spelling()
        results = [read_result(run_folder(folder / name, seed)) for seed in seeds]
        runs += [{"settings": {key: values.get(key) for key in plan.swept}} | result for result in results if result]
    return SweepResult(folder, runs, failures, finished=len(runs) == len(plan.combinations) * len(seeds))
