"""What a policy's network is given, as a torch-free function of the observation."""

from .feature_set import Features, FeatureSet
from .padded import PaddedFeatures
from .sets import FEATURE_SETS, FEATURES_VERSION, feature_names, feature_set_named, feature_sizes, move_features

__all__ = [
    "FEATURES_VERSION",
    "FEATURE_SETS",
    "FeatureSet",
    "Features",
    "PaddedFeatures",
    "feature_names",
    "feature_set_named",
    "feature_sizes",
    "move_features",
]
