"""The masters that ship in the package: one for each game, whatever its table and house rules."""

import copy
import functools
from pathlib import Path

from marbles_envs import InputError, Rules
from marbles_envs.rules import GAMES

from ..value.agent import Master
from ..value.files import MasterFile, check_fit, read_master
from ..weights import train_command

NEWEST = "master-1"
NAMES = ("master", NEWEST)  # a numbered name keeps its weights for good, and the plain one is the newest
_PATHS = {game: Path(__file__).with_name(f"{NEWEST}-{game}.safetensors") for game in GAMES}


def is_master_name(spelling: str) -> bool:
    return spelling.lower() in NAMES


@functools.cache
def shipped_file(path: Path) -> MasterFile:
    """Read once, since a match loads its agents anew for each batch."""
    return read_master(path)


@functools.lru_cache(maxsize=256)
def master_path(rules: Rules) -> Path | None:
    """The nearest that can play: the one to which the fewest options are strange, and of equals the game's own."""
    paths = [path for path in dict.fromkeys([_PATHS[rules.game], *_PATHS.values()]) if path.is_file()]
    first = shipped_file(paths[0]).mixture
    if first.fits(rules) and not first.strange_options(rules):
        return paths[0]  # without reading the others
    fitting = [path for path in paths if shipped_file(path).mixture.fits(rules)]
    return min(fitting, key=lambda path: len(shipped_file(path).mixture.strange_options(rules)), default=None)


def needed_master_path(rules: Rules) -> Path:
    path = master_path(rules)
    if path is None:
        raise InputError(f"no master fits {rules}. Train one with: {train_command(rules, '--algorithm td')}")
    return path


def load_shipped_master(name: str, rules: Rules) -> Master:
    file = shipped_file(needed_master_path(rules))
    check_fit(name, file.mixture, rules)
    return Master(name, rules, copy.deepcopy(file.weights), file.mixture)
