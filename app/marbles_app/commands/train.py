"""`marbles train`."""

import argparse
import os
import shlex
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

from marbles_agents.shipped.champions import champion_path
from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_training import Recipe, load_recipe, train
from marbles_training.job.folder import RULES, SETTINGS, new_folder
from marbles_training.training import TrainResult

from .common import add_json, print_json

MAX_SEEDS = 100
_FIRST = ("rules", "minutes", "samples", "seed", "threads", "device", "start_from")


def add_settings(parser: Any, names: tuple[str, ...]) -> None:
    """A flag for each of these settings of a recipe."""
    for setting in fields(Recipe):
        if setting.name in names:
            default = "" if setting.default is None else f"; default: {str(setting.default).lower()}"
            flag = f"--{setting.name.replace('_', '-')}"
            parser.add_argument(flag, metavar="X", default=argparse.SUPPRESS, help=setting.metadata["help"] + default)


def settings_in(arguments: argparse.Namespace) -> dict[str, Any]:
    return {setting.name: getattr(arguments, setting.name) for setting in fields(Recipe) if setting.name in arguments}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE.toml", nargs="?", help="settings; flags are laid over them")
    parser.add_argument("--out", metavar="DIR", help="a new folder for the run; default: the next free one in runs/")
    parser.add_argument("--resume", action="store_true", help="go on with the run in --out, or the latest in runs/")
    parser.add_argument("--seeds", metavar="S,S,...", help="one run for each, in DIR/seed-S")
    add_settings(parser, _FIRST)
    add_json(parser)
    others = tuple(setting.name for setting in fields(Recipe) if setting.name not in _FIRST)
    add_settings(parser.add_argument_group("the other settings of a recipe"), others)


def _runs(arguments: argparse.Namespace) -> list[tuple[Path | str | None, bool, dict[str, Any]]]:
    """(folder, resume, settings) for each run."""
    settings = settings_in(arguments)
    if arguments.seeds is None:
        return [(arguments.out, arguments.resume, settings)]
    if "seed" in settings:
        raise InputError("give --seed or --seeds, not both")
    if arguments.resume and arguments.out is None:
        raise InputError("to resume several seeds, give their folder with --out")
    words = typed.listed(arguments.seeds.replace(",", " ").split(), "--seeds", MAX_SEEDS)
    seeds = dict.fromkeys(map(typed.seed, words or [""]))
    load_recipe(arguments.recipe, **settings)  # refuse bad settings before a folder is made
    out = new_folder("seeds") if arguments.out is None else Path(arguments.out)
    folders = {seed: out / f"seed-{seed}" for seed in seeds}
    return [(f, arguments.resume and (f / SETTINGS).exists(), settings | {"seed": seed}) for seed, f in folders.items()]


def run(arguments: argparse.Namespace) -> int:
    for folder, resume, settings in _runs(arguments):
        result = train(arguments.recipe, folder, resume=resume, progress=True, **settings)
        if result is None:
            continue
        if arguments.json:
            print_json(result.as_json())
        else:
            _describe(result)
        if not result.finished:
            print(
                f"Stopped and saved. Go on with: {_command('train', '--resume', '--out', result.folder)}",
                file=sys.stderr,
            )
            return 130
    return 0


def _command(*words: object) -> str:
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return f"{os.environ.get('MARBLES_COMMAND', 'marbles')} {join([str(word) for word in words])}"


def _describe(result: TrainResult) -> None:
    rules, match = result.recipe.rules, result.match
    speed = f"{result.samples_per_second:,.0f} a second"
    print(f"Trained {rules} on {result.samples:,} samples in {result.seconds / 60:.1f} minutes ({speed}).")
    if match:
        within = f"95% interval {match.low:.1%} to {match.high:.1%}, {match.games:,} fresh games, par {match.par:.0%}"
        print(f"The best policy wins {match.win_rate:.1%} against {match.b} ({within}).")
    print(f"Best policy: {result.best}\nLast policy: {result.policy}")
    if match:
        spelling = rules.spelling()
        flag = ["--rules", spelling if isinstance(spelling, str) else result.folder / RULES]
        rival = "champion" if champion_path(rules) else "expert"
        seated = ["--seats", "person", *[result.folder] * (rules.players - 1)]
        print(f"Next:\n  {_command('match', result.folder, rival, *flag)}\n  {_command('play', *flag, *seated)}")
        print(f"Curves: {result.folder / 'metrics.csv'}, and for TensorBoard {result.folder / 'tensorboard'}")
