"""What a policy's network is given, as a torch-free function of the observation."""

from .sets import FEATURES_VERSION, Features, feature_sizes, move_features

__all__ = ["FEATURES_VERSION", "Features", "feature_sizes", "move_features"]
