"""The feature sets by name. A new one is a module like `basic`, and an entry in FEATURE_SETS."""

import copyreg

from marbles_envs import load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed

from .basic import BASIC
from .feature_set import Features, FeatureSet
from .foresight import FORESIGHT

FEATURES_VERSION = 1
FEATURE_SETS = {features.name: features for features in (BASIC, FORESIGHT)}


def feature_set_named(name: object = None, foresight: object = False) -> FeatureSet:
    """The set of this name. Without one, `foresight` decides, as it did before sets had names."""
    if name is None:
        return FORESIGHT if typed.flag(foresight, "foresight") else BASIC
    return FEATURE_SETS[typed.word(name, "feature set", FEATURE_SETS)]


copyreg.pickle(FeatureSet, lambda features: (feature_set_named, (features.name,)))  # by name, and not with its kernel


def feature_sizes(rules: RulesLike, foresight: bool = False, *, features: str | None = None) -> tuple[int, int]:
    """How many features a position has, and how many a move."""
    return feature_set_named(features, foresight).sizes(load_rules(rules))[:2]


def move_features(
    observations: Array,
    rules: RulesLike,
    with_moves: bool = True,
    *,
    foresight: bool = False,
    features: str | None = None,
) -> Features:
    """The features of float32[rows, observation], by the set named `features`. Only a mover has moves."""
    return feature_set_named(features, foresight).describe(observations, load_rules(rules), with_moves)
