"""The raw features: the observation as it is, and for each move which action it is. Nothing is worked out."""

import numpy as np

from marbles_envs import Rules
from marbles_envs.engine.structs import Array
from marbles_envs.layout import layout_for

from .feature_set import Features, FeatureSet, Names, Sizes, hands_size, legal_masks


class Raw(FeatureSet):
    name = "raw"
    network = "actions"

    def own_features(self, observations: Array, rules: Rules, sizes: Sizes, with_moves: bool) -> Features:
        legal = np.flatnonzero(legal_masks(observations, rules).view(bool) & with_moves)
        owners, actions = np.divmod(legal, sizes.move)
        moves = np.zeros((len(actions), sizes.move), np.float32)
        moves[np.arange(len(actions)), actions] = 1
        return Features(observations.copy(), moves, owners, actions)

    def own_sizes(self, rules: Rules) -> Sizes:
        layout = layout_for(rules)
        return Sizes(layout.observation_size, layout.actions, hands_size(rules))

    def own_names(self, rules: Rules) -> Names:
        layout = layout_for(rules)
        fields = layout.fields(np.zeros(layout.observation_size))
        position = [f"{name}{list(index)}" for name, field in fields.items() for index in np.ndindex(field.shape)]
        return Names(position, [f"action {number}" for number in range(layout.actions)])
