"""What every agent offers. An agent is given observations and nothing else, so none can see hidden cards."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.games import checked_observations
from marbles_envs.layout import layout_for


class Agent(ABC):
    """A player for one set of rules. `name` is how it was spelled."""

    def __init__(self, name: str, rules: Rules) -> None:
        self.name, self.rules = name, rules

    def act(self, observation: Mapping[str, Any]) -> int:
        """Choose an action, given `{"observation": ..., "action_mask": ...}`."""
        if not isinstance(observation, Mapping) or not {"observation", "action_mask"} <= observation.keys():
            raise InputError('an observation is a mapping with "observation" and "action_mask"')
        view, mask = np.asarray(observation["observation"]), np.asarray(observation["action_mask"])
        return int(self.act_batch(view[None], mask[None])[0])

    def act_batch(self, observations: Array, masks: Array) -> Array:
        """float32[rows, observation], int8[rows, actions] -> int64[rows]."""
        observations = checked_observations(self.rules, observations)
        masks = np.require(masks, np.int8, ("C", "A", "W"))
        shape = (len(observations), layout_for(self.rules).actions)
        if masks.shape != shape:
            raise InputError(f"under {self.rules} the action masks have shape {shape}, and these have {masks.shape}")
        actions = self.choose(observations, masks)
        if len(actions) and actions.min() < 0:
            raise InputError("the action mask is empty: this player is not to move")
        return actions

    def reseed(self, seed: int) -> None:  # noqa: B027
        """Begin the agent's random stream anew, if it has one."""

    @abstractmethod
    def choose(self, observations: Array, masks: Array) -> Array:
        """`act_batch`, on arrays that have been checked. A row with no legal action gets -1."""


class ValuedAgent(Agent):
    """An agent that also judges positions and weighs its moves, as a trained policy does."""

    @abstractmethod
    def win_chances(self, observations: Array) -> Array:
        """float32[rows, teams], summing to 1: the observer's team first, then each team to its left.

        Trained on the views of players who are to move, so those are the ones to ask about.
        """

    @abstractmethod
    def action_chances(self, observations: Array) -> Array:
        """float32[rows, actions]: how likely the agent finds each action to be the best; 0 for an illegal one."""
