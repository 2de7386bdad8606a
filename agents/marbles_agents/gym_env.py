"""The entry point that Gymnasium has on record, and that a saved `EnvSpec` names."""

from .gym.env import MarblesGymEnv

__all__ = ["MarblesGymEnv"]
