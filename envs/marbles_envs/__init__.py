"""Tock, jokers and their family as PettingZoo, Gymnasium and batch environments. Imports without torch."""

from .util.host import settings_kept as _settings_kept

with _settings_kept():  # PettingZoo would replace the user's SDL_AUDIODRIVER, for one
    import gymnasium as _gymnasium
    import pettingzoo as _pettingzoo

    from .aec import env
    from .batch import BatchEnv, Step
    from .history import history_fields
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
    "history_fields",
    "load_rules",
]

# The Gymnasium environments seat agents, so they live in marbles_agents, which is imported only when one is made.
if "Marbles-v0" not in _gymnasium.registry:  # a second registration, as on a reload, would warn
    _gymnasium.register(
        "Marbles-v0",
        entry_point="marbles_agents.gym.env:MarblesGymEnv",
        vector_entry_point="marbles_agents.gym.vector:MarblesVectorEnv",
    )
# PettingZoo has had a registry since 1.27.
if hasattr(_pettingzoo, "aec_registry") and "marbles-v0" not in _pettingzoo.aec_registry:
    _pettingzoo.register("aec", "marbles-v0", "marbles_envs:env")
