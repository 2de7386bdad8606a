"""Players of tock, jokers and their family. torch is imported only when a network is needed."""

from .agent import Agent
from .search.reading import HandReader
from .spec import load

__all__ = ["Agent", "HandReader", "load"]
