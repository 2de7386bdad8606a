"""Players of tock and jokers. torch is imported only when a network is needed."""

from .agent import Agent
from .loading import load

__all__ = ["Agent", "load"]
