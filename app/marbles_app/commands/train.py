"""`marbles train`."""

import argparse
import errno
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, redirect_stdout
from dataclasses import fields
from pathlib import Path
from typing import Any

from marbles_agents.loading import runs_code
from marbles_agents.parts import Part
from marbles_agents.shipped.champions import champion_path
from marbles_envs import InputError
from marbles_envs.util.progress import say
from marbles_training import Recipe, sweep
from marbles_training.job.folder import RULES
from marbles_training.job.recipe import LISTS
from marbles_training.job.result import TrainResult
from marbles_training.job.study import read_seeds
from marbles_training.studies.plan import read_sweep_flags, sweep_to_resume
from marbles_training.training import train_all

from .common import add_json, print_json

_FIRST = ("rules", "minutes", "samples", "seed", "threads", "device", "start_from")


def add_settings(parser: Any, names: tuple[str, ...]) -> None:
    """A flag for each of these settings of a recipe."""
    for setting in fields(Recipe):
        if setting.name in names:
            default = "" if setting.default is None else f"; default: {str(setting.default).lower()}"
            flag = f"--{setting.name.replace('_', '-')}"
            summary = setting.metadata["help"] + default
            several = {"nargs": "+", "action": "extend"} if setting.name in LISTS.values() else {}
            parser.add_argument(flag, metavar="X", default=argparse.SUPPRESS, help=summary, **several)


def settings_in(arguments: argparse.Namespace) -> dict[str, Any]:
    return {setting.name: getattr(arguments, setting.name) for setting in fields(Recipe) if setting.name in arguments}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE.toml", nargs="?", help="settings; flags are laid over them")
    parser.add_argument("--out", metavar="DIR", help="a new folder for the run; default: the next free one in runs/")
    parser.add_argument(
        "--resume", action="store_true", help="go on with the run or study in --out, or the latest in runs/"
    )
    parser.add_argument("--seeds", metavar="S,S,...", help="one run for each, in DIR/seed-S")
    swept = "one run for each value, times those of every other --sweep, times the seeds; runs share the cores"
    parser.add_argument("--sweep", metavar="SETTING=X,X,...", action="append", help=swept)
    add_settings(parser, _FIRST)
    add_json(parser)
    others = tuple(setting.name for setting in fields(Recipe) if setting.name not in _FIRST)
    add_settings(parser.add_argument_group("the other settings of a recipe"), others)


def run(arguments: argparse.Namespace) -> int:
    seeds = None if arguments.seeds is None else read_seeds(arguments.seeds)
    if arguments.sweep or (arguments.resume and sweep_to_resume(arguments.out)):
        return _run_sweep(arguments, seeds)
    runs = train_all(arguments.recipe, arguments.out, arguments.resume, seeds, settings_in(arguments))
    with closing(runs):
        for result, folder in _quietly(runs):
            heard = _report(result, arguments.json)
            if not result.finished or (seeds and not heard):
                return _stopped(folder, arguments)
    return 0


def _quietly(runs: Iterator[Any]) -> Iterator[Any]:
    """What a user's part prints is no part of the result."""
    while True:
        with redirect_stdout(sys.stderr):
            run = next(runs, None)
        if run is None:
            return
        yield run


def _stopped(folder: Path, arguments: argparse.Namespace) -> int:
    given = [*settings_in(arguments).values(), arguments.sweep or []]
    words = [word for value in given for word in (value if isinstance(value, list) else [value])]
    own = any(runs_code(piece) for word in words for piece in re.split("[=,]", word))
    again = ", and name your own parts again" if own else ""
    say(f"Stopped and saved. Go on with: {_command('train', '--resume', '--out', folder)}{again}")
    return 130


def _run_sweep(arguments: argparse.Namespace, seeds: list[int] | None) -> int:
    over = read_sweep_flags(arguments.sweep) if arguments.sweep else None
    options = {"over": over, "seeds": seeds, "resume": arguments.resume, "progress": True}
    with redirect_stdout(sys.stderr):
        result = sweep(arguments.recipe, arguments.out, **options, **settings_in(arguments))
    if result is None:
        return 0
    for run in result.runs:
        if arguments.json:
            print_json(run)
        else:
            print(f"{run['folder']}: wins {run['win_rate']:.1%} ({run['low']:.1%} to {run['high']:.1%})")
    if result.failures:
        raise InputError("\n".join(f"{folder}: {cause}" for folder, cause in result.failures.items()))
    if not result.finished:
        return _stopped(result.folder, arguments)
    if not arguments.json:
        print(f"Next:\n  {_command('compare', result.folder, '--report', result.folder / 'report')}")
    return 0


def _report(result: TrainResult, as_json: bool) -> bool:
    """Returns whether anybody is still reading."""
    try:
        if as_json:
            print_json(result.as_json())
        else:
            _describe(result)
        print(end="", flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EIO):  # a closed pipe, and a closed terminal
            raise
        return False
    return True


def _command(*words: object) -> str:
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return f"{os.environ.get('MARBLES_COMMAND', 'marbles')} {join([str(word) for word in words])}"


def _describe(result: TrainResult) -> None:
    rules = result.recipe.rules
    match = result.match
    speed = f"{result.samples_per_second:,.0f} a second"
    print(f"Trained {rules} on {result.samples:,} samples in {result.seconds / 60:.1f} minutes ({speed}).")
    if match:
        within = f"95% interval {match.low:.1%} to {match.high:.1%}, {match.games:,} fresh games, par {match.par:.0%}"
        print(f"The best policy wins {match.win_rate:.1%} against {match.b} ({within}).")
    print(f"Best policy: {result.best}\nLast policy: {result.policy}")
    if match and (result.recipe.network or isinstance(result.recipe.features, Part)):
        print("To play it, name a module:factory that calls load_policy with your own features or network.")
    elif match:
        spelling = rules.spelling()
        flag = ["--rules", spelling if isinstance(spelling, str) else result.folder / RULES]
        rival = "champion" if champion_path(rules) else "expert"
        seated = ["--seats", "person", *[result.folder] * (rules.players - 1)]
        print(f"Next:\n  {_command('match', result.folder, rival, *flag)}\n  {_command('play', *flag, *seated)}")
        print(f"Curves: {result.folder / 'metrics.csv'}, and for TensorBoard {result.folder / 'tensorboard'}")
