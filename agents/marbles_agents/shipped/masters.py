"""The masters that ship in the package: one for each game, whatever its table and house rules."""

import functools
from pathlib import Path

from marbles_envs import InputError, Rules
from marbles_envs.rules import GAMES

from ..value.agent import Master, load_master
from ..value.files import read_master
from ..value.mixture import Mixture
from ..weights import train_command

NEWEST = "master-1"
NAMES = ("master", NEWEST)  # a numbered name keeps its weights for good, and the plain one is the newest
_PATHS = {game: Path(__file__).with_name(f"{NEWEST}-{game}.safetensors") for game in GAMES}


def is_master_name(spelling: str) -> bool:
    return spelling.lower() in NAMES


@functools.cache
def _mixture(path: Path) -> Mixture:
    return read_master(path).mixture


@functools.lru_cache(maxsize=256)
def master_path(rules: Rules) -> Path | None:
    """The nearest that can play: the one to which the fewest options are strange, and of equals the game's own."""
    paths = [path for path in dict.fromkeys([_PATHS[rules.game], *_PATHS.values()]) if path.is_file()]
    if _mixture(paths[0]).fits(rules) and not _mixture(paths[0]).strange_options(rules):
        return paths[0]  # without reading the others
    fitting = [path for path in paths if _mixture(path).fits(rules)]
    return min(fitting, key=lambda path: len(_mixture(path).strange_options(rules)), default=None)


def needed_master_path(rules: Rules) -> Path:
    path = master_path(rules)
    if path is None:
        raise InputError(f"no master fits {rules}. Train one with: {train_command(rules, '--algorithm td')}")
    return path


def load_shipped_master(name: str, rules: Rules) -> Master:
    return load_master(needed_master_path(rules), rules, name)
