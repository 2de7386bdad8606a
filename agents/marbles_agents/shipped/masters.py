"""The masters that ship in the package. A numbered name keeps its weights for good, and `master` is the newest."""

import copy
import functools
from pathlib import Path

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.rules import GAMES

from ..value.agent import Master
from ..value.mixture import Mixture
from ..value.storing import check_fit, read_master

FIRST, NEWEST = "master-1", "master-2"
NAMES = ("master", FIRST, NEWEST)
# Under any other change to jokers, the generalist is about as strong as its own network, and often far stronger.
_SLIGHT_IN_JOKERS = {"marbles", "home_entry", "joker_optional", "open_hands", "copies", "jokers"}
_read = functools.cache(read_master)  # once, since a match loads its agents anew for each batch


def _path(*words: str) -> Path:
    return Path(__file__).with_name("-".join(words) + ".safetensors")


@functools.lru_cache(maxsize=256)
def master_path(name: str, rules: Rules) -> Path:
    """A game's own network under the rules that it has met, and under all others the generalist."""
    own = _path(FIRST if name == FIRST else NEWEST, rules.game)
    has_met = _read(own).mixture.fits(rules) and not _read(own).mixture.strange_options(rules)
    if name != FIRST:
        changes = Mixture(load_rules("jokers")).strange_options(rules) if rules.game == "jokers" else []
        return own if has_met and _SLIGHT_IN_JOKERS.issuperset(changes) else _path(NEWEST)
    if has_met:
        return own
    # The first master has no generalist. Its nearest network plays: the one to which the fewest options are strange.
    fitting = [path for game in (rules.game, *GAMES) if _read(path := _path(FIRST, game)).mixture.fits(rules)]
    if not fitting:
        raise InputError(f"no network of {FIRST} fits {rules}. Use master, which plays under all rules")
    return min(fitting, key=lambda path: len(_read(path).mixture.strange_options(rules)))


def load_shipped_master(name: str, rules: Rules) -> Master:
    file = _read(master_path(name, rules))
    check_fit(name, file.mixture, rules)
    return Master(name, rules, copy.deepcopy(file.weights), file.mixture)
