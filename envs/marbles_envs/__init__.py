"""Tock and jokers as PettingZoo, Gymnasium and batch environments. Imports without torch."""

import gymnasium as _gymnasium
import pettingzoo as _pettingzoo

from .aec import env
from .batch import BatchEnv, Step
from .layout import ENCODING_VERSION, Action, Layout
from .rules import Rules, load_rules
from .rules.cards import CARDS
from .util.errors import InputError

__all__ = [
    "CARDS",
    "ENCODING_VERSION",
    "Action",
    "BatchEnv",
    "InputError",
    "Layout",
    "Rules",
    "Step",
    "env",
    "load_rules",
]

# The Gymnasium environments seat agents, so they live in marbles_agents, which is imported only when one is made.
_gymnasium.register(
    "Marbles-v0",
    entry_point="marbles_agents.gym_env:MarblesGymEnv",
    vector_entry_point="marbles_agents.gym_vector:MarblesVectorEnv",
)
_pettingzoo.register("aec", "marbles-v0", "marbles_envs:env")
