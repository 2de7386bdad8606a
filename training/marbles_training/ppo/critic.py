"""The critic: it may see every hand, and is used in training only."""

import numpy as np
from torch import Tensor, nn

from marbles_agents.policy.network import OutputLinear, WhitenedLinear
from marbles_agents.policy.sparse_network import SparseLinear
from marbles_envs.engine.structs import Array

from ..selfplay.league import count_roles
from .config import PPOConfig


class Critic(nn.Module):
    """float32[rows, inputs] -> float32[rows, 2, seats]: each seat's training reward and game reward, mover first."""

    def __init__(self, recipe: PPOConfig) -> None:
        super().__init__()
        players = recipe.rules.players
        width = recipe.critic_width
        sizes = recipe.feature_set.sizes(recipe.rules)
        inputs = sizes.position + sizes.hidden + players * (count_roles(recipe) - 1)
        sparse = recipe.feature_set.network == "sparse"
        self.first = SparseLinear(inputs, sizes.move, width) if sparse else WhitenedLinear(inputs, width)
        self.second = nn.Linear(width, width // 2)
        self.value = OutputLinear(width // 2, 2 * players)
        nn.init.zeros_(self.value.weight)
        nn.init.zeros_(self.value.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = self.first(inputs).relu_()
        hidden = self.second(hidden).relu_()
        return self.value(hidden).unflatten(1, (2, -1))


def critic_inputs(recipe: PPOConfig, positions: Array, states: Array, roles: Array) -> Array:
    """The policy's position features, then the other hands, then who plays each seat. `roles` begins at the mover."""
    if recipe.critic_sees_hands:
        hidden = recipe.feature_set.describe_hidden(states, recipe.rules)
    else:
        hidden = np.zeros((len(states), recipe.feature_set.sizes(recipe.rules).hidden), np.float32)
    players = np.eye(count_roles(recipe), dtype=np.float32)[:, 1:][roles].reshape(len(roles), -1)
    return np.concatenate([positions, hidden, players], axis=1)
