"""The entry point that Gymnasium has on record, and that a saved `EnvSpec` names."""

from .gym.vector import MarblesVectorEnv

__all__ = ["MarblesVectorEnv"]
