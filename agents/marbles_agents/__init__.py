"""Players of tock, jokers and their family. torch is imported only when a network is needed."""

from .agent import Agent
from .loading import load
from .search.reading import HandReader

__all__ = ["Agent", "HandReader", "load"]
