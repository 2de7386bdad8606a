"""`marbles train`."""

import argparse
import errno
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import Field
from pathlib import Path
from typing import Any

from marbles_agents.parts import OwnPart
from marbles_agents.shipped.champions import champion_path
from marbles_agents.spec import spell_path
from marbles_envs import InputError
from marbles_envs.util.progress import say
from marbles_training import RunConfig, sweep, train
from marbles_training.job.config import help_of
from marbles_training.job.folder import RULES
from marbles_training.job.parts import names_code, read_agents
from marbles_training.job.result import TrainResult
from marbles_training.recipes import ALGORITHMS, BUILT_IN, algorithm_name, algorithm_named, given_settings, own_parts
from marbles_training.studies.grid import read_sweep_flags
from marbles_training.studies.plan import read_plan, resumes_a_sweep

from ..output import emit, print_json
from .common import add_json

_SETTING = "setting:"  # before the name under which argparse keeps one


def add_settings(
    parser: Any, names: Iterable[str], fields: Mapping[str, Field[Any]] = BUILT_IN, shown: bool = True
) -> None:
    """A flag for each of these settings of a config."""
    for name in names:
        summary = help_of(fields[name]).replace("%", "%%") if shown else argparse.SUPPRESS
        values = {"nargs": "+", "action": "extend"} if fields[name].metadata.get("read") is read_agents else {}
        values |= {"nargs": "?", "const": "true"} if isinstance(fields[name].default, bool) else {}
        flag = f"--{name.replace('_', '-')}"
        parser.add_argument(flag, dest=_SETTING + name, metavar="X", default=argparse.SUPPRESS, help=summary, **values)


def settings_in(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name.removeprefix(_SETTING): value for name, value in vars(arguments).items() if name.startswith(_SETTING)}


def add_arguments(parser: argparse.ArgumentParser, words: Sequence[str] = ()) -> None:
    """`words` are the command's, since its flags and its help are those of the algorithm that they name."""
    parser.add_argument("recipe", metavar="RECIPE.toml", nargs="?", help="settings; flags are laid over them")
    parser.add_argument("--out", metavar="DIR", help="a new folder for the run; default: the next free one in runs/")
    resume = "go on with the run, study or sweep in --out, or the latest in runs/"
    parser.add_argument("--resume", action="store_true", help=resume)
    parser.add_argument("--seeds", metavar="S,S,...", help="a study: one run for each, in DIR/seed-S")
    swept = "one run for each value, times those of every other --sweep, times the seeds; a list is written [a,b]"
    parser.add_argument("--sweep", metavar="SETTING=X,X,...", action="append", help=swept)
    add_json(parser)
    algorithm = _algorithm_in(words)
    try:
        fields = algorithm_named(algorithm).config.settings()
    except InputError as error:
        parser.error(str(error))
    add_settings(parser.add_argument_group("settings of every run"), RunConfig.settings(), fields)
    others = " or ".join(f"--algorithm {name} --help" for name in ALGORITHMS if name != algorithm)
    group = parser.add_argument_group(f"settings of {algorithm}".replace("%", "%%"), f"For others, try {others}.")
    add_settings(group, [name for name in fields if name not in RunConfig.settings()], fields)
    # A resumed run or a sweep may be of another algorithm. Otherwise, the error says whose setting it is.
    add_settings(parser, [name for name in BUILT_IN if name not in fields], shown=False)


def _algorithm_in(words: Sequence[str]) -> str:
    """Whatever is wrong with the words is told later, by the code that uses them."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in ("--algorithm", "--start-from"):
        parser.add_argument(flag, nargs="?", default=argparse.SUPPRESS)
    flags = vars(parser.parse_known_args(words)[0])
    recipe = words[0] if words and not words[0].startswith("-") else None
    with suppress(InputError):
        return algorithm_name(flags if names_code(flags.get("algorithm")) else given_settings(recipe, flags))
    return algorithm_name({})


def run(arguments: argparse.Namespace) -> int:
    settings = settings_in(arguments)
    if arguments.sweep or arguments.seeds is not None or (arguments.resume and resumes_a_sweep(arguments.out)):
        return _run_sweep(arguments, settings)
    result = train(arguments.recipe, arguments.out, resume=arguments.resume, progress=True, **settings)
    if result is None:
        return 0
    try:
        print_json(result.as_json()) if arguments.json else _describe(result)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EIO):  # a closed pipe, and a closed terminal
            raise
    return 0 if result.finished else _stopped(result.folder, bool(own_parts(settings)))


def _stopped(folder: Path, has_own_parts: bool) -> int:
    again = ", and name your own parts again" if has_own_parts else ""
    say(f"Stopped and saved. Go on with: {_command('train', '--resume', '--out', spell_path(folder))}{again}")
    return 130


def _run_sweep(arguments: argparse.Namespace, settings: dict[str, Any]) -> int:
    options = {"over": read_sweep_flags(arguments.sweep or []), "seeds": arguments.seeds, "resume": arguments.resume}
    result = sweep(arguments.recipe, arguments.out, progress=True, **options, **settings)
    if result is None:
        return 0
    for run in result.runs:
        if arguments.json:
            print_json(run)
        else:
            cut_off = f", {run['cut_off']:,} of {run['games']:,} games cut off" if run["cut_off"] else ""
            emit(f"{run['folder']}: wins {run['win_rate']:.1%} ({run['low']:.1%} to {run['high']:.1%}){cut_off}")
    if result.failures:
        raise InputError("\n".join(f"{folder}: {cause}" for folder, cause in result.failures.items()))
    if not result.finished:
        combinations = read_plan(result.folder).combinations.values()
        return _stopped(result.folder, any(each.has_own_network or own_parts(each.recipe) for each in combinations))
    if not arguments.json:
        folder = spell_path(result.folder)
        emit(f"Next:\n  {_command('compare', folder, '--report', os.path.join(folder, 'report'))}")
    return 0


def _command(*words: object) -> str:
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return f"{os.environ.get('MARBLES_COMMAND', 'marbles')} {join([str(word) for word in words])}"


def _describe(result: TrainResult) -> None:
    rules, match, folder = result.recipe.rules, result.match, spell_path(result.folder)
    speed = f"{result.samples_per_second:,.0f} a second"
    emit(f"Trained {rules} on {result.samples:,} samples in {result.seconds / 60:.1f} minutes ({speed}).")
    if match:
        games = f"{match.games:,} fresh games against {match.b}, where par is {match.par:.0%}"
        emit(f"In {games}, the best policy wins {match.rate_words()}.")
    emit(f"Best policy: {spell_path(result.best)}\nLast policy: {spell_path(result.policy)}")
    if match and any(isinstance(getattr(result.recipe, part, None), OwnPart) for part in ("network", "features")):
        emit("To play it, name a module:factory that calls load_policy with your own features or network.")
    elif match and result.agent.kind:
        spelling = rules.spelling()
        flag = ["--rules", spelling if isinstance(spelling, str) else os.path.join(folder, RULES)]
        rival = "champion" if result.recipe.algorithm == "ppo" and champion_path(rules) else "master"
        seated = ["--seats", "person", *[folder] * (rules.players - 1)]
        emit(f"Next:\n  {_command('match', folder, rival, *flag)}\n  {_command('play', *flag, *seated)}")
    emit(f"Curves: {result.folder / 'metrics.csv'}, and for TensorBoard {result.folder / 'tensorboard'}")
