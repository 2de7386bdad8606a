"""The feature sets by name. A new one is a module like `raw` or `basic`, and an entry in FEATURE_SETS."""

import copyreg
from dataclasses import replace
from typing import Any

from marbles_envs import load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed

from ..parts import Part
from .basic import BASIC
from .feature_set import Features, FeatureSet, Names
from .foresight import FORESIGHT
from .names import basic_names, foresight_names
from .own import OwnFeatures, own_feature_set
from .raw import RAW
from .sparse import SPARSE

FEATURES_VERSION = 1
_SETS = replace(BASIC, names=basic_names), replace(FORESIGHT, names=foresight_names), RAW, SPARSE
FEATURE_SETS = {features.name: features for features in _SETS}


def feature_set_named(name: object = None, foresight: object = False) -> FeatureSet:
    """The built-in set of this name. Without one, `foresight` decides, as it did before sets had names."""
    if name is None:
        name = "foresight" if typed.flag(foresight, "foresight") else "basic"
    return FEATURE_SETS[typed.word(name, "feature set", FEATURE_SETS)]


def read_features(given: Any, foresight: object = False) -> FeatureSet:
    """The same, or a user's own function or its `module:name`. So never pass on what a file says."""
    if callable(given) or (isinstance(given, str) and ":" in given):
        return own_feature_set(Part.of(given, "features"))
    return feature_set_named(given, foresight)


def _pickled(features: FeatureSet) -> tuple[Any, ...]:
    """By name, and not with its kernel."""
    describer = features.describer
    return read_features, (describer.part if isinstance(describer, OwnFeatures) else features.name,)


copyreg.pickle(FeatureSet, _pickled)


def feature_sizes(rules: RulesLike, foresight: bool = False, *, features: Any = None) -> tuple[int, int]:
    """How many features a position has, and how many a move."""
    return read_features(features, foresight).sizes(load_rules(rules))[:2]


def feature_names(rules: RulesLike, *, features: Any = None) -> Names:
    """A name for each feature of a position, and for each of a move."""
    names = read_features(features).names
    assert names
    return names(load_rules(rules))


def move_features(
    observations: Array,
    rules: RulesLike,
    with_moves: bool = True,
    *,
    foresight: bool = False,
    features: Any = None,
) -> Features:
    """The features of float32[rows, observation], by the set named `features`. Only a mover has moves."""
    return read_features(features, foresight).describe(observations, load_rules(rules), with_moves)
