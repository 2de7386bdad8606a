"""The critic: it may see every hand, and is used in training only."""

import numpy as np
from torch import Tensor, nn

from marbles_agents.features import feature_sizes
from marbles_agents.features.basic import describe_hidden, hidden_size
from marbles_agents.features.foresight import HIDDEN_SIZE, foresee_hidden
from marbles_agents.measures.distance import distances_for
from marbles_agents.policy.network import OutputLinear, WhitenedLinear
from marbles_envs.engine.structs import Array
from marbles_envs.engine.tables import tables_for

from ..job.recipe import Recipe
from ..selfplay.league import ROLES


def _hidden_size(recipe: Recipe) -> int:
    return hidden_size(recipe.rules.players) + recipe.foresight * HIDDEN_SIZE


class Critic(nn.Module):
    """float32[rows, inputs] -> float32[rows, 2, seats]: each seat's training reward and game reward, mover first."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        players, width = recipe.rules.players, recipe.critic_width
        inputs = feature_sizes(recipe.rules, recipe.foresight)[0] + _hidden_size(recipe) + players * (ROLES - 1)
        self.first = WhitenedLinear(inputs, width)
        self.second = nn.Linear(width, width // 2)
        self.value = OutputLinear(width // 2, 2 * players)
        nn.init.zeros_(self.value.weight)
        nn.init.zeros_(self.value.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.value(self.second(self.first(inputs).relu_()).relu_()).unflatten(1, (2, -1))


def critic_inputs(recipe: Recipe, positions: Array, states: Array, roles: Array) -> Array:
    """The policy's position features, then the other hands, then who plays each seat. `roles` begins at the mover."""
    rules = recipe.rules
    hidden = np.zeros((len(states), _hidden_size(recipe)), np.float32)
    if recipe.critic_sees_hands:
        describe_hidden(tables_for(rules), distances_for(rules), states, hidden)
        if recipe.foresight:
            foresee_hidden(tables_for(rules), distances_for(rules), states, hidden)
    players = np.eye(ROLES, dtype=np.float32)[:, 1:][roles].reshape(len(roles), -1)
    return np.concatenate([positions, hidden, players], axis=1)
