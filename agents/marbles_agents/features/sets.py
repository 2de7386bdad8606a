"""The feature sets by name. A new one is a module like `raw` or `basic`, and an entry in FEATURE_SETS."""

from typing import Any

import numpy as np

from marbles_envs import load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed

from ..parts import OwnPart
from .basic import Basic
from .feature_set import Features, FeatureSet, Names
from .foresight import Foresight
from .history import MAX_TURNS
from .own import OwnFeatures
from .raw import Raw
from .sparse import Sparse

FEATURES_VERSION = 1
FEATURE_SETS = {features.name: features for features in (Basic(), Foresight(), Raw(), Sparse())}


def feature_set_named(name: object) -> FeatureSet:
    return FEATURE_SETS[typed.word(name, "feature set", FEATURE_SETS)]


def read_features(given: Any, history: object = 0) -> FeatureSet:
    """A built-in set by name, or a user's own function or its `module:name`. So never pass on what a file says."""
    is_own = callable(given) or (isinstance(given, str) and ":" in given)
    given = "basic" if given is None else given
    feature_set = OwnFeatures(OwnPart.of(given, "features")) if is_own else feature_set_named(given)
    return feature_set.with_history(read_turns(history))


def read_turns(history: object, name: str = "history") -> int:
    return typed.whole(0 if history is None else history, name, 0, MAX_TURNS)


def feature_sizes(rules: RulesLike, *, features: Any = None, history: int = 0) -> tuple[int, int]:
    """How many features a position has, and how many a move. The arguments are those of `feature_names`."""
    return read_features(features, history).sizes(load_rules(rules))[:2]


def feature_names(rules: RulesLike, *, features: Any = None, history: int = 0) -> Names:
    """A name for each feature of a position, and for each of a move. For `sparse`, of each input number from 1 up.

    Args:
        rules: those of the games.
        features: `basic` (the default), `foresight`, `raw`, `sparse`, or your own function or its `module:name`.
        history: how many turns the policy reads, up to 64.
    """
    return read_features(features, history=history).names(load_rules(rules))


def move_features(
    observations: Array,
    rules: RulesLike,
    with_moves: bool = True,
    *,
    features: Any = None,
    history: Array | None = None,
) -> Features:
    """The features of float32[rows, observation], by the set named `features`. Only a mover has moves.

    `features` is as in `feature_names`. Without `with_moves`, only the positions are described.
    `history` is uint8[rows, turns, fields], for a policy that reads so many turns.
    """
    turns = np.shape(history)[1] if np.ndim(history) == 3 else int(history is not None)  # type: ignore[arg-type]
    return read_features(features, turns).describe(observations, load_rules(rules), with_moves, history)
